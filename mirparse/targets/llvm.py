"""The LLVM that a module is known to be for."""

from typing import Self

from mirparse import targets
from mirparse.targets.intrinsics import Intrinsics
from mirparse.targets.releases import SHIPPED
from mirparse.targets.tables import load


class BuildError(ValueError):
    """A build folder lacks something, or its llvm-tblgen failed."""


class LLVM:
    """A known release and its tables. This class is LLVM 22, whose tables ship; `load_llvm` gives others."""

    release = SHIPPED
    folder: str | None = None  # of a build

    @property
    def llc(self) -> str | None:
        """The path of a build's llc; None if this is no build. BuildError if the build lacks it."""
        return None

    def find_target(self, triple: str) -> "targets.Target | None":
        """The target of a triple or of a name that llc's -march takes; None if this LLVM has none."""
        name = targets.target_name(triple)
        return targets.shipped_target(name, is_assumed=False) if name else None

    def intrinsics(self) -> Intrinsics:
        """The release's table of intrinsics."""
        return Intrinsics(load("intrinsics"))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __str__(self) -> str:
        return f"the build {self.folder}" if self.folder else f"LLVM {self.release}"


LLVMLike = LLVM | int | None

_SHIPPED_LLVM = LLVM()


def as_llvm(given: LLVMLike) -> LLVM | None:
    if given is None or isinstance(given, LLVM):
        return given
    if given != SHIPPED:
        raise ValueError(f"only LLVM {SHIPPED}'s tables ship; for another release, give load_llvm(build)")
    return _SHIPPED_LLVM
