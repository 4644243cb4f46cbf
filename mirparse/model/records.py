"""The records inside a function's keys, each described by its table of keys."""

from itertools import zip_longest
from typing import Any, NamedTuple, Self

from mirparse.container.nodes import Mapping
from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import (
    ALIGNMENT,
    BOOLEAN,
    I32,
    I64,
    TEXT,
    TRUNK,
    U16,
    U32,
    U64,
    Choice,
    Either,
    Fragment,
    Key,
    ListOf,
    Record,
    RecordList,
    Records,
)
from mirparse.model.metadata import Metadata
from mirparse.model.operands import BlockRef, ConstantRef, FixedStackRef, JumpTableRef, StackRef
from mirparse.model.registers import PhysicalRegister, Register, VirtualRegister

PHYSICAL = Fragment("physical_register")
BLOCK = Fragment("block_ref")
OPTIONAL_PHYSICAL = Fragment("physical_register", optional=True)
VIRTUAL = Fragment("numbered_register", optional=True)
REGISTER = Fragment("register_fragment", optional=True)
STACK_OBJECT = Fragment("stack_ref", optional=True)
METADATA_RUN = Fragment("metadata_run", optional=True)
STACK_ID = Choice(
    "default", "sgpr-spill", "scalable-vector", "scalable-predicate-vector", "wasm-local", "noalloc"
)


def flag(name: str, **releases: Any) -> Key[bool]:
    return Key(name, BOOLEAN, False, **releases)


class RegisterEntry(Record):
    """An item of `registers`."""

    __slots__ = ()

    id = Key[int]("id", U32, required=True)
    class_or_bank = Key[str]("class", TEXT, required=True)
    preferred_register = Key[Register | None]("preferred-register", REGISTER)
    flags = Key[tuple[str, ...]]("flags", ListOf(TEXT, mutable=False), (), since=20)
    split_from = Key[VirtualRegister | None]("split-from", VIRTUAL, since=TRUNK)
    assigned_register = Key[PhysicalRegister | None]("assigned-phys", OPTIONAL_PHYSICAL, since=TRUNK)


class FunctionLiveIn(Record):
    __slots__ = ()

    register = Key[PhysicalRegister]("reg", PHYSICAL, required=True)
    virtual_register = Key[VirtualRegister | None]("virtual-reg", VIRTUAL)


class SavePoint(Record):
    __slots__ = ()
    FLOW = False

    block = Key[BlockRef]("point", BLOCK, required=True)
    registers = Key[list[PhysicalRegister]]("registers", ListOf(PHYSICAL, flow=False), list)


_POINTS = Either(Fragment("block_ref", optional=True), Records(SavePoint), list_since=22)
Points = BlockRef | RecordList[SavePoint] | None


class FrameInfo(Record):
    __slots__ = ()
    FLOW = False

    is_frame_address_taken = flag("isFrameAddressTaken")
    is_return_address_taken = flag("isReturnAddressTaken")
    has_stack_map = flag("hasStackMap")
    has_patch_point = flag("hasPatchPoint")
    stack_size = Key[int]("stackSize", U64, 0)
    offset_adjustment = Key[int]("offsetAdjustment", I32, 0)
    max_alignment = Key[int]("maxAlignment", U32, 0)
    adjusts_stack = flag("adjustsStack")
    has_calls = flag("hasCalls")
    frame_pointer_policy = Key[str | None](
        "framePointerPolicy",
        Choice("none", "non-leaf", "all", "reserved", "non-leaf-no-reserve"),
        since=TRUNK,
    )
    stack_protector = Key[StackRef | None]("stackProtector", STACK_OBJECT)
    function_context = Key[StackRef | None]("functionContext", STACK_OBJECT, since=15)
    max_call_frame_size = Key[int]("maxCallFrameSize", U32, 0xFFFFFFFF)
    cv_bytes_of_callee_saved_registers = Key[int]("cvBytesOfCalleeSavedRegisters", U32, 0)
    has_opaque_sp_adjustment = flag("hasOpaqueSPAdjustment")
    has_va_start = flag("hasVAStart")
    has_must_tail_in_var_arg_func = flag("hasMustTailInVarArgFunc")
    has_tail_call = flag("hasTailCall", since=13)
    is_callee_saved_info_valid = flag("isCalleeSavedInfoValid", since=19)
    local_frame_size = Key[int]("localFrameSize", U32, 0)
    save_point = Key[Points]("savePoint", _POINTS)
    restore_point = Key[Points]("restorePoint", _POINTS)

    @property
    def save_blocks(self) -> list[BlockRef]:
        """The save points, in whichever shape the file gives them."""
        return _blocks_of(self.save_point)

    @property
    def restore_blocks(self) -> list[BlockRef]:
        return _blocks_of(self.restore_point)


def _blocks_of(points: Points) -> list[BlockRef]:
    return [points] if isinstance(points, BlockRef) else [point.block for point in points or ()]


class DebugEntry(NamedTuple):
    variable: Metadata | None
    expression: Metadata | None
    location: Metadata | None


DEBUG_KEYS = ("debug-info-variable", "debug-info-expression", "debug-info-location")
MetadataRun = tuple[Metadata, ...] | None


class _Described(Record):
    """A place that holds source variables."""

    __slots__ = ()

    @property
    def debug_entries(self) -> list[DebugEntry]:
        """One for each variable; several can share a stack slot."""
        return [DebugEntry(*parts) for parts in zip_longest(*(self[name] or () for name in DEBUG_KEYS))]


class FixedStackObject(_Described):
    __slots__ = ()

    id = Key[int]("id", U32, required=True)
    type = Key[str]("type", Choice("default", "spill-slot"), "default")
    offset = Key[int]("offset", I64, 0)
    size = Key[int]("size", U64, 0)
    alignment = Key[int]("alignment", ALIGNMENT, 1)
    stack_id = Key[str]("stack-id", STACK_ID, "default")
    is_immutable = flag("isImmutable")
    is_aliased = flag("isAliased")
    callee_saved_register = Key[PhysicalRegister | None]("callee-saved-register", OPTIONAL_PHYSICAL)
    callee_saved_restored = Key[bool]("callee-saved-restored", BOOLEAN, True)
    debug_variable, debug_expression, debug_location = (Key[MetadataRun](n, METADATA_RUN) for n in DEBUG_KEYS)

    def allows(self, name: str) -> bool:
        return name not in ("isImmutable", "isAliased") or self.type != "spill-slot"

    @property
    def ref(self) -> FixedStackRef:
        return FixedStackRef(self.id)


class StackObject(_Described):
    __slots__ = ()

    id = Key[int]("id", U32, required=True)
    name = Key[str]("name", TEXT, "")
    type = Key[str]("type", Choice("default", "spill-slot", "variable-sized"), "default")
    offset = Key[int]("offset", I64, 0)
    size = Key[int | None]("size", U64, required=True)
    alignment = Key[int]("alignment", ALIGNMENT, 1)
    stack_id = Key[str]("stack-id", STACK_ID, "default")
    callee_saved_register = Key[PhysicalRegister | None]("callee-saved-register", OPTIONAL_PHYSICAL)
    callee_saved_restored = Key[bool]("callee-saved-restored", BOOLEAN, True)
    local_offset = Key[int | None]("local-offset", I64)
    debug_variable, debug_expression, debug_location = (Key[MetadataRun](n, METADATA_RUN) for n in DEBUG_KEYS)

    def allows(self, name: str) -> bool:
        return name != "size" or self.type != "variable-sized"

    @property
    def ref(self) -> StackRef:
        return StackRef(self.id, self.name)


class EntryValue(_Described):
    __slots__ = ()

    register = Key[PhysicalRegister]("entry-value-register", PHYSICAL, required=True)
    debug_variable, debug_expression, debug_location = (
        Key[MetadataRun](n, METADATA_RUN, required=True) for n in DEBUG_KEYS
    )


class _PositionKey(Key[int]):
    """Follows the record's instruction, until it is assigned."""

    def __get__(self, record: Record, owner: type | None = None) -> int:
        position: int = record.stated().get(self.name, 0)
        return position

    def __set__(self, record: Any, given: Any) -> None:
        super().__set__(record, given)
        record.instruction = None


class CallRecord(Record):
    """Facts about one call. Its position follows `instruction`, and it goes when that goes."""

    __slots__ = ("instruction",)

    block_position = _PositionKey("bb", U32, required=True)
    offset = _PositionKey("offset", U32, required=True)

    instruction: MachineInstr | None

    def __init__(self, instruction: MachineInstr | None = None, **fields: Any) -> None:
        self.instruction = None
        super().__init__(**fields)
        self.instruction = instruction

    @classmethod
    def from_values(cls, values: dict[str, Any], origin: Mapping) -> Self:
        self = super().from_values(values, origin)
        self.instruction = None
        return self

    def stated(self) -> dict[str, Any]:
        if self.instruction and (function := self.instruction.function):
            self.values["bb"], self.values["offset"] = function.position(self.instruction)
        return super().stated()


class ForwardedArgument(Record):
    __slots__ = ()

    argument = Key[int]("arg", U16, required=True)
    register = Key[PhysicalRegister]("reg", PHYSICAL, required=True)


class CallSite(CallRecord):
    __slots__ = ()

    forwarded_arguments = Key[RecordList[ForwardedArgument]]("fwdArgRegs", Records(ForwardedArgument), list)
    callee_type_ids = Key[list[int]]("calleeTypeIds", ListOf(U64), list, since=22)


class CalledGlobal(CallRecord):
    __slots__ = ()
    FLOW = False

    callee = Key[str]("callee", TEXT, required=True)
    flags = Key[int]("flags", U32, required=True)


class DebugValueSubstitution(Record):
    __slots__ = ()

    source_instruction = Key[int]("srcinst", U32, required=True)
    source_operand = Key[int]("srcop", U32, required=True)
    destination_instruction = Key[int]("dstinst", U32, required=True)
    destination_operand = Key[int]("dstop", U32, required=True)
    subregister = Key[int]("subreg", U32, 0, since=13)


class Constant(Record):
    """An item of the constant pool. `value` is typed IR, such as `double 1.0`."""

    __slots__ = ()
    FLOW = False

    id = Key[int]("id", U32, required=True)
    value = Key[str]("value", TEXT, "")
    alignment = Key[int | None]("alignment", ALIGNMENT)
    is_target_specific = flag("isTargetSpecific")

    @property
    def ref(self) -> ConstantRef:
        return ConstantRef(self.id)


class JumpTableEntry(Record):
    __slots__ = ()
    FLOW = False

    id = Key[int]("id", U32, required=True)
    blocks = Key[list[BlockRef]]("blocks", ListOf(BLOCK), list)

    @property
    def ref(self) -> JumpTableRef:
        return JumpTableRef(self.id)


_JUMP_TABLE_KIND = Choice(
    *("block-address", "gp-rel64-block-address", "gp-rel32-block-address"),
    *("label-difference32", "label-difference64", "inline", "custom32"),
)


class JumpTable(Record):
    __slots__ = ()
    FLOW = False

    kind = Key[str]("kind", _JUMP_TABLE_KIND, required=True)
    entries = Key[RecordList[JumpTableEntry]]("entries", Records(JumpTableEntry), list)
