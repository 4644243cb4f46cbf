"""The sizes of pointers. llc takes them from the target, whatever data layout the IR states."""

import re
from typing import NamedTuple

from mirparse.analysis.reserved import Settings
from mirparse.targets import Target
from mirparse.values.types import PointerType

_POINTER_LAYOUT = re.compile(r"(?:^|-)p[a-z]*(\d*):(\d+)(?::\d+:\d+:(\d+))?")
_STABLE_SPACES = range(7)  # the later ones differ between releases


class _Sizes(NamedTuple):
    pointer: int | None = None
    offset: int | None = None


class Pointers:
    """Each answer is None where the target has several layouts to choose from."""

    def __init__(self, target: Target, settings: Settings) -> None:
        self.is_usual = settings.has_usual_layout(target)
        self._is_from_build = target.is_from_build
        self._by_space = {0: _Sizes(64, 64)} | {
            int(space or 0): _Sizes(int(bits), int(offset or bits))
            for space, bits, offset in _POINTER_LAYOUT.findall(target.data_layout)
        }

    def bits(self, type: PointerType) -> int | None:
        return self._sizes(type.address_space).pointer

    def offset_bits(self, type: PointerType) -> int | None:
        return self._sizes(type.address_space).offset

    def _sizes(self, space: int) -> _Sizes:
        if not self.is_usual or (self._is_from_build and space not in _STABLE_SPACES):
            return _Sizes()
        return self._by_space.get(space, self._by_space[0])
