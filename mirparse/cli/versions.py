"""Pairs the two versions of each test: in two folders, or in a git revision and a checkout."""

import os
import subprocess
from typing import NamedTuple

from mirparse.cli.folders import files_below, is_ir_test_of_mir, is_ir_test_of_mir_at
from mirparse.cli.job import FileError, Job


class Versions(NamedTuple):
    name: str  # to show
    old: str | None  # a path, or with `repository` a git object
    new: str | None
    repository: str | None = None

    def old_text(self, job: Job) -> str:
        if self.old and self.repository:
            return _git(self.repository, "cat-file", "blob", self.old)
        return job.read(self.old) if self.old else ""


def is_revision(name: str, checkout: str) -> bool:
    """A file of that name wins."""
    if name == "-" or os.path.lexists(name) or not os.path.exists(checkout):
        return False
    try:
        return bool(
            _git(_folder_of(checkout), "rev-parse", "--verify", "--end-of-options", f"{name}^{{tree}}")
        )
    except FileError:
        return False


def in_folders(old: str, new: str) -> list[Versions]:
    if not (os.path.isdir(old) and os.path.isdir(new)):
        raise FileError("--diff compares a folder only with a folder, or a git revision with either")
    names = {os.path.relpath(path, folder) for folder in (old, new) for path in files_below(folder, True)}
    if not names:
        raise FileError("there is no test of MIR in either folder")
    paths = ([os.path.join(folder, name) for folder in (old, new)] for name in sorted(names))
    return [
        Versions(name, *(each if os.path.lexists(each) else None for each in pair))
        for name, pair in zip(sorted(names), paths, strict=True)
    ]


def in_git(revision: str, checkout: str) -> list[Versions]:
    """Of the files that git says have changed, or that it does not track yet."""
    folder, found = _folder_of(checkout), []
    options = "--name-status", "-z", "-M", "--relative", "--end-of-options"
    words = iter(_git(folder, "diff", *options, revision, "--").split("\0")[:-1])
    for status in words:
        old = next(words)
        name = next(words) if status[0] in "RC" else old
        new = None if status == "D" else os.path.join(folder, name)
        found.append(Versions(name, None if status == "A" else f"{revision}:./{old}", new, folder))
    untracked = _git(folder, "ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
    found += (Versions(name, None, os.path.join(folder, name)) for name in untracked)
    if not os.path.isdir(checkout):  # git sees a rename only if it is shown both names
        found = [each for each in found if each.name == os.path.basename(checkout)]
    return sorted(filter(_is_of_mir, found), key=lambda each: each.name)


def _is_of_mir(versions: Versions) -> bool:
    name, old, new, repository = versions
    if not name.endswith(".ll"):
        return name.endswith(".mir")
    was = _git(repository, "cat-file", "blob", old) if old and repository else ""
    return is_ir_test_of_mir(was) or bool(new and is_ir_test_of_mir_at(new))


def _folder_of(checkout: str) -> str:
    return checkout if os.path.isdir(checkout) else os.path.dirname(checkout) or "."


def _git(folder: str, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", "--literal-pathspecs", "-C", folder, *arguments], capture_output=True, check=False
        )
    except OSError as error:
        raise FileError(f"cannot run git: {error.strerror}") from None
    if done.returncode:
        raise FileError(f"git says: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="surrogateescape")
