"""A function as rows of text that say what it means, with its renamable names picked out."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from mirparse.container.nodes import Tree
from mirparse.model.block import MachineBasicBlock
from mirparse.model.defaults import without_defaults
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.memory import MemoryOperand, PseudoSource
from mirparse.model.operands import Immediate, StackRef
from mirparse.model.records import CallRecord
from mirparse.model.registers import RegisterOperand, VirtualRegister
from mirparse.model.statements import LiveIn, Successor, scaled_weights
from mirparse.model.types import ScalarType
from mirparse.model.value import Value, quote

HOLE = "\0"

_NUMBERED = r"%(?:bb|stack|fixed-stack|const|jump-table)\.\d+"
_NAME = re.compile(rf'("[^"]*"|`[^`]*`|<mcsymbol [^>]*>|%(?:ir|ir-block|subreg)\.)|({_NUMBERED}|%[\w$-]+)')
_REFERENCE = re.compile(rf"({_NUMBERED})(?:\..*)?|(%\d+)")
_ID_PREFIXES = {
    "registers": "%",
    "stack": "%stack.",
    "fixedStack": "%fixed-stack.",
    "constants": "%const.",
    "entries": "%jump-table.",
}
_ALL_LANES = (1 << 64) - 1


class Row(NamedTuple):
    template: str  # with a HOLE for each name
    names: tuple[str, ...]
    defined: int = 0  # how many of the names, from the first, this row defines
    head: str = ""  # what stays when the row is changed rather than replaced, such as its opcode
    node: MachineBasicBlock | MachineInstr | None = None


def _row(
    text: str, defined: int = 0, head: str = "", node: MachineBasicBlock | MachineInstr | None = None
) -> Row:
    parts = _NAME.split(text)
    names = parts[2::3]
    parts[2::3] = [name and HOLE for name in names]
    return Row("".join(filter(None, parts)), tuple(filter(None, names)), defined, head, node)


def key_rows(function: MachineFunction, properties: list[str]) -> list[Row]:
    """`properties` are the computed ones to compare, as stated or else as computed."""
    tree = without_defaults(function)
    computed = function.computed_properties() if any(key not in function for key in properties) else {}
    tree |= {key: function.values.get(key, computed.get(key)) for key in properties}
    entries: Any = tree.get("registers", [])
    # A register's class shows at its defs, and a call's record beside the call.
    tree["registers"] = [entry for entry in entries if len(entry) > 2]
    rows = [
        row
        for key, held in tree.items()
        if key not in ("name", "callSites", "calledGlobals")
        for row in _flatten(key, held)
    ]
    for register in filter(None, (live.virtual_register for live in function.liveins)):
        if not (function.has_uses(register) or function.defs(register)):
            rows.append(_row(f"unused live-in {register}:{function.register_info(register).class_or_bank}"))
    return rows


def _flatten(path: str, tree: Tree) -> Iterator[Row]:
    prefix = _ID_PREFIXES.get(path.rpartition(".")[2])
    if isinstance(tree, dict) and tree:
        for key, held in tree.items():
            yield from _flatten(f"{path}.{key}", held)
    elif (
        isinstance(tree, list)
        and path != "calleeSavedRegisters"
        and (prefix or (tree and isinstance(tree[0], dict)))
    ):
        for item in tree:
            if prefix and isinstance(item, dict) and "id" in item:
                rest = {key: held for key, held in item.items() if key != "id"}
                yield _row(f"{prefix}{item['id']}: {_inline(rest)}", 1, prefix)
            else:
                yield _row(f"{_inline(path)}: {_inline(item)}", head=path)
    else:
        yield _row(f"{_inline(path)}: {_inline(tree)}", head=path)


def _inline(tree: Tree) -> str:
    if isinstance(tree, dict):
        return (
            "{ " + ", ".join(f"{_inline(key)}: {_inline(held)}" for key, held in sorted(tree.items())) + " }"
        )
    if isinstance(tree, list):
        return f"[ {', '.join(map(_inline, tree))} ]"
    if not isinstance(tree, str):
        return str(tree).lower()
    if reference := _REFERENCE.fullmatch(tree):
        return reference[1] or reference[2]
    return tree if re.fullmatch(r"[\w$!.-]+", tree) else quote(tree)


class BodyRows:
    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.plain: dict[int, Any] = {}  # by the id of a shared value
        instrs = (instr for block in function.blocks.items for instr in block.instructions.items)
        self.defined = {operand.register.name for instr in instrs for operand in instr.defs}
        self.calls: dict[MachineInstr | None, list[CallRecord]] = {}
        for key in ("callSites", "calledGlobals"):
            for site in function.stated().get(key, ()):
                self.calls.setdefault(site.instruction, []).append(site)

    def rows(self) -> list[Row]:
        rows: list[Row] = []
        for block in self.function.blocks.items:
            rows += self._header(block)
            rows += map(self._instruction, block.instructions.items)
        return rows + [_row(_inline(without_defaults(site))) for site in self.calls.get(None, ())]

    def _header(self, block: MachineBasicBlock) -> Iterator[Row]:
        label = block.statement._replace(raw_name="")
        if label.ir_block and isinstance(label.ir_block.name, str):
            label = label._replace(name=label.ir_block.name, ir_block=None)
        label = label._replace(
            alignment=None if label.alignment == 1 else label.alignment,
            call_frame_size=label.call_frame_size or None,
        )
        yield _row(f"%{label}", 1, "label", block)

        successors = block.stated_successors
        if successors is None:
            following = block.successor_blocks()
            successors = None if following is None else tuple(Successor(each.ref) for each in following)
        if successors is None:
            yield _row("  successors: left to llc to infer", 0, "successors", block)
        elif successors:
            scaled = map(Successor, (each.block for each in successors), scaled_weights(successors))
            yield _row(f"  successors: {', '.join(map(str, scaled))}", 0, "successors", block)
        if block.stated_liveins:
            liveins = {
                str(LiveIn(each.register) if each.lane_mask == _ALL_LANES else each)
                for each in block.stated_liveins
            }
            yield _row(f"  liveins: {', '.join(sorted(liveins))}", 0, "liveins", block)

    def _instruction(self, instr: MachineInstr) -> Row:
        statement = instr.statement
        operands, accesses = (
            tuple(map(self._plain, values)) for values in (statement.operands, statement.memory_operands)
        )
        text = "  " * (1 + instr.bundled) + str(
            statement._replace(operands=operands, memory_operands=accesses)
        )
        for site in self.calls.get(instr, ()) if self.calls else ():
            keys = {key: held for key, held in without_defaults(site).items() if key not in ("bb", "offset")}
            text += f" ; {type(site).__name__} {_inline(keys)}"
        defined = sum(isinstance(op.register, VirtualRegister) for op in operands[: statement.leading_defs()])
        return _row(text, defined, statement.opcode, instr)

    def _plain(self, value: Value) -> Any:
        if id(value) not in self.plain:
            self.plain[id(value)] = self._one_spelling(value)
        return self.plain[id(value)]

    def _one_spelling(self, value: Any) -> Any:
        match value:
            case RegisterOperand(register):
                shows_class = isinstance(register, VirtualRegister) and (
                    value.is_def or register.name not in self.defined
                )
                entry = self.function.registers.get(register.name) if shows_class else None
                usage = self.function.usage
                stated = (
                    (entry.class_or_bank if entry else usage.classes.get(register.name))
                    if shows_class
                    else None
                )
                type = usage.types.get(register.name) if shows_class else None
                same = (stated, type) == (value.class_or_bank, value.type)
                return value if same else replace(value, class_or_bank=stated, type=type)
            case Immediate(number) if value.comment is not None:
                return Immediate(number)
            case StackRef(name=name) if name:
                return replace(value, name="")
            case MemoryOperand():
                size = ScalarType(8 * value.size) if isinstance(value.size, int) else value.size
                no_pointer = value.pointer == PseudoSource("unknown-address")
                base = value.base_align or value.align
                natural = replace(value, align=None, base_align=None, offset=0).alignment
                align = None if base == natural else base
                return replace(
                    value,
                    size=size,
                    pointer=None if no_pointer else self._one_spelling(value.pointer),
                    align=None if align and value.offset % align else align,
                    base_align=align if align and value.offset % align else None,
                )
        return value
