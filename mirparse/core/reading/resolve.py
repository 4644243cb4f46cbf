"""Connects a function's references to what they name, and gives each register one class and type."""

from functools import cached_property

from mirparse.core.block import MachineBasicBlock
from mirparse.core.function import MachineFunction
from mirparse.core.function_keys import CALL_KEYS
from mirparse.core.instruction import MachineInstr
from mirparse.core.keys import Record
from mirparse.core.reading.errors import Errors, Phase
from mirparse.core.records import CallRecord
from mirparse.diagnostics import Span
from mirparse.values.base import Value
from mirparse.values.operands import BlockRef, ConstantRef, Placeholder
from mirparse.values.references import REFERENCE_KINDS, ReferenceKind
from mirparse.values.registers import CustomRegisterMask, RegisterMask, RegisterOperand, VirtualRegister
from mirparse.values.statements import BlockListing

_TABLES = {cls: kind for cls, kind in REFERENCE_KINDS.items() if kind.table and kind.must_exist}
_TABLE_KEYS = frozenset(kind.table[0] for kind in _TABLES.values())
_NO_NAMES: dict[int | str, str] = {}
_DECLARED = frozenset([*_TABLES, BlockRef])


class Resolver:
    def __init__(self, function: MachineFunction, errors: Errors) -> None:
        self.function = function
        self.report = errors.report
        # For each kind of reference, the name that goes with each number.
        self.names: dict[type, dict[int | str, str]] = {}
        self.first_statements: dict[tuple[int | str, str], Span] = {}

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

    def _index(self, kind: ReferenceKind, key: str) -> dict[int | str, str]:
        holder = self.function._keys.get("jumpTable") if kind.table[1:] else self.function
        if holder is None or (records := holder._keys.get(kind.table[-1])) is None:
            return {}
        found = {each._keys.get("id"): each._keys.get(key, "") for each in records._items}
        if len(found) < len(records):
            firsts: dict[int, Record] = {}
            for record in records:
                if "id" in record and (first := firsts.setdefault(record.id, record)) is not record:
                    message = f"redefinition of {kind.noun} '{kind.prefix}{record.id}'"
                    self.report(Phase.KEYS, "redefinition", message, record.span("id"), first.span("id"))
        return found

    def _index_blocks(self) -> None:
        blocks = self.function._blocks._items
        self.names[BlockRef] = {block._label.number: block._label.ir_name for block in blocks}
        if len(self.names[BlockRef]) < len(blocks):
            firsts: dict[int, MachineBasicBlock] = {}
            for block in blocks:
                if (first := firsts.setdefault(block.number, block)) is not block:
                    message, here = f"redefinition of block 'bb.{block.number}'", block.span("BLOCK_LABEL")
                    self.report(Phase.TOKENS, "redefinition", message, here, first.span("BLOCK_LABEL"))

    def _check_metadata_ids(self) -> None:
        firsts: dict[Value, int] = {}
        for index, definition in enumerate(self.function.machine_metadata_nodes):
            first = firsts.setdefault(definition.ref, index)
            if first != index and not isinstance(definition.ref, Placeholder):
                here, there = (self.function.span("machineMetadataNodes", n) for n in (index, first))
                message = f"redefinition of metadata '{definition.ref}'"
                self.report(Phase.KEYS, "redefinition", message, here, there)

    def _resolve_keys(self, outer: Record) -> None:
        for record in outer.records():
            for path, ref in record.fragments():
                if message := self._unresolved(ref):
                    self.report(Phase.INSTRUCTIONS, "undefined-reference", message, record.span(*path))

    def _resolve_body(self) -> None:
        classes, types = self.function._usage.classes, self.function._usage.types
        blocks = self.names.get(BlockRef, {})
        for block in self.function._blocks._items:
            for successor in block._successors or ():
                if successor.block.name or successor.block.number not in blocks:
                    self._resolve(successor.block, block)
            for listing in block._other_lists:
                self._resolve_listing(listing, block)
            for instr in block._instructions._items:
                for operand in instr._line.claims if instr._line else ():
                    if type(operand) is RegisterOperand:
                        stated = operand.class_or_bank
                        if stated and classes.setdefault(operand.register.name, stated) != stated:
                            self._conflict(instr, operand, "class_or_bank", classes[operand.register.name])
                        elif operand.type and type(operand.register) is VirtualRegister:
                            known = types.setdefault(operand.register.name, operand.type)
                            if known is not operand.type and known != operand.type:
                                self._conflict(instr, operand, "type", known)
                    elif type(operand) is BlockRef and not operand.name and operand.number in blocks:
                        continue
                    elif operand and type(operand) in _DECLARED:
                        self._resolve(operand, instr)

    def _resolve_listing(self, listing: BlockListing, block: MachineBasicBlock) -> None:
        usage = self.function._usage
        for operand in listing.operands:
            self._resolve(operand, block)
            if type(operand) is RegisterOperand and operand.class_or_bank:
                usage.classes.setdefault(operand.register.name, operand.class_or_bank)
            if type(operand) is RegisterOperand and operand.type:
                usage.types.setdefault(operand.register.name, operand.type)

    def _resolve(self, ref: Value, holder: MachineBasicBlock | MachineInstr) -> None:
        if message := self._unresolved(ref):
            self.report(Phase.INSTRUCTIONS, "undefined-reference", message, holder.span(ref))

    def _unresolved(self, ref: Value) -> str | None:
        if (names := self.names.get(type(ref))) is None:
            return None
        noun, prefix, field, table, _ = REFERENCE_KINDS[type(ref)]
        name, repeated = names.get(number := getattr(ref, field)), getattr(ref, "name", "")
        if name is not None and repeated in ("", name):
            return None
        if (table or ("body",))[0] in self.function.unread_keys or (
            not table and self._may_be_unread(number)
        ):
            return None
        if type(ref) is ConstantRef and number in self._island_ids:
            return None
        if name is None:
            return f"use of undefined {noun} '{prefix}{number}'"
        actual = f"is named '{name}'" if name else "has no name"
        return f"{noun} '{prefix}{number}' {actual}, so it cannot be called '{repeated}'"

    def _may_be_unread(self, number: int) -> bool:
        """Whether an unread label may be this block's. One with no number is given a negative one."""
        block = self.function.blocks.get(number)
        return block._written.header[0].line.text in block.unread_lines if block else self._lowest < 0

    @cached_property
    def _lowest(self) -> int:
        return min((block.number for block in self.function.blocks), default=0)

    @cached_property
    def _island_ids(self) -> set[int]:
        return {ref.id for ref in self.function.island_constants()}

    def _conflict(self, instr: MachineInstr, operand: RegisterOperand, field: str, earlier: object) -> None:
        if not earlier:
            return  # its entry in `registers` could not be read
        what = "type" if field == "type" else "class or bank"
        message = (
            f"conflicting {what} for {operand.register}: '{getattr(operand, field)}' here, '{earlier}' before"
        )
        if (key := (operand.register.name, field)) not in self.first_statements:
            self.first_statements[key] = self._first_statement(operand, field)
        first = self.first_statements[key]
        self.report(Phase.INSTRUCTIONS, "conflicting-class", message, instr.span(operand), first)

    def _first_statement(self, operand: RegisterOperand, field: str) -> Span:
        if field != "type" and (entry := self.function.registers.get(operand.register.name)):
            return entry.span("class")
        return next(
            instr.span(position)
            for instr in self.function.instructions()
            for position, each in enumerate(instr.content.operands)
            if isinstance(each, RegisterOperand)
            and each.register == operand.register
            and getattr(each, field)
        )

    def _bind_calls(self, sites: list[CallRecord]) -> None:
        """llc writes a block's number and reads a position. The right convention lands on the most calls."""
        function = self.function
        if function._written.has_unread_lines or function.unread_keys.intersection(CALL_KEYS):
            return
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
                self.report(Phase.CALLS, "bad-call-site", message, site.span("bb"))
            elif (instr := _instruction_at(block, site)) is None:
                count = len(block.instructions)
                message = f"there is no instruction at offset {site.offset}; that block has {count}"
                self.report(Phase.CALLS, "bad-call-site", message, site.span("offset"))
            elif _is_call(instr) is not False:
                site._instruction = instr


def _instruction_at(block: MachineBasicBlock | None, site: CallRecord) -> MachineInstr | None:
    return block.instructions[site.offset] if block and site.offset < len(block.instructions) else None


def _is_call(instr: MachineInstr) -> bool | None:
    """An instruction with a register mask is a call, whether or not the target is known."""
    has_mask = any(isinstance(each, RegisterMask | CustomRegisterMask) for each in instr.content.operands)
    return has_mask or instr.is_call
