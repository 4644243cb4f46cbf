"""A user's own build of LLVM, whose tables come from its llvm-tblgen and its .td files."""

import os
import re
import shutil
from functools import cached_property, partial
from typing import Any

from mirparse.files import StrPath
from mirparse.targets import Target
from mirparse.targets.builds.cache import Cache
from mirparse.targets.builds.generating import intrinsic_tables, target_tables, version_tables
from mirparse.targets.builds.sources import SourceTree, TargetSource
from mirparse.targets.builds.tblgen import TableGen
from mirparse.targets.intrinsics import Intrinsics
from mirparse.targets.llvm import LLVM, BuildError

_SETTINGS = "CMakeCache.txt"
_CONFIGURATIONS = ("Release", "RelWithDebInfo", "MinSizeRel", "Debug")


def load_llvm(path: StrPath) -> LLVM:
    """A CMake build folder of LLVM, for `llvm=`. BuildError if it lacks something.

    A target's tables are generated on first use, and kept until one of its .td files changes.
    """
    return Build(os.path.abspath(path))


class Build(LLVM):
    folder: str

    def __init__(self, folder: str) -> None:
        self.folder = folder
        settings = _settings(folder)
        self._sources = SourceTree(_source_folder(folder, settings))
        self._tblgen = TableGen(self._host_tblgen(settings), self._sources.folder, folder)
        self._cache = Cache(self._tblgen)
        self._targets: dict[TargetSource, Target | BuildError] = {}
        self.release = self._cache.tables("version", version_tables)("version")

    @property
    def llc(self) -> str:
        return self._program("llc", self.folder)

    def _host_tblgen(self, settings: dict[str, str]) -> str:
        """The one that the build itself runs. In a cross build, that in `bin` is for another machine."""
        if os.path.isabs(given := settings.get("LLVM_TABLEGEN", "")) and shutil.which(given):
            return given
        return self._program("llvm-tblgen", os.path.join(self.folder, "NATIVE"), self.folder)

    def _program(self, name: str, *builds: str) -> str:
        """From the first build that has it; of several configurations, such as `Release`, the newest."""
        for build in builds:
            folders = (os.path.join(build, each, "bin") for each in ("", *_CONFIGURATIONS))
            if found := [path for each in folders if (path := shutil.which(name, path=each))]:
                return max(found, key=os.path.getmtime)
        raise BuildError(f"{self.folder} has no program bin/{name}; build it, as with 'ninja {name}'")

    def find_target(self, triple: str) -> Target | None:
        source = self._sources.target(triple)
        if source is None:
            return None
        if source not in self._targets:
            try:
                tables = self._cache.tables(source.name, partial(target_tables, source))
                self._targets[source] = Target(source.name, tables, is_from_build=True)
            except BuildError as error:  # kept, so that a folder of tests runs llvm-tblgen only once
                self._targets[source] = error
        found = self._targets[source]
        if isinstance(found, BuildError):
            raise found.with_traceback(None)
        return found

    def intrinsics(self) -> Intrinsics:
        return self._intrinsics

    @cached_property
    def _intrinsics(self) -> Intrinsics:
        return Intrinsics(self._cache.tables("intrinsics", intrinsic_tables)("intrinsics"))

    def __reduce__(self) -> tuple[Any, ...]:
        return load_llvm, (self.folder,)


def _settings(build: str) -> dict[str, str]:
    if not os.path.isdir(build):
        raise BuildError(f"there is no folder {build}")
    if not os.path.isfile(path := os.path.join(build, _SETTINGS)):
        raise BuildError(f"{build} has no {_SETTINGS}, so it is no CMake build folder")
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as stream:
        return dict(re.findall(r"(?m)^(\w+):\w+=(.*\S)", stream.read()))


def _source_folder(build: str, stated: dict[str, str]) -> str:
    settings = os.path.join(build, _SETTINGS)
    if "LLVM_SOURCE_DIR" not in stated:
        raise BuildError(f"{settings} has no line LLVM_SOURCE_DIR, so it is not for a build of LLVM")
    sources = os.path.join(build, stated["LLVM_SOURCE_DIR"])
    if not os.path.isdir(os.path.join(sources, "lib", "Target")):
        raise BuildError(f"{sources}, the LLVM_SOURCE_DIR of {settings}, has no folder lib/Target")
    return sources
