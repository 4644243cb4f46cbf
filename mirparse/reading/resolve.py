"""Connects a function's references to what they name, and gives each register one class and type."""

from functools import cached_property
from typing import Any

from mirparse.diagnostics import Fault
from mirparse.model.block import MachineBasicBlock
from mirparse.model.function import MachineFunction
from mirparse.model.function_keys import CALL_KEYS
from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import Record
from mirparse.model.records import CallRecord
from mirparse.reading import places
from mirparse.reading.places import Path, Place
from mirparse.reading.problems import Phase, Problems
from mirparse.syntax.line import Line
from mirparse.values.base import Value
from mirparse.values.operands import BlockRef, ConstantRef, Placeholder
from mirparse.values.references import REFERENCE_KINDS, ReferenceKind
from mirparse.values.registers import CustomRegisterMask, RegisterMask, RegisterOperand, VirtualRegister

_TABLES = {cls: kind for cls, kind in REFERENCE_KINDS.items() if kind.table and kind.must_exist}
_TABLE_KEYS = frozenset(kind.table[0] for kind in _TABLES.values())
_NO_NAMES: dict[int, str] = {}
_DECLARED = frozenset([*_TABLES, BlockRef])


class Resolver:
    def __init__(self, function: MachineFunction, problems: Problems) -> None:
        self.function = function
        self.problems = problems
        # For each kind of reference, the name that goes with each number.
        self.names: dict[type, dict[int, str]] = {}
        self.lines: list[Line] = []  # the code of all blocks
        self.first_statements: dict[tuple[int | str, str], Place] = {}

    def run(self) -> None:
        function = self.function
        keys = function._keys
        if "registers" in keys:
            function._usage.classes = self._index(REFERENCE_KINDS[VirtualRegister], "class")
        self.names = dict.fromkeys(_TABLES, _NO_NAMES)
        if not _TABLE_KEYS.isdisjoint(keys):
            self.names |= {
                cls: self._index(kind, "name") for cls, kind in _TABLES.items() if keys.get(kind.table[0])
            }
        self._index_blocks()
        if keys.get("machineMetadataNodes"):
            self._check_metadata_ids()
        for name in ("frameInfo", "jumpTable"):
            if name in keys:
                self._resolve_keys(keys[name])
        self._resolve_body()
        if keys.get("callSites") or keys.get("calledGlobals"):
            self._bind_calls([site for name in CALL_KEYS for site in keys.get(name, ())])

    def gather_registers(self) -> None:
        """Only note classes and types, as a dump need not have all that it refers to."""
        self._resolve_body()

    def _report(self, phase: Phase, message: str, place: Place, first: Place | None = None) -> None:
        self.problems.add(phase, Fault(message, *place, first and first.start))

    def _at(self, record: Record, path: Path) -> Place:
        return places.of_key(self.function, (*places.path_of(record), *path))

    def _index(self, kind: ReferenceKind, key: str) -> dict[Any, str]:
        held: Any = self.function
        for step in kind.table:
            if (held := held._keys.get(step)) is None:
                return {}
        found = {keys.get("id"): keys.get(key, "") for keys in held._all_keys()}
        if len(found) < len(held):
            firsts: dict[int, Record] = {}
            for record in held:
                if "id" in record and (first := firsts.setdefault(record.id, record)) is not record:
                    message = f"redefinition of {kind.noun} '{kind.prefix}{record.id}'"
                    self._report(Phase.KEYS, message, self._at(record, ("id",)), self._at(first, ("id",)))
        return found

    def _index_blocks(self) -> None:
        blocks = self.function._blocks._items
        names = self.names[BlockRef] = {block._label.number: block._label.ir_name for block in blocks}
        if len(names) < len(blocks):
            firsts: dict[int, MachineBasicBlock] = {}
            for block in blocks:
                if (first := firsts.setdefault(block.number, block)) is not block:
                    here, there = map(self._label_place, (block, first))
                    self._report(Phase.TOKENS, f"redefinition of block 'bb.{block.number}'", here, there)

    def _label_place(self, block: MachineBasicBlock) -> Place:
        label = block._written.header[0].written
        if label.line.text in self.problems.spoiled_lines:
            return Place(label.offset, label.offset)
        return places.in_body(self.function, block, "BLOCK_LABEL")

    def _check_metadata_ids(self) -> None:
        firsts: dict[Value, int] = {}
        for index, definition in enumerate(self.function.machine_metadata_nodes):
            first = firsts.setdefault(definition.ref, index)
            if first != index and not isinstance(definition.ref, Placeholder):
                here, there = (self._at(self.function, ("machineMetadataNodes", n)) for n in (index, first))
                self._report(Phase.KEYS, f"redefinition of metadata '{definition.ref}'", here, there)

    def _resolve_keys(self, outer: Record) -> None:
        for record in outer.records():
            for path, ref in places.key_values(record):
                if problem := self._unresolved(ref):
                    self._report(Phase.INSTRUCTIONS, problem, self._at(record, path))

    def _resolve_body(self) -> None:
        classes, types = self.function._usage.classes, self.function._usage.types
        blocks = self.names.get(BlockRef, {})
        lines = self.lines
        for block in self.function._blocks._items:
            if block._instructions is None:
                lines += block._written.code
            else:
                lines += [instr._written.line for instr in block._instructions if instr._written]
            for successor in block._successors or ():
                if successor.block.name or successor.block.number not in blocks:
                    self._resolve(successor.block, block)
        for index, line in enumerate(lines):
            for operand in line.claims:
                if (kind := type(operand)) is RegisterOperand:
                    stated = operand.class_or_bank
                    if stated and classes.setdefault(operand.register.name, stated) != stated:
                        self._conflict(index, operand, "class_or_bank", classes[operand.register.name])
                    elif operand.type and type(operand.register) is VirtualRegister:
                        known = types.setdefault(operand.register.name, operand.type)
                        if known is not operand.type and known != operand.type:
                            self._conflict(index, operand, "type", known)
                elif kind in _DECLARED and (
                    kind is not BlockRef or operand.name or operand.number not in blocks
                ):
                    self._resolve(operand, index)

    @cached_property
    def _instrs(self) -> dict[int, MachineInstr]:
        """By the index of their line. Only a fault needs the nodes."""
        indices = (index for index, line in enumerate(self.lines) if line.instruction)
        return dict(zip(indices, self.function.instructions(), strict=True))

    def _resolve(self, ref: Value, holder: MachineBasicBlock | int) -> None:
        if problem := self._unresolved(ref):
            node = self._instrs[holder] if isinstance(holder, int) else holder
            self._report(Phase.INSTRUCTIONS, problem, places.in_body(self.function, node, ref))

    def _unresolved(self, ref: Any) -> str | None:
        names = self.names.get(type(ref))
        if names is None:
            return None
        number = ref.number if type(ref) is BlockRef else ref.id
        name, repeated = names.get(number), getattr(ref, "name", "")
        if name is not None and repeated in ("", name):
            return None
        noun, prefix, _, table, _ = REFERENCE_KINDS[type(ref)]
        if (table or ("body",))[0] in self.problems.spoiled_keys or (not table and self._lost_a_label):
            return None  # it may be the one that could not be read
        if type(ref) is ConstantRef and number in self._island_ids:
            return None
        if name is None:
            return f"use of undefined {noun} '{prefix}{number}'"
        actual = f"is named '{name}'" if name else "has no name"
        return f"{noun} '{prefix}{number}' {actual}, so it cannot be called '{repeated}'"

    @cached_property
    def _lost_a_label(self) -> bool:
        return min(self.names[BlockRef], default=0) < 0

    @cached_property
    def _island_ids(self) -> set[int]:
        return {ref.id for ref in self.function.island_constants()}

    def _conflict(self, index: int, operand: RegisterOperand, field: str, earlier: object) -> None:
        if not earlier:
            return  # its entry in `registers` could not be read
        what = "type" if field == "type" else "class or bank"
        message = (
            f"conflicting {what} for {operand.register}: '{getattr(operand, field)}' here, '{earlier}' before"
        )
        if (key := (operand.register.name, field)) not in self.first_statements:
            self.first_statements[key] = self._first_statement(operand, field)
        here = places.in_body(self.function, self._instrs[index], operand)
        self._report(Phase.INSTRUCTIONS, message, here, self.first_statements[key])

    def _first_statement(self, operand: RegisterOperand, field: str) -> Place:
        function = self.function
        entry = function.registers.get(operand.register.name)
        if entry and field != "type":
            return self._at(entry, ("class",))
        mentions = function.defs(operand) + function.uses(operand)
        stating = (mention for mention in mentions if getattr(mention.operand, field))
        first = min(stating, key=lambda mention: (function.position(mention.instr), mention.position))
        return places.in_body(function, first.instr, first.position)

    def _bind_calls(self, sites: list[CallRecord]) -> None:
        """llc writes a block's number and reads a position. The right convention lands on the most calls."""
        if self.problems.spoiled_lines or self.problems.spoiled_keys.intersection(CALL_KEYS):
            return
        function = self.function
        blocks = function._blocks._items
        by_position = [
            blocks[site.block_position] if site.block_position < len(blocks) else None for site in sites
        ]
        by_number = [function.blocks.get(site.block_position) for site in sites]

        def merit(homes: list[MachineBasicBlock | None]) -> tuple[int, int]:
            instrs = list(filter(None, map(_instruction_at, homes, sites)))
            return len(instrs), sum(_is_call(instr) is True for instr in instrs)

        function._calls_by_number = by_number != by_position and merit(by_number) > merit(by_position)
        for site, block in zip(sites, by_number if function._calls_by_number else by_position, strict=True):
            if block is None:
                message = (
                    f"there is no block at position {site.block_position}; the function has {len(blocks)}"
                )
                self._report(Phase.CALLS, message, self._at(site, ("bb",)))
            elif (instr := _instruction_at(block, site)) is None:
                count = len(block.instructions)
                message = f"there is no instruction at offset {site.offset}; that block has {count}"
                self._report(Phase.CALLS, message, self._at(site, ("offset",)))
            elif _is_call(instr) is not False:
                site._instruction = instr


def _instruction_at(block: MachineBasicBlock | None, site: CallRecord) -> MachineInstr | None:
    return block.instructions[site.offset] if block and site.offset < len(block.instructions) else None


def _is_call(instr: MachineInstr) -> bool | None:
    """A mask tells without the target's tables."""
    has_mask = any(isinstance(each, RegisterMask | CustomRegisterMask) for each in instr.content.operands)
    return has_mask or instr.is_call
