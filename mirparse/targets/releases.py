"""LLVM's releases, by their major version."""

OLDEST = 12
SHIPPED = 22  # the one whose tables come with mirparse
TRUNK = 23  # stands for any after that

NEVER = range(0)


def since(release: int) -> range:
    return range(release, TRUNK + 1)


def until(release: int) -> range:
    return range(OLDEST, release + 1)
