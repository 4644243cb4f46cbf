"""Tells spill slots from other stack objects, which one dump alone does not."""

import re

_ALLOCATOR = re.compile(r"(?i)greedy|regalloc|register allocat")
_LAST_OBJECT = re.compile(r"fi#(\d{1,9}):")
_OFFSET = re.compile(r"fi#\d+:.*at location \[SP(.*)\]")


class SpillSlotRange:
    """Follows one function's dumps. Ids only rise, so the allocator's slots are one range of them."""

    def __init__(self) -> None:
        self.start: int | None = None  # None if no dump is from before the allocator
        self.stop: int | None = None  # None if none is from between the allocator and the frame's layout
        self._is_allocating = False

    @property
    def ids(self) -> range:
        """The ids that are known to be of spill slots."""
        return (
            range(0) if self.start is None else range(self.start, 1 << 32 if self.stop is None else self.stop)
        )

    def add_dump(self, text: str, properties: list[str], pass_name: str | None) -> None:
        if self.stop is not None:
            return
        self._is_allocating |= _shows_allocation(properties, pass_name)
        header = text[: text.find("bb.", text.find("\n"))]
        last = _LAST_OBJECT.match(header, max(header.rfind("fi#"), 0))
        objects = int(last[1]) + 1 if last else 0
        if not self._is_allocating:
            self.start = objects
        elif "NoVRegs" in properties and not is_laid_out(header):
            self.stop = objects


def is_laid_out(header: str) -> bool:
    """Until then, every object is printed at one and the same place."""
    offsets = set(_OFFSET.findall(header))
    return len(offsets) > 1 or any(each.startswith("-") for each in offsets)


def _shows_allocation(properties: list[str], pass_name: str | None) -> bool:
    if not properties or "NoVRegs" in properties:
        return True
    if "IsSSA" in properties:
        return False
    return "TracksDebugUserValues" in properties or not pass_name or is_allocator(pass_name)


def is_allocator(pass_name: str | None) -> bool:
    return bool(_ALLOCATOR.search(pass_name or "")) and "scoring" not in (pass_name or "").lower()
