"""Finds the .td file of a triple's target in LLVM's source tree."""

import re
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from mirparse.targets import target_name
from mirparse.targets.conventions import CONVENTIONS

# In a target's CMakeLists.txt: a top .td file, and the commands that generate something from it.
_DEFINITIONS = re.compile(
    r'(?s)LLVM_TARGET_DEFINITIONS\s+"?([\w/.-]+\.td)((?:(?!LLVM_TARGET_DEFINITIONS).)*)'
)
# In its TargetInfo folder: the architecture in a triple, and the name that -march takes.
_REGISTRATION = re.compile(r'RegisterTarget<\s*(?:llvm::)?(?:Triple::(\w+))?[^;"]*"([\w-]+)"')
_VARIANT = re.compile(r"(?:_?(?:v?\d+|[bl]e|e[bl]))+$")  # as in 'toy64le'


class TargetSource(NamedTuple):
    name: str
    file: Path
    bank_file: Path | None = None  # where the register banks are generated from another top file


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
        named = (each for each in own if architecture in (each.name.lower(), each.file.stem.lower()))
        exact = chain(named, (each for each in own if architecture in _registered_names(each)))
        variants = (each for each in own if _VARIANT.sub("", architecture) == each.name.lower())
        return next(exact, None) or self._targets.get(target_name(architecture) or "") or next(variants, None)

    @cached_property
    def _targets(self) -> dict[str, TargetSource]:
        folders = filter(Path.is_dir, sorted(Path(self.folder, "lib", "Target").iterdir()))
        return {each.name: each for folder in folders for each in _targets_in(folder)}


def _targets_in(folder: Path) -> list[TargetSource]:
    """A folder may hold several, each with the name of its top file, as AMDGPU's holds R600."""
    sections = _DEFINITIONS.findall(re.sub("#.*", "", _text(folder / "CMakeLists.txt")))
    tops, banks = (
        [folder / name for name, commands in sections if generator in commands]
        for generator in ("-gen-instr-info", "-gen-register-bank")
    )
    main = next((top for top in tops if top.stem == folder.name), tops[0] if tops else None)
    apart = next((each for each in banks if each not in tops), None)
    others = [TargetSource(top.stem, top) for top in tops if top != main]
    return [TargetSource(folder.name, main or folder / f"{folder.name}.td", apart), *others]


def _registered_names(source: TargetSource) -> list[str]:
    files = source.file.parent.glob("TargetInfo/*.cpp")
    return [name for file in files for names in _REGISTRATION.findall(_text(file)) for name in names]


def _text(file: Path) -> str:
    return file.read_text(errors="replace") if file.is_file() else ""
