"""References to what the IR module should have."""

from collections.abc import Iterable

from mirparse.checks.findings import Findings, Rules, first
from mirparse.ir.index import IRFunction, IRIndex
from mirparse.model.block import MachineBasicBlock
from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import Record
from mirparse.model.records import DEBUG_KEYS, CalledGlobal, RegisterEntry, StackObject
from mirparse.values.base import Value
from mirparse.values.memory import IRValue
from mirparse.values.metadata import DIExpression, DILocation, MetadataRef, MetadataTuple
from mirparse.values.names import IRName
from mirparse.values.operands import BlockAddress, GlobalAddress, IRBlock

_DEBUG_KINDS = dict(zip(DEBUG_KEYS, ("DILocalVariable", "DIExpression", "DILocation"), strict=True))
_NOT_SCOPES = frozenset(
    {
        "",
        "DILocation",
        "DILocalVariable",
        "DIGlobalVariable",
        "DIGlobalVariableExpression",
        "DIExpression",
        "DILabel",
    }
)


class IRNameRules(Rules):
    VALUES = (MetadataRef, GlobalAddress, IRValue, BlockAddress, DILocation)
    DEPENDS_ON_FUNCTION = True

    def __init__(self, findings: Findings, ir: IRIndex) -> None:
        super().__init__(findings)
        self.ir = ir
        self.locals: IRFunction | None = None
        self.own_metadata: dict[object, object] = {}

    def check_function(self) -> None:
        name = self.function.name
        if not self.ir.has_ir:
            self.ir.add_stand_in(name)
        self.locals = self.ir.function(name)
        self.own_metadata = {each.ref: each.node for each in self.function.machine_metadata_nodes}
        if self.locals is None and name is not None:
            functions = (other for other, extent in self.ir.globals.items() if extent)
            self.report(
                self.function,
                ("name",),
                f"the IR module has no function '{name}'{self._suggest(name, functions)}",
            )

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
            self.report(record, ("name",), f"{self._holder()} has no alloca named '{record.name}'{advice}")
        if isinstance(record, CalledGlobal) and record.callee and (problem := self._global(record.callee)):
            self.report(record, ("callee",), problem)
        for key, kind in _DEBUG_KINDS.items() if DEBUG_KEYS[0] in record.KEYS else ():
            if problem := first(self._wrong_kind(node, kind) for node in record[key] or ()):
                self.report(record, (key,), problem)

    def check_block(self, block: MachineBasicBlock) -> None:
        if self.locals and block.name and block.name not in self.locals.blocks:
            advice = self._suggest(block.name, self.locals.blocks)
            self.report(block, "BLOCK_LABEL", f"{self._holder()} has no block '{block.name}'{advice}")
        for rule, named in (
            ("block_origin", block.ir_block),
            ("block_address_taken", block.ir_block_address_taken),
        ):
            if named and (problem := self._local(named, self.locals)):
                self.report(block, rule, problem)

    def check_instruction(self, instr: MachineInstr) -> None:
        location = instr.content.attributes.debug_location
        if location and (problem := self._wrong_kind(location, "DILocation")):
            self.report(instr, location, problem)

    def problem_with(self, value: Value) -> str | None:
        match value:
            case MetadataRef() if (
                self._kind(value) is None and "machineMetadataNodes" not in self.damage.keys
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
            case DILocation(scope=scope, inlined_at=inlined_at):
                if self._kind(scope) in _NOT_SCOPES:
                    return f"'{scope}' is not a scope, such as a DISubprogram"
                return self._wrong_kind(inlined_at, "DILocation")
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
        what, names, sigil = (
            ("block", function.blocks, "%ir-block.") if is_block else ("value", function.values, "%ir.")
        )
        if isinstance(ref.name, str) and ref.name not in names:
            return f"use of undefined IR {what} '{ref}'{self._suggest(ref.name, names, sigil)}"
        if (
            isinstance(ref.name, int)
            and function.slots is not None
            and function.slots[ref.name : ref.name + 1] != [is_block]
        ):
            return f"use of undefined IR {what} '{ref}'"
        return None

    def _kind(self, node: Value | None) -> str | None:
        """None where it is undefined or cannot be told."""
        if isinstance(node, MetadataRef):
            if node.id in self.ir.metadata:
                return self.ir.metadata[node.id]
            own = self.own_metadata.get(node)
            return (
                own[1:].partition("(")[0]
                if isinstance(own, str)
                else self._kind(own)
                if isinstance(own, Value)
                else None
            )
        return (
            type(node).__name__
            if isinstance(node, DIExpression | DILocation)
            else ""
            if isinstance(node, MetadataTuple)
            else None
        )

    def _wrong_kind(self, node: Value | None, wanted: str) -> str | None:
        kind = self._kind(node)
        return None if kind in (None, wanted) else f"expected a {wanted}, but '{node}' is a {kind or 'tuple'}"
