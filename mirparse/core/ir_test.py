"""A `.ll` test, whose MIR stands only in its directives."""

import re

from mirparse.core.function import MachineFunction
from mirparse.core.ir_text import IRText
from mirparse.core.module import Module
from mirparse.diagnostics import Source, Span

_DEFINITION = r'(?<![^\r\n])[ \t]*define [^@\r\n]*@("[^"]*"|[\w.$-]+)'


class IRTest(Module):
    """A module whose `ir` is the whole file. It has no functions; a directive's has only a name."""

    __slots__ = ("_defined", "_stand_ins")

    def __init__(self, source: Source) -> None:
        super().__init__()
        self._written.source = source
        self._ir = IRText(source.text, Span(source, 0, len(source.text)))
        self._defined = {name.strip('"') for name in re.findall(_DEFINITION, source.text)}
        self._stand_ins: dict[str, MachineFunction] = {}

    @property
    def is_ir_test(self) -> bool:
        return True

    def _text_for_lit(self) -> str:
        return self.ir or ""

    def _labelled(self, name: str, prefix: str) -> MachineFunction | None:
        if name not in self._stand_ins and name in self._defined:
            self._stand_ins[name] = MachineFunction(name)
            self._stand_ins[name]._owner = self._functions  # which gives it the target
        return self._stand_ins.get(name)
