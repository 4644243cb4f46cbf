"""Finds the .td file of a triple's target in LLVM's source tree."""

import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mirparse.targets import target_name
from mirparse.targets.conventions import CONVENTIONS

# In a target's CMakeLists.txt, a .td file that instructions are generated from.
_DEFINITIONS = re.compile(
    r"LLVM_TARGET_DEFINITIONS\s+(\w+\.td)(?:(?!LLVM_TARGET_DEFINITIONS).)*?-gen-instr-info", re.DOTALL
)
# In its TargetInfo folder: the architecture in a triple, and the name that -march takes.
_REGISTRATION = re.compile(r'RegisterTarget<\s*(?:llvm::)?(?:Triple::(\w+))?[^;"]*"([\w-]+)"')
_VARIANT = re.compile(r"(?:_?(?:v?\d+|[bl]e|e[bl]))+$")  # as in 'toy64le'


class TargetSource(NamedTuple):
    name: str
    file: Path


class SourceTree:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._found: dict[str, TargetSource | None] = {}

    def target(self, triple: str) -> TargetSource | None:
        architecture = triple.partition("-")[0]
        if architecture not in self._found:
            self._found[architecture] = self._find(architecture)
        return self._found[architecture]

    def _find(self, architecture: str) -> TargetSource | None:
        """A fork's own targets come first, as one of them may have a name such as 'armless'."""
        own = [each for name, each in self._targets.items() if name not in CONVENTIONS]
        exact = (each for each in own if architecture in (each.name.lower(), *_registered_names(each)))
        variants = (each for each in own if _VARIANT.sub("", architecture) == each.name.lower())
        return next(exact, None) or self._targets.get(target_name(architecture) or "") or next(variants, None)

    @cached_property
    def _targets(self) -> dict[str, TargetSource]:
        found: dict[str, TargetSource] = {}
        for folder in sorted(Path(self.folder, "lib", "Target").iterdir()):
            listed = _DEFINITIONS.findall(_text(folder / "CMakeLists.txt"))
            # A folder may hold two targets, each with the name of its file, as with R600.td.
            files = {name.removesuffix(".td"): folder / name for name in listed if name[:-3] in CONVENTIONS}
            files.setdefault(folder.name, folder / (listed[0] if listed else f"{folder.name}.td"))
            found |= {name: TargetSource(name, file) for name, file in files.items() if folder.is_dir()}
        return found


def _registered_names(source: TargetSource) -> list[str]:
    files = source.file.parent.glob("TargetInfo/*.cpp")
    return [name for file in files for names in _REGISTRATION.findall(_text(file)) for name in names]


def _text(file: Path) -> str:
    return file.read_text(errors="replace") if file.is_file() else ""
