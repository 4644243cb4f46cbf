"""What there is to say of an operand beyond its own text, as plain data for any view."""

from collections.abc import Callable

from mirparse.analysis.reaching import Source, Sources, reaching_defs
from mirparse.analysis.register_infos import register_infos
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr, without_defaults
from mirparse.values.base import Value
from mirparse.values.registers import VirtualRegister
from mirparse.views.branch import inline
from mirparse.views.subjects import Context, Facts, Notes, subjects_for

_SHOWN_KEYS = ("name", "type", "size", "offset", "alignment", "value", "blocks")
_MOST_SOURCES = 4


def place_of(instr: MachineInstr) -> str:
    if line := instr.line:
        return f"line {line}"
    assert instr.block
    return f"bb.{instr.block.number}[{instr.block.instructions.index(instr)}]"


def remark(notes: Notes, sources: Sources | None, place_of: Callable[[MachineInstr], str] = place_of) -> str:
    """What is known of an operand, in one line."""
    if sources is None:
        return ", ".join(notes)
    if len(sources) == 1:
        origin = f"from {_origin(sources[0], place_of)}"
    else:
        origins = [_origin(source, place_of) for source in sources[:_MOST_SOURCES]]
        origins += [f"{len(sources) - _MOST_SOURCES} more"] * (len(sources) > _MOST_SOURCES)
        origin = f"from {' or '.join(origins)}" if origins else "no def reaches it"
    return f"{', '.join(notes)}, {origin}" if notes else origin


def _origin(source: Source, place_of: Callable[[MachineInstr], str]) -> str:
    kind, instr = source
    if instr is None:
        return "outside the excerpt" if kind == "outside" else f"the {kind}"
    return place_of(instr) if kind == "def" else f"a clobber at {place_of(instr)}"


class Explainer:
    """For one function, until it is edited."""

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._subjects = subjects_for(function.target)
        self._reaching = reaching_defs(function)
        self._registers = register_infos(function)
        self._contexts: dict[str, Context] = {}

    def operands(self, instr: MachineInstr) -> list[tuple[Facts, Sources | None]]:
        """The operands with something to say, in order, each with its value's sources where known."""
        found = []
        contexts, reaching = self._contexts, self._reaching.of(instr)
        for subject in self._subjects.of(instr):
            if (context := contexts.get(subject.key)) is None:
                context = contexts[subject.key] = self._context(subject.named)
            facts = subject[context]
            sources = reaching.get(subject.index)
            if sources is not None or facts.notes or facts.name:
                found.append((facts, sources))
        return found

    def _context(self, named: Value | None) -> Context:
        if type(named) is VirtualRegister:
            return self._registers[named.name]
        return (described,) if named and (described := self._described(named)) else ()

    def _described(self, reference: Value) -> str:
        named = self._function.lookup(reference)
        if isinstance(named, MachineBasicBlock):
            return named.label.spelled_id() if named.name else ""
        keys = without_defaults(named) if named else {}
        if getattr(reference, "name", ""):
            keys.pop("name", None)
        return inline({key: held for key, held in keys.items() if key in _SHOWN_KEYS})
