"""A whole test before and after an edit, as llc would print it."""

from collections.abc import Iterator
from functools import cached_property

from mirparse.core import MachineFunction, Module
from mirparse.directives.changes import FunctionChange
from mirparse.directives.pieces import squeezed
from mirparse.directives.printed import Line, PrintedFunction


def nodes_of(module: Module) -> Iterator[object]:
    for function in module.functions:
        yield function
        for block in function.blocks:
            yield block
            yield from block.instructions


class Printout:
    """`twins` leads from each node of `old`, the module as it was, to the one that was edited."""

    def __init__(self, old: Module, new: Module, twins: dict[object, object], is_simplified: bool) -> None:
        self._old, self._new, self._is_simplified = old, new, is_simplified
        self.before: list[Line] = self._ir_lines(old)
        self.changes: dict[object, FunctionChange] = {}  # by function; only those that print otherwise
        self.homes: dict[object, object] = {}  # the function of each node in those
        self._printed: dict[object, list[Line]] = {}
        for function in old.functions:
            was = PrintedFunction(function, is_simplified, twins)
            self.before += was.lines
            self._compare(was, twins.get(function, function))

    def _compare(self, was: PrintedFunction, function: object) -> None:
        assert isinstance(function, MachineFunction)
        is_there = function in self._new.functions
        if is_there and (function is was.function or str(function) == str(was.function)):
            self._printed[function] = was.lines
            return
        now = PrintedFunction(function, self._is_simplified, earlier=was.habits) if is_there else None
        self._printed[function] = lines = now.lines if now else []
        if [line.text for line in lines] != [line.text for line in was.lines]:
            self.changes[function] = FunctionChange(was, now)
            self.homes |= dict.fromkeys((line.node for line in was.lines), function)

    def _ir_lines(self, module: Module) -> list[Line]:
        """Only if the edit changed the IR, as matching again must then see it."""
        if self._old is self._new or self._old.ir == self._new.ir or module.is_ir_test:
            return []
        lines = (squeezed(f" {line}") for line in (module.ir or "").split("\n"))
        return [Line(None, "ir", line) for line in lines if not line.startswith(" ;")]

    @cached_property
    def after(self) -> list[Line]:
        lines = self._ir_lines(self._new)
        for function in self._new.functions:
            lines += self._printed.get(function) or PrintedFunction(function, self._is_simplified).lines
        return lines
