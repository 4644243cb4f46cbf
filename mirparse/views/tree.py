"""The model as a tree that a person can read: what each thing is, and what it resolves to."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from mirparse.container.nodes import Tree
from mirparse.model import operands as op
from mirparse.model.block import MachineBasicBlock
from mirparse.model.defaults import without_defaults
from mirparse.model.floats import FloatImmediate
from mirparse.model.flow import Edge
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.memory import MemoryOperand
from mirparse.model.metadata import DIExpression, MetadataRef
from mirparse.model.module import Module
from mirparse.model.registers import (
    NO_REGISTER,
    CustomRegisterMask,
    LiveOut,
    Register,
    RegisterMask,
    RegisterOperand,
    VirtualRegister,
)
from mirparse.model.value import Value


class Branch(NamedTuple):
    """`role` says what `text` is, for whoever picks its colour. `remark` explains it."""

    role: str
    text: str
    remark: str = ""
    children: Sequence["Branch"] = ()


_KINDS: dict[type, str] = {
    op.Immediate: "immediate",
    op.FlaggedImmediate: "immediate",
    op.TypedImmediate: "typed integer",
    FloatImmediate: "float",
    op.Mnemonic: "target mnemonic",
    op.BlockRef: "block",
    op.StackRef: "stack object",
    op.FixedStackRef: "fixed stack object",
    op.ConstantRef: "constant",
    op.JumpTableRef: "jump table",
    op.GlobalAddress: "global",
    op.ExternalSymbol: "external symbol",
    op.MCSymbol: "MC symbol",
    op.BlockAddress: "block address",
    op.TargetIndex: "target index",
    op.SubregisterIndex: "subregister index",
    op.Intrinsic: "intrinsic",
    op.Predicate: "predicate",
    op.ShuffleMask: "shuffle mask",
    op.InstructionRef: "instruction reference",
    op.LaneMask: "lane mask",
    op.AsmExtraInfo: "inline asm flags",
    op.AsmOperandKind: "inline asm operand group",
    op.CFIDirective: "CFI directive",
    op.Placeholder: "placeholder",
    RegisterMask: "register mask",
    CustomRegisterMask: "register mask",
    LiveOut: "live-out registers",
    MetadataRef: "metadata",
    DIExpression: "debug expression",
}
_NUMBERS = (op.Immediate, op.FlaggedImmediate, op.TypedImmediate, FloatImmediate)
_FRAME_KEYS = {"fixedStack": "%fixed-stack.", "stack": "%stack."}


def module_heading(module: Module) -> Branch:
    facts = [
        _count(len(module.functions), "function"),
        "no IR module" if module.ir is None else "with an IR module",
    ]
    if module.triple:
        facts.append(f"target {module.target.name if module.target else module.triple}")
    return Branch("heading", module.filename or "module", ", ".join(facts))


class FunctionTree:
    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.operands: dict[tuple[int, int], Branch] = {}  # by position and the id of a shared value

    def root(self) -> Branch:
        function = self.function
        size = sum(len(block.instructions) for block in function.blocks)
        remark = f"function, {_count(len(function.blocks), 'block')}, {_count(size, 'instruction')}"
        return Branch("heading", function.name, remark, [*self._keys(), *map(self._block, function.blocks)])

    def _keys(self) -> Iterator[Branch]:
        """Those that are not at their defaults."""
        keys: dict[str, Any] = without_defaults(self.function)
        del keys["name"]
        entries = {entry.pop("id"): entry for entry in keys.pop("registers", [])}
        if properties := {key: keys.pop(key) for key in list(keys) if not isinstance(keys[key], dict | list)}:
            yield Branch("section", "properties", _inline(properties))
        slots = [_item(item, prefix) for key, prefix in _FRAME_KEYS.items() for item in keys.pop(key, ())]
        if (frame := keys.pop("frameInfo", {})) or slots:
            yield Branch("section", "frame", _inline(frame), slots)
        registers = [
            self._register(each, entries.get(each.name, {})) for each in self.function.virtual_registers()
        ]
        if registers:
            yield Branch("section", "registers", "", registers)
        for key, held in keys.items():
            if key == "jumpTable":
                yield Branch(
                    "section",
                    key,
                    held["kind"],
                    [_item(each, "%jump-table.") for each in held.get("entries", ())],
                )
            elif isinstance(held, list) and held and isinstance(held[0], dict):
                yield Branch(
                    "section", key, "", [_item(each, "%const." * (key == "constants")) for each in held]
                )
            else:
                yield Branch("section", key, _inline(held))

    def _register(self, register: VirtualRegister, entry: dict[str, Tree]) -> Branch:
        rest = _inline({key: held for key, held in entry.items() if key != "class"})
        return Branch("register", register.text, ", ".join(filter(None, [*self._facts(register), rest])))

    def _facts(self, register: Register) -> list[str]:
        if not isinstance(register, VirtualRegister):
            return []
        name, type, is_bank = self.function.register_info(register)
        what = "bank" if is_bank else "class or bank" if is_bank is None and type else "class"
        stated = "generic" if name == "_" else f"{what} {name}" if name else "no class"
        return [stated, f"type {type}"] if type else [stated]

    def _block(self, block: MachineBasicBlock) -> Branch:
        children = []
        for title, edges, end in (("from", block.in_edges(), 0), ("to", block.out_edges(), 1)):
            if edges:
                children.append(Branch("section", title, ", ".join(_edge(edge, end) for edge in edges)))
        if block.stated_liveins:
            children.append(Branch("section", "liveins", ", ".join(map(str, block.stated_liveins))))
        children += map(self._instruction, block.instructions.items)
        return Branch(
            "block", block.statement.spelled_id(), ", ".join(block.statement.spelled_attributes()), children
        )

    def _instruction(self, instr: MachineInstr) -> Branch:
        statement = instr.statement
        children = []
        for position, operand in enumerate(statement.operands):
            if (key := (position, id(operand))) not in self.operands:
                self.operands[key] = self._operand(position, operand)
            children.append(self.operands[key])
        children += [Branch("symbol", spelled) for spelled in statement.attributes.spelled()]
        children += [
            Branch("symbol", access.text, self._access(access)) for access in statement.memory_operands
        ]
        return Branch("instruction", str(statement), "bundled with the one above" * instr.bundled, children)

    def _operand(self, position: int, operand: op.Operand) -> Branch:
        if not isinstance(operand, RegisterOperand):
            role = (
                "number"
                if isinstance(operand, _NUMBERS)
                else "block"
                if isinstance(operand, op.BlockRef)
                else "symbol"
            )
            meaning = self._meaning(operand)
            return Branch(
                role, f"{position}: {operand}", _KINDS[type(operand)] + (meaning and f": {meaning}")
            )
        if operand.register == NO_REGISTER:
            return Branch("register", f"{position}: {NO_REGISTER}", "no register")
        kind = "virtual" if isinstance(operand.register, VirtualRegister) else "physical"
        facts = [
            f"{'implicit ' * operand.is_implicit}{'def' if operand.is_def else 'use'} of {kind} register"
        ]
        facts += [*self._facts(operand.register), *sorted(operand.flags)]
        if operand.subregister:
            facts.append(f"subregister {operand.subregister}")
        if operand.tied_to is not None:
            facts.append(f"tied to operand {operand.tied_to}")
        return Branch("register", f"{position}: {operand.register}", ", ".join(facts))

    def _meaning(self, value: Value | None) -> str:
        if isinstance(value, FloatImmediate):
            return repr(value.value)
        if isinstance(value, op.Immediate) and abs(value.value) > 255:
            return hex(value.value)
        named = self.function.lookup(value) if value else None
        if isinstance(named, MachineBasicBlock):
            return named.statement.spelled_id()
        shown = ("name", "type", "size", "offset", "alignment", "value", "blocks")
        return (
            _inline({key: held for key, held in without_defaults(named).items() if key in shown})
            if named
            else ""
        )

    def _access(self, access: MemoryOperand) -> str:
        facts = ["memory operand"]
        if access.byte_size is not None:
            facts.append(_count(access.byte_size, "byte"))
        if access.alignment is not None:
            facts.append(f"aligned to {access.alignment}")
        return ", ".join(facts)


def _edge(edge: Edge, end: int) -> str:
    notes = (
        [f"{100 * edge.probability:.3g}%"] * end + ["inferred"] * edge.inferred
        if edge.certain
        else ["perhaps"]
    )
    return f"bb.{(edge.target if end else edge.source).number}" + (f" ({', '.join(notes)})" if notes else "")


def _item(item: Tree, prefix: str) -> Branch:
    if prefix and isinstance(item, dict):
        return Branch(
            "symbol",
            f"{prefix}{item['id']}",
            _inline({key: held for key, held in item.items() if key != "id"}),
        )
    return Branch("plain", _inline(item))


def _inline(tree: Tree, nested: bool = False) -> str:
    parts: Iterable[str]
    if isinstance(tree, dict):
        parts = (key if held is True else f"{key} {_inline(held, True)}" for key, held in tree.items())
    elif isinstance(tree, list):
        parts = (_inline(held, True) for held in tree)
    else:
        return "false" if tree is False else str(tree)
    return f"({', '.join(parts)})" if nested or (not tree and isinstance(tree, list)) else ", ".join(parts)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
