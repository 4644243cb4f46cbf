"""References to what the IR module should have."""

from collections.abc import Iterable
from functools import cached_property

from mirparse.checks.rules import Report, Rules
from mirparse.core import (
    DEBUG_KEYS,
    CalledGlobal,
    MachineBasicBlock,
    MachineFunction,
    MachineInstr,
    Module,
    Record,
    RegisterEntry,
    StackObject,
)
from mirparse.ir.index import IRFunction, IRIndex
from mirparse.values.base import Value
from mirparse.values.memory import IRValue
from mirparse.values.metadata import DIExpression, DILocation, MetadataRef, MetadataTuple
from mirparse.values.names import IRName
from mirparse.values.operands import BlockAddress, GlobalAddress, IRBlock
from mirparse.values.statements import Attributes

_DEBUG_KINDS = dict(zip(DEBUG_KEYS, ("DILocalVariable", "DIExpression", "DILocation"), strict=True))
_NOT_SCOPES = (
    *("", "DILocation", "DILocalVariable", "DIGlobalVariable", "DIGlobalVariableExpression"),
    *("DIExpression", "DILabel"),
)


def names_in_ir(module: Module, ir: IRIndex) -> dict[MachineFunction, IRName]:
    names = ir.ir_names(function.name for function in module.functions)
    return dict(zip(module.functions, names, strict=True))


class IRNameRules(Rules):
    VALUES = (MetadataRef, GlobalAddress, IRValue, BlockAddress, DILocation)
    DEPENDS_ON_FUNCTION = True

    def __init__(self, report: Report, ir: IRIndex) -> None:
        super().__init__(report)
        self.ir = ir
        self.locals: IRFunction | None = None
        self.own_metadata: dict[object, object] = {}

    @cached_property
    def name_in_ir(self) -> dict[MachineFunction, IRName]:
        assert self.function.module
        return names_in_ir(self.function.module, self.ir)

    def check_function(self) -> None:
        name = self.function.name
        if not self.ir.has_ir:
            self.ir.add_stand_in(name)
        self.locals = self.ir.function(self.name_in_ir[self.function])
        self.own_metadata = {each.ref: each.node for each in self.function.machine_metadata_nodes}
        if self.locals is None and name is not None:
            functions = (other for other, extent in self.ir.globals.items() if extent)
            message = f"the IR module has no function '{name}'{self._suggest(name, functions)}"
            self.report("missing-from-ir", self.function, ("name",), message)

    def check_record(self, record: Record) -> None:
        if isinstance(record, RegisterEntry):  # the commonest by far
            return
        if (
            isinstance(record, StackObject)
            and self.locals
            and record.name
            and record.name not in self.locals.allocas
        ):
            advice = self._suggest(record.name, self.locals.allocas)
            message = f"{self._holder()} has no alloca named '{record.name}'{advice}"
            self.report("missing-from-ir", record, ("name",), message)
        if isinstance(record, CalledGlobal) and record.callee and (problem := self._global(record.callee)):
            self.report("missing-from-ir", record, ("callee",), problem)
        for key, kind in _DEBUG_KINDS.items() if DEBUG_KEYS[0] in record.KEYS else ():
            if problem := next(
                filter(None, (self._wrong_kind(node, kind) for node in record[key] or ())), None
            ):
                self.report("wrong-metadata", record, (key,), problem)

    def check_block(self, block: MachineBasicBlock) -> None:
        label = block.label
        if self.locals and label.name and label.name not in self.locals.blocks:
            advice = self._suggest(block.name, self.locals.blocks)
            self.report(
                "missing-from-ir",
                block,
                "BLOCK_LABEL",
                f"{self._holder()} has no block '{block.name}'{advice}",
            )
        if (origin := label.ir_block) and (problem := self._local(origin, self.locals)):
            self.report("missing-from-ir", block, "block_origin", problem)
        if (taken := label.ir_block_address_taken) and (problem := self._local(taken, self.locals)):
            self.report("missing-from-ir", block, "block_address_taken", problem)

    def may_fault_instructions(self) -> bool:
        return any(each.debug_location for each in self.inventory.values(Attributes))

    def check_instruction(self, instr: MachineInstr) -> None:
        location = instr.content.attributes.debug_location
        if location and (problem := self._wrong_kind(location, "DILocation")):
            self.report("wrong-metadata", instr, location, problem)

    def check_value(self, value: Value) -> None:
        if not isinstance(value, DILocation):
            if message := self._missing(value):
                self.reject("missing-from-ir", message)
        elif self._kind(value.scope) in _NOT_SCOPES:
            self.reject("wrong-metadata", f"'{value.scope}' is not a scope, such as a DISubprogram")
        elif message := self._wrong_kind(value.inlined_at, "DILocation"):
            self.reject("wrong-metadata", message)

    def _missing(self, value: Value) -> str | None:
        match value:
            case MetadataRef() if (
                self._kind(value) is None and "machineMetadataNodes" not in self.function.unread_keys
            ):
                return f"use of undefined metadata '!{value.id}'"
            case GlobalAddress(name):
                return self._global(name)
            case IRValue():
                return self._local(value, self.locals)
            case BlockAddress(name, block):
                if name in self.ir.globals and not self.ir.function(name):
                    return f"'{GlobalAddress(name)}' is not a function, so it has no blocks"
                return self._global(name) or self._local(block, self.ir.function(name))
        return None

    def _holder(self) -> str:
        return (
            f"the IR function '{self.function.name}'"
            if self.ir.has_ir
            else "there is no IR module, so the function"
        )

    def _suggest(self, name: IRName, known: Iterable[IRName], sigil: str = "") -> str:
        names = (other for other in known if isinstance(other, str))
        return self.suggest(name, names, sigil, (self.function.name, sigil)) if isinstance(name, str) else ""

    def _global(self, name: IRName) -> str | None:
        if self.ir.may_have_global(name):
            return None
        return f"use of undefined global '{GlobalAddress(name)}'{self._suggest(name, self.ir.globals, '@')}"

    def _local(self, ref: IRBlock | IRValue, function: IRFunction | None) -> str | None:
        if function is None:
            return None
        is_block = isinstance(ref, IRBlock)
        what, sigil = ("block", "%ir-block.") if is_block else ("value", "%ir.")
        if isinstance(ref.name, str):
            if ref.name not in (names := function.blocks if is_block else function.values):
                return f"use of undefined IR {what} '{ref}'{self._suggest(ref.name, names, sigil)}"
        elif isinstance(slot := ref.name, int) and (slots := function.slots) is not None:
            return None if slots[slot : slot + 1] == [is_block] else f"use of undefined IR {what} '{ref}'"
        return None

    def _kind(self, node: object) -> str | None:
        """Such as 'DILocation', or '' for a tuple. None where the node is undefined or cannot be told."""
        match node:
            case MetadataRef(number) if number in self.ir.metadata:
                return self.ir.metadata[number]
            case MetadataRef():
                return self._kind(self.own_metadata.get(node))
            case str():
                return node[1:].partition("(")[0]
            case DIExpression() | DILocation():
                return type(node).__name__
        return "" if isinstance(node, MetadataTuple) else None

    def _wrong_kind(self, node: Value | None, wanted: str) -> str | None:
        kind = self._kind(node)
        return None if kind in (None, wanted) else f"expected a {wanted}, but '{node}' is a {kind or 'tuple'}"
