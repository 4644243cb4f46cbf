"""A block's instructions: what becomes of bundles and comments when they come, go and move."""

from itertools import pairwise
from typing import TYPE_CHECKING

from mirparse.core import comments
from mirparse.core.comments import Trivia
from mirparse.core.instruction import MachineInstr
from mirparse.core.sequences import NodeList, as_node

if TYPE_CHECKING:
    from mirparse.core.block import MachineBasicBlock
    from mirparse.targets import Target


class InstructionList(NodeList[MachineInstr, str]):
    """A block's instructions, bundle members included."""

    __slots__ = ()
    _parent: "MachineBasicBlock"

    @property
    def _target(self) -> "Target | None":
        function = self._parent.function
        return function.target if function else None

    def _coerce(self, item: object) -> MachineInstr:
        return as_node(item, MachineInstr, MachineInstr.parse)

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
            _unjoin(old[0])
            items[0]._enter_bundle(*place)
        else:
            self._enter_bundles(start, old, items, following)
        if len(old) == len(items):
            for instr, above in zip(items, [each._exchange_above("") for each in old], strict=True):
                instr._exchange_above(above)
        else:
            self._pass_on_trivia(old, items, following)

    def _attach(self, item: MachineInstr) -> None:
        if function := self._parent.function:
            item._take_content(function._with_current_names(item.content))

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
            is_inside = inside is not None or (previous and ahead is not None and ahead is previous._bundle)
            if instr not in staying and previous and (instr._joined or is_inside):
                instr._enter_bundle(previous._bundle_to_join(), True)
            previous = instr
        for instr in set(old) - staying:
            _unjoin(instr)

    def _rejoin(self, start: int, stop: int) -> None:
        """Members of one bundle are joined wherever they meet, so a bundle survives a move."""
        if not start and self._items:
            _unjoin(self._items[0])
        for previous, instr in pairwise(self._items[max(start - 1, 0) : stop]):
            meets = instr._bundle is not None and instr._bundle is previous._bundle
            instr._enter_bundle(instr._bundle, meets and (instr._joined or instr.opcode != "BUNDLE"))

    def _pass_on_trivia(
        self, old: list[MachineInstr], new: list[MachineInstr], following: MachineInstr | None
    ) -> None:
        """Moves the comment lines above erased instructions to the next one, or to the block's end."""
        staying = set(new).intersection(old)
        orphans: list[Trivia] = []
        for instr in old:
            orphans.append(instr._exchange_above(""))
            if instr in staying:
                instr._exchange_above(comments.joined(*orphans))
                orphans = []
        if any(orphans):
            heir = new[0] if new and not staying else following
            exchange = heir._exchange_above if heir else self._parent._exchange_tail
            exchange(comments.joined(*orphans, exchange("")))


def _unjoin(instr: MachineInstr) -> None:
    """The instruction stays a member of its bundle, and joins it again wherever they meet."""
    instr._enter_bundle(instr._bundle, False)
