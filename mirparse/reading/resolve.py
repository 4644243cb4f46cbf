"""Connects a function's references to what they name, and gives each register one class and type."""

from typing import Any

from mirparse.diagnostics import Fault
from mirparse.model.block import HeaderLine
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.operands import BlockRef, ConstantRef, FixedStackRef, JumpTableRef, Placeholder, StackRef
from mirparse.model.records import CallRecord
from mirparse.model.registers import RegisterOperand
from mirparse.model.value import Value
from mirparse.reading import places
from mirparse.reading.places import Path, Place
from mirparse.reading.problems import Phase, Problems

# The lists whose items have ids: the path to each, what it holds, and how a reference starts.
_REGISTERS = (("registers",), "virtual register", "%")
_TABLES: dict[type, tuple[Path, str, str]] = {
    StackRef: (("stack",), "stack object", "%stack."),
    FixedStackRef: (("fixedStack",), "fixed stack object", "%fixed-stack."),
    ConstantRef: (("constants",), "constant", "%const."),
    JumpTableRef: (("jumpTable", "entries"), "jump table", "%jump-table."),
}
_KEYS_WITH_REFERENCES = (
    *(("frameInfo", name) for name in ("stackProtector", "functionContext", "savePoint", "restorePoint")),
    ("jumpTable", "entries"),
)


class Resolver:
    def __init__(self, function: MachineFunction, problems: Problems) -> None:
        self.function = function
        self.problems = problems
        # For each kind of reference, the name that goes with each number.
        self.names: dict[type, dict[int, str]] = {}
        self.first_statements: dict[tuple[int | str, str], Place] = {}

    def run(self) -> None:
        function = self.function
        keys = function.values
        if "registers" in keys:
            function.usage.classes = self._index(*_REGISTERS, "class")
        for kind, table in _TABLES.items():
            self.names[kind] = self._index(*table, "name") if table[0][0] in keys else {}
        self._index_blocks()
        if "machineMetadataNodes" in keys:
            self._check_metadata_ids()
        for path in _KEYS_WITH_REFERENCES:
            if path[0] in keys and (held := keys[path[0]].values.get(path[1])):
                self._resolve_key(held, path)
        self._resolve_body()
        for name in ("callSites", "calledGlobals"):
            for index, site in enumerate(keys.get(name, ())):
                self._bind_call(site, (name, index))

    def _resolve_key(self, held: object, start: Path) -> None:
        for path, ref in places.key_values(held, start):
            if problem := self._unresolved(ref):
                self._report(Phase.INSTRUCTIONS, problem, places.of_key(self.function, path))

    def _report(self, phase: Phase, message: str, place: Place, first: Place | None = None) -> None:
        self.problems.add(phase, Fault(message, *place, first and first.start))

    def _index(self, path: Path, what: str, prefix: str, key: str) -> dict[Any, str]:
        held: Any = self.function
        for step in path:
            if (held := held.values.get(step)) is None:
                return {}
        found = {record.values.get("id"): record.values.get(key, "") for record in held.items}
        if len(found) < len(held):
            firsts: dict[int, int] = {}
            for index, record in enumerate(held.items):
                if "id" in record.values and (first := firsts.setdefault(record.id, index)) != index:
                    here, there = (places.of_key(self.function, (*path, n, "id")) for n in (index, first))
                    self._report(Phase.KEYS, f"redefinition of {what} '{prefix}{record.id}'", here, there)
        return found

    def _index_blocks(self) -> None:
        blocks = self.function.blocks.items
        names = self.names[BlockRef] = {block.statement.number: block.statement.ir_name for block in blocks}
        self.lost_a_label = min(names, default=0) < 0
        if len(names) < len(blocks):
            firsts: dict[int, HeaderLine] = {}
            for block in blocks:
                if (first := firsts.setdefault(block.number, block.header[0])) is not block.header[0]:
                    here, there = (self._label_place(line) for line in (block.header[0], first))
                    self._report(Phase.TOKENS, f"redefinition of block 'bb.{block.number}'", here, there)

    def _label_place(self, label: HeaderLine) -> Place:
        if label.line.text in self.problems.spoiled_lines:
            return Place(label.offset, label.offset)
        return places.in_line(self.function, label, ("BLOCK_LABEL",))

    def _check_metadata_ids(self) -> None:
        firsts: dict[Value, int] = {}
        for index, definition in enumerate(self.function.machine_metadata_nodes):
            first = firsts.setdefault(definition.ref, index)
            if first != index and not isinstance(definition.ref, Placeholder):
                here, there = (
                    places.of_key(self.function, ("machineMetadataNodes", n)) for n in (index, first)
                )
                self._report(Phase.KEYS, f"redefinition of metadata '{definition.ref}'", here, there)

    def _resolve_body(self) -> None:
        classes, types = self.function.usage.classes, self.function.usage.types
        ref: Any
        for block in self.function.blocks.items:
            for header in block.header:
                for ref in header.line.references:
                    self._resolve(header, ref)
            for instr in block.instructions.items:
                for ref in instr.origin.references:  # type: ignore[union-attr]
                    if type(ref) is not RegisterOperand:
                        self._resolve(instr, ref)
                        continue
                    name = ref.register.name
                    if (stated := ref.class_or_bank) and classes.setdefault(name, stated) != stated:
                        self._conflict(instr, ref, "class_or_bank", classes[name])
                    elif (its := ref.type) and types.setdefault(name, its) is not its and types[name] != its:
                        self._conflict(instr, ref, "type", types[name])

    def _resolve(self, holder: MachineInstr | HeaderLine, ref: Value) -> None:
        if problem := self._unresolved(ref):
            self._report(Phase.INSTRUCTIONS, problem, places.of_value(self.function, holder, ref))

    def _unresolved(self, ref: Any) -> str | None:
        names = self.names.get(type(ref))
        if names is None:
            return None
        number = ref.number if type(ref) is BlockRef else ref.id
        name, repeated = names.get(number), getattr(ref, "name", "")
        if name is not None and repeated in ("", name):
            return None
        path, what, prefix = _TABLES.get(type(ref), (("body",), "block", "%bb."))
        if path[0] in self.problems.spoiled_keys or (path[0] == "body" and self.lost_a_label):
            return None  # it may be the one that could not be read
        if name is None:
            return f"use of undefined {what} '{prefix}{number}'"
        actual = f"is named '{name}'" if name else "has no name"
        return f"{what} '{prefix}{number}' {actual}, so it cannot be called '{repeated}'"

    def _conflict(self, instr: MachineInstr, operand: RegisterOperand, field: str, earlier: object) -> None:
        if not earlier:
            return  # its entry in `registers` could not be read
        what = "type" if field == "type" else "class or bank"
        message = (
            f"conflicting {what} for {operand.register}: '{getattr(operand, field)}' here, '{earlier}' before"
        )
        here = places.of_value(self.function, instr, operand)
        if (key := (operand.register.name, field)) not in self.first_statements:
            self.first_statements[key] = self._first_statement(operand, field)
        self._report(Phase.INSTRUCTIONS, message, here, self.first_statements[key])

    def _first_statement(self, operand: RegisterOperand, field: str) -> Place:
        function = self.function
        entry = function.registers.get(operand.register.name)
        if entry and field != "type":
            return places.of_key(function, ("registers", function.registers.index(entry), "class"))
        mentions = function.defs(operand) + function.uses(operand)
        stating = (mention for mention in mentions if getattr(mention.operand, field))
        first = min(stating, key=lambda mention: (mention.instr.offset, mention.position))
        return places.of_value(function, first.instr, first.operand)

    def _bind_call(self, site: CallRecord, path: Path) -> None:
        if self.problems.spoiled_lines or path[0] in self.problems.spoiled_keys:
            return
        blocks = self.function.blocks
        if site.block_position >= len(blocks):
            message, key = (
                f"there is no block at position {site.block_position}; the function has {len(blocks)}",
                "bb",
            )
        elif site.offset >= len(instrs := blocks[site.block_position].instructions):
            message, key = (
                f"there is no instruction at offset {site.offset}; that block has {len(instrs)}",
                "offset",
            )
        else:
            site.instruction = instrs[site.offset]
            return
        self._report(Phase.CALLS, message, places.of_key(self.function, (*path, key)))
