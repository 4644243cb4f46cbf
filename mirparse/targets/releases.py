"""LLVM's releases, by their major version."""

OLDEST = 12
SHIPPED = 22  # the one whose tables come with mirparse
TRUNK = 23  # stands for any after that
_FAR_OFF = 1000

NEVER = range(0)


def since(release: int) -> range:
    return range(release, _FAR_OFF)


def until(release: int) -> range:
    return range(OLDEST, release + 1)


CALL_FRAME_SIZES = since(18)  # in which a block that is entered within a call frame must state its size
