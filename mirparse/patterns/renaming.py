"""--rename and --renumber."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from mirparse.core import Directive, MachineFunction, Module
from mirparse.diagnostics import Diagnostic, MirError, invalid
from mirparse.directives.editing import EditedTest
from mirparse.directives.mentions import glob_regex, hint_regex, mention
from mirparse.directives.pieces import pieces_of
from mirparse.memo import Memo
from mirparse.patterns.in_run_lines import rename_in_run_lines
from mirparse.patterns.reading import refused
from mirparse.patterns.replacing import with_stars
from mirparse.syntax.checks import with_values_rewritten
from mirparse.syntax.parser import MIR
from mirparse.values.base import Value
from mirparse.values.holes import OperandHole, Setting
from mirparse.values.memory import MemoryOperand
from mirparse.values.operands import AsmOperandKind, FlaggableOperand, Intrinsic, SubregisterIndex
from mirparse.values.registers import (
    PhysicalRegister,
    Register,
    RegisterMask,
    RegisterOperand,
    VirtualRegister,
)
from mirparse.values.statements import Instruction
from mirparse.values.types import LowLevelType, VectorType

_SIGILS = ("$", "%subreg.", "@", "-", "+")  # each limits a name to its kind


def read_renaming(text: str) -> tuple[str, str]:
    """`OLD=NEW`. MirError unless both are names, or both types."""
    old, equals, new = text.partition("=")
    if not equals:
        raise refused(invalid("expected OLD=NEW", len(text)), text)
    _Renamer({old.strip(): new.strip()})
    return old.strip(), new.strip()


def _as_type(text: str) -> Value | None:
    try:
        return MIR.parse("type", text)  # type: ignore[no-any-return]
    except MirError:
        return None


class _Renamer:
    def __init__(self, names: Mapping[str, str]) -> None:
        self.types: dict[Value, Value] = {}
        self.names: dict[tuple[str, str], str] = {}
        self.given: dict[object, str] = {}  # each old name or type, as it was spelled
        self.matched: set[object] = set()
        for old, new in names.items():
            text, was, becomes = f"{old}={new}", _as_type(old), _as_type(new)
            sigil = next((each for each in _SIGILS if old.startswith(each)), "")
            if was and not becomes:
                raise refused(invalid(f"expected a type, as '{old}' is one", len(old) + 1, len(text)), text)
            if was and becomes:
                # A copy of its own, which no value in the file can be.
                self.types[was], self.given[was] = becomes.replace(), old
                continue
            for name, start in ((old, 0), (new, len(old) + 1)):
                if not re.fullmatch(r"[A-Za-z_*][\w.*-]*", name.removeprefix(sigil), re.ASCII):
                    message = "expected a name, such as that of an opcode, a class or a register, or a type"
                    raise refused(invalid(message, start, start + len(name)), text)
            if new.count("*") > len(re.findall(r"\*+", old)):
                message = "this '*' has none left of '=' to stand for"
                raise refused(invalid(message, text.rindex("*"), text.rindex("*") + 1), text)
            self.names[sigil, old.removeprefix(sigil)] = new.removeprefix(sigil)
            self.given[sigil, old.removeprefix(sigil)] = old
        self.globs = [(key, glob_regex(key[1])) for key in self.names if "*" in key[1]]

    def name(self, name: Any, sigil: str = "") -> Any:
        # A plain word such as `x` or `fp16` is far more likely to mean something in the body.
        sigils = (sigil,) if sigil in ("+", "-") and "-" not in name else (sigil, "")
        for key in ((each, name) for each in sigils):
            if key in self.names:
                self.matched.add(key)
                return self.names[key]
        for key, glob in self.globs if isinstance(name, str) else ():
            if key[0] in sigils and (stars := glob.fullmatch(name)):
                self.matched.add(key)
                return with_stars(self.names[key], iter(stars.groups()))
        return name

    def _type(self, type: Value) -> Value:
        """A rule for a whole vector comes before one for its element, which has been renamed already."""
        if isinstance(type, VectorType):
            element = next((old for old, new in self.types.items() if new is type.element), type.element)
            if (whole := type.replace(element=element)) not in self.types:
                return type
            type = whole
        if not (new := self.types.get(type)):
            return type
        self.matched.add(type)
        return new

    def __call__(self, value: Value) -> Value:
        if isinstance(value, LowLevelType):
            return self._type(value) if self.types else value
        return self._with_new_names(value) if self.names else value

    def _with_new_names(self, value: Value) -> Value:
        changes: dict[str, object] = {}
        if isinstance(value, FlaggableOperand | MemoryOperand) and value.target_flags:
            changes["target_flags"] = tuple(map(self.name, value.target_flags))
        match value:
            case RegisterOperand():
                changes = {
                    "class_or_bank": self.name(value.class_or_bank),
                    "subregister": self.name(value.subregister, "%subreg."),
                }
            case Instruction(opcode):
                changes["opcode"] = self.name(opcode)
            case PhysicalRegister(name):
                changes["name"] = self.name(name, "$")
            case SubregisterIndex(name):
                changes["name"] = self.name(name, "%subreg.")
            case Intrinsic(name):
                changes["name"] = self.name(name, "@")
            case RegisterMask(name):
                changes["name"] = self.name(name)
            case Setting("class", word):
                changes["word"] = self.name(word)
            case AsmOperandKind(_, str(constraint)):
                if (new := self.name(constraint.lower())) != constraint.lower():
                    changes["constraint"] = new.upper() if constraint.isupper() else new
            case OperandHole(spelling):  # such as `[[X]].sub0`, or one with target flags
                hole, dot, index = spelling.rpartition(".")
                changes["spelling"] = hole + dot + self.name(index, "%subreg.")
        is_same = all(getattr(value, key) == new for key, new in changes.items())
        return value if is_same else value.replace(**changes)


def rename(
    module: Module, names: Mapping[str, str], *, on_match: Callable[[str], object] = id
) -> list[Diagnostic]:
    """Rename opcodes, classes, banks, subregister indices, physical registers, masks, target flags,
    intrinsics and types, all at once, in bodies, keys and directives; and llc's passes, options and
    features in RUN lines. `on_match` is called with each old name that was found.

    Gives a warning for each directive that still has an old name where it could not be judged.
    """
    renamer = _Renamer(names)
    words = [*(old for _, old in renamer.names), *map(str, renamer.types)]
    # Inline assembly spells a class in capitals, and a type may have any spaces within it.
    hints = {each for word in words for each in (word, word.upper())}
    hints = {hint.rpartition(" ")[2].rstrip(">") for hint in hints}
    may_concern = hint_regex(*hints).search
    # Printing is the dearer test, and only an edit could make it say otherwise.
    if not (may_concern(module.original_text or "") or may_concern(str(module))):
        return []
    if renamer.names:
        rename_in_run_lines(module, renamer.name)
    with EditedTest(module, keeps_comments=True) as test:
        for function in module.functions:
            instrs = (instr for instr in function.instructions() if may_concern(instr.content.text))
            for node in (*function.records(), *function.blocks, *instrs):
                node.rewrite(renamer, deep=False)
            for entry in function.registers:
                if (new := renamer.name(entry.class_or_bank)) != entry.class_or_bank:
                    entry.class_or_bank = new
    renamed = Memo(partial(with_values_rewritten, change=renamer))  # most prefixes repeat each other's lines
    for directive in test.directives:
        if may_concern(pattern := directive.pattern) and not test.is_tied(directive):
            if renamed[pattern] != pattern:
                directive.pattern = renamed[pattern]
            for word in words:
                if found := _left_behind(directive, word, names.values()):
                    test.doubt(directive, f"it has '{found}' where that may not be MIR")
    for word in words:
        test.doubt_what_is_not_read(word)
        test.doubt_cut_opcode(word, names.get(word, ""))
    for key in renamer.matched:
        on_match(renamer.given[key])
    return test.finish()


def _left_behind(directive: Directive, old: str, new_names: Iterable[str]) -> str | None:
    """An old name that still stands where the grammar could not tell what it is."""
    found = mention(directive.pattern, old)
    if not found or any(glob_regex(each.lstrip("$@")).fullmatch(found) for each in new_names):
        return None
    in_regex = any(found in piece.text for piece in pieces_of(directive.pattern)[1::2] if piece.regex)
    return found if in_regex or "{{" in found or not directive.instruction else None


def renumber(module: Module) -> None:
    """Number blocks and virtual registers from 0, in order.

    Where there are directives it is the order in which llc numbers them, so what llc prints stays the same.
    """
    if module.unread_documents or any(function.is_partial for function in module.functions):
        raise ValueError("a part of it could not be read, so it cannot be renumbered")
    keeps_llcs_order = any(module.directives())
    for function in module.functions:
        function.renumber_blocks()
        registers = function.virtual_registers() if keeps_llcs_order else _by_first_mention(function)
        numbered = (each for each in registers if isinstance(each.name, int))
        function.rename_registers({old: VirtualRegister(new) for new, old in enumerate(numbered)})
        if (ids := [entry.id for entry in function.registers]) != sorted(ids):
            function.registers.sort(key=lambda entry: entry.id)


def _by_first_mention(function: MachineFunction) -> Sequence[Register]:
    live = (each.virtual_register for each in function.liveins)
    in_body = {each.register.name: each.register for each in function.virtual_operands()}.values()
    return list(dict.fromkeys([*filter(None, live), *in_body, *function.virtual_registers()]))
