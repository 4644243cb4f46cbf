"""A block's instructions: what becomes of bundles and comments when they come, go and move."""

from itertools import pairwise
from typing import TYPE_CHECKING

from mirparse.core import comments
from mirparse.core.comments import Trivia
from mirparse.core.instruction import MachineInstr
from mirparse.core.sequences import NodeList

if TYPE_CHECKING:
    from mirparse.targets import Target


class InstructionList(NodeList[MachineInstr, str]):
    """A block's instructions, bundle members included."""

    __slots__ = ()

    @property
    def _target(self) -> "Target | None":
        function = self._parent.function
        return function.target if function else None

    def _coerce(self, item: object) -> MachineInstr:
        if isinstance(item, str):
            return MachineInstr.parse(item)
        if not isinstance(item, MachineInstr):
            raise TypeError(f"expected MIR text or a MachineInstr, not {type(item).__name__}")
        return item

    def _splice(self, start: int, stop: int, items: list[MachineInstr]) -> None:
        replaces_one = stop - start == len(items) == 1
        super()._splice(start, stop, items)
        if not replaces_one:
            self._rejoin(start, start + len(items) + 1)

    def _move(self, source: int, destination: int) -> None:
        self.insert(destination, self.pop(source))

    def _prepare(self, start: int, stop: int, items: list[MachineInstr]) -> None:
        old = self._items[start:stop]
        following = self._items[stop] if stop < len(self._items) else None
        if len(old) == len(items) == 1:  # a replacement takes the place as it is, so that swaps work
            place = old[0]._bundle, old[0]._joined
            old[0]._joined = False
            items[0]._bundle, items[0]._joined = place
        else:
            self._enter_bundles(start, old, items, following)
        if len(old) == len(items):
            for instr, above in zip(items, list(map(_take_trivia, old)), strict=True):
                instr._above = above
        else:
            self._pass_on_trivia(old, items, following)

    def _attach(self, item: MachineInstr) -> None:
        if function := self._parent.function:
            item._content = function._with_current_names(item._content)

    def _enter_bundles(
        self, start: int, old: list[MachineInstr], new: list[MachineInstr], following: MachineInstr | None
    ) -> None:
        """Makes each instruction that is inserted inside a bundle a member of it."""
        staying = set(new).intersection(old)
        previous = self._items[start - 1] if start else None
        first = old[0] if old else following
        inside = None if staying or not (first and first._joined) else first._bundle
        surrounding: list[object] = []  # for each new one, the bundle of the next that was here before
        for instr in reversed(new):
            following = instr if instr in staying else following
            surrounding.append(following._bundle if following and following._joined else None)
        for instr in new:
            ahead = surrounding.pop()
            if instr not in staying and previous:
                if instr._joined and previous._bundle is None:
                    previous._bundle = object()
                if instr._joined or inside is not None or (ahead is not None and ahead is previous._bundle):
                    instr._bundle, instr._joined = previous._bundle, True
            previous = instr
        for instr in set(old) - staying:
            instr._joined = False

    def _rejoin(self, start: int, stop: int) -> None:
        """Members of one bundle are joined wherever they meet, so a bundle survives a move."""
        if not start and self._items:
            self._items[0]._joined = False
        for previous, instr in pairwise(self._items[max(start - 1, 0) : stop]):
            meets = instr._bundle is not None and instr._bundle is previous._bundle
            instr._joined = meets and (instr._joined or instr.opcode != "BUNDLE")

    def _pass_on_trivia(
        self, old: list[MachineInstr], new: list[MachineInstr], following: MachineInstr | None
    ) -> None:
        """Moves the comment lines above erased instructions to the next one, or to the block's end."""
        staying = set(new).intersection(old)
        orphans: list[Trivia] = []
        for instr in old:
            orphans.append(_take_trivia(instr))
            if instr in staying:
                instr._above, orphans = comments.joined(*orphans), []
        if not any(orphans):
            return
        if heir := new[0] if new and not staying else following:
            heir._above = comments.joined(*orphans, heir._above)
        else:
            self._parent._written.tail = comments.joined(*orphans, self._parent._written.tail)


def _take_trivia(instr: MachineInstr) -> Trivia:
    above, instr._above = instr._above, ""
    return above
