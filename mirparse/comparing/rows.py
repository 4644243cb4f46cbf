"""A function as rows of text that say what it means, with its renamable names picked out."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from mirparse.comparing.meaning import Normaliser
from mirparse.container.nodes import Tree
from mirparse.core import (
    CALL_KEYS,
    DEBUG_KEYS,
    CallRecord,
    MachineBasicBlock,
    MachineFunction,
    MachineInstr,
    without_defaults,
)
from mirparse.syntax.parser import MIR
from mirparse.syntax.scraps import scraps
from mirparse.values.base import Value, amended
from mirparse.values.holes import RegisterHole
from mirparse.values.names import quote
from mirparse.values.references import REFERENCE_KINDS, referent, retargeted
from mirparse.values.registers import PhysicalRegister, VirtualRegister
from mirparse.values.statements import LiveIn, Successor, scaled_weights

HOLE = "\0"

_ID_PREFIXES = {kind.table[-1]: kind.prefix for kind in REFERENCE_KINDS.values() if kind.table}
_ALL_LANES = (1 << 64) - 1


class Row(NamedTuple):
    template: str  # with a HOLE for each name
    names: tuple[str, ...]
    defined: int = 0  # how many of the names, from the first, this row defines
    head: str = ""  # what stays when the row is changed rather than replaced, such as its opcode
    node: MachineBasicBlock | MachineInstr | None = None


def _mark(name: object) -> str:
    return f"{HOLE}{name}{HOLE}"


def _marked(value: Value) -> Value:
    """A reference that prints with what it names between two HOLEs, after its own prefix."""
    if type(value) is VirtualRegister:
        return RegisterHole(_mark(value))
    name = None if isinstance(value, PhysicalRegister) else referent(value)
    return retargeted(value, _mark(name)) if name else value


def _row(
    text: str, defined: int = 0, head: str = "", node: MachineBasicBlock | MachineInstr | None = None
) -> Row:
    parts = text.split(HOLE)
    names = tuple(parts[1::2])
    between = [
        part.removesuffix(name.rstrip("0123456789")) if "." in name else part
        for part, name in zip(parts[::2], (*names, ""), strict=True)
    ]
    return Row(HOLE.join(between), names, defined, head, node)


def key_rows(function: MachineFunction, properties: list[str], ignore: frozenset[str]) -> list[Row]:
    """`properties` are the computed ones to compare, as stated or else as computed."""
    tree = without_defaults(function)
    computed = function.computed_properties() if any(key not in function for key in properties) else {}
    tree |= {key: function[key] if key in function else computed.get(key) for key in properties}
    entries: Any = tree.get("registers", [])
    if "hints" in ignore:
        entries = [
            {key: held for key, held in entry.items() if key != "preferred-register"} for entry in entries
        ]
    if "debug" in ignore:
        _drop_debug_keys(tree)
    # A register's class shows at its defs, and a call's record beside the call.
    tree["registers"] = [entry for entry in entries if len(entry) > 2]
    rows = [
        row for key, held in tree.items() if key not in ("name", *CALL_KEYS) for row in _flatten(key, held)
    ]
    for register in filter(None, (live.virtual_register for live in function.liveins)):
        if not (function.has_uses(register) or function.defs(register)):
            rows.append(
                _row(f"unused live-in {_mark(register)}:{function.register_info(register).class_or_bank}")
            )
    return rows


def _drop_debug_keys(tree: dict[str, Any]) -> None:
    for key in ("debugValueSubstitutions", "entry_values", "debugInstrRef", "tracksDebugUserValues"):
        tree.pop(key, None)
    for slot in (*tree.get("stack", ()), *tree.get("fixedStack", ())):
        for key in DEBUG_KEYS:
            slot.pop(key, None)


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
                yield _row(f"{_mark(prefix + str(item['id']))}: {_inline(rest)}", 1, prefix)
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
    if (
        tree.startswith("%")
        and (found := next(scraps(MIR, tree, ["reference"]), None))
        and found.end == len(tree)
    ):
        return _mark(referent(found.value))
    return (
        tree if tree.strip("$!").replace(".", "").replace("-", "").replace("_", "").isalnum() else quote(tree)
    )


class BodyRows:
    def __init__(self, function: MachineFunction, ignore: frozenset[str]) -> None:
        self.function = function
        self.ignore = ignore
        self.normaliser = Normaliser(function, ignore)
        self.marked: dict[int, tuple[Value, Any]] = {}  # by the id of a shared value
        self.shared: dict[tuple[int, bool], Row] = {}  # likewise, and whether it is bundled
        self.calls: dict[MachineInstr | None, list[CallRecord]] = {}
        for key in CALL_KEYS if "debug" not in ignore else CALL_KEYS[1:]:
            for site in function[key]:
                self.calls.setdefault(site.instruction, []).append(site)

    def rows(self) -> list[Row]:
        rows: list[Row] = []
        for block in self.function.blocks:
            rows += self._header(block)
            rows += [
                self._instruction(i)
                for i in block.instructions
                if not ("debug" in self.ignore and i.is_debug)
            ]
        return rows + [_row(_inline(without_defaults(site))) for site in self.calls.get(None, ())]

    def _header(self, block: MachineBasicBlock) -> Iterator[Row]:
        label = self.normaliser.label(block.label)
        yield _row(_mark(block.ref) + label.text.removeprefix(f"bb.{block.number}"), 1, "label", block)

        successors: Any = block.successors
        if successors is None:
            following = block.successor_blocks()
            successors = None if following is None else [Successor(each.ref) for each in following]
        if successors is None:
            yield _row("  successors: left to llc to infer", 0, "successors", block)
        elif successors:
            weighted = zip(successors, scaled_weights(successors), strict=True)
            text = ", ".join(f"{_mark(each.block)}(0x{weight:08x})" for each, weight in weighted)
            yield _row(f"  successors: {text}", 0, "successors", block)
        if block.liveins and "liveness" not in self.ignore:
            liveins = {
                str(LiveIn(each.register) if each.lane_mask == _ALL_LANES else each) for each in block.liveins
            }
            yield _row(f"  liveins: {', '.join(sorted(liveins))}", 0, "liveins", block)

    def _instruction(self, instr: MachineInstr) -> Row:
        if instr in self.calls:
            return self._new_row(instr)
        key = id(instr.content), instr.bundled
        if key not in self.shared:
            self.shared[key] = self._new_row(instr)
        return Row(*self.shared[key][:-1], instr)

    def _new_row(self, instr: MachineInstr) -> Row:
        content = self.normaliser.instruction(instr)
        operands, accesses = (
            tuple(map(self._marked, each)) for each in (content.operands, content.memory_operands)
        )
        text = "  " * (1 + instr.bundled) + amended(content, operands=operands, memory_operands=accesses).text
        for site in self.calls.get(instr, ()) if self.calls else ():
            keys = {key: held for key, held in without_defaults(site).items() if key not in ("bb", "offset")}
            text += f" ; {type(site).__name__} {_inline(keys)}"
        defined = sum(isinstance(op.register, VirtualRegister) for op in operands[: content.leading_defs()])
        return _row(text, defined, content.opcode, instr)

    def _marked(self, value: Value) -> Any:
        if id(value) not in self.marked:
            self.marked[id(value)] = value, value.rewrite(_marked)
        return self.marked[id(value)][1]
