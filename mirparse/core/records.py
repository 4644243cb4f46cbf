"""The records inside a function's keys, each described by its table of keys."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import Any, NamedTuple, Self, TypeVar

from mirparse.core.instruction import MachineInstr
from mirparse.core.keys import Either, Key, Record, RecordList, Records
from mirparse.core.kinds import (
    ALIGNMENT,
    BOOLEAN,
    I32,
    I64,
    TEXT,
    U16,
    U32,
    U64,
    Choice,
    Fragment,
    ListOf,
)
from mirparse.core.sequences import ValueList
from mirparse.targets.releases import OLDEST, TRUNK
from mirparse.values.metadata import Metadata
from mirparse.values.operands import BlockRef, ConstantRef, FixedStackRef, JumpTableRef, StackRef
from mirparse.values.registers import PhysicalRegister, Register, VirtualRegister, virtual_register

T = TypeVar("T")
Plain = Key[T, T]

PHYSICAL = Fragment("physical_register")
BLOCK = Fragment("block_ref")
OPTIONAL_PHYSICAL = Fragment("physical_register", optional=True)
VIRTUAL = Fragment("numbered_register", optional=True)
REGISTER = Fragment("register_fragment", optional=True)
STACK_OBJECT = Fragment("stack_ref", optional=True)
METADATA_RUN = Fragment("metadata_run", optional=True)
STACK_ID = Choice(
    "default",
    "sgpr-spill",
    "scalable-vector",
    "scalable-predicate-vector",
    "wasm-local",
    "noalloc",
    is_open=True,
)


def flag(name: str, since: int = OLDEST) -> Plain[bool]:
    return Key(name, BOOLEAN, False, since=since)


class RegisterEntry(Record):
    """An item of `registers`."""

    __slots__ = ()

    id: Plain[int] = Key("id", U32, required=True)
    class_or_bank: Plain[str] = Key("class", TEXT, required=True)
    preferred_register: Key[Register | None, str] = Key("preferred-register", REGISTER)
    flags: Key[tuple[str, ...], Iterable[str]] = Key("flags", ListOf(TEXT), (), since=20)
    split_from: Key[VirtualRegister | None, str] = Key("split-from", VIRTUAL, since=TRUNK)
    assigned_register: Key[PhysicalRegister | None, str] = Key(
        "assigned-phys", OPTIONAL_PHYSICAL, since=TRUNK
    )

    @property
    def ref(self) -> VirtualRegister:
        """The register that this entry describes."""
        return virtual_register(self.id)


class FunctionLiveIn(Record):
    """An item of a function's `liveins`: a physical register, and the virtual one that gets its value."""

    __slots__ = ()

    register: Key[PhysicalRegister, str] = Key("reg", PHYSICAL, required=True)
    virtual_register: Key[VirtualRegister | None, str] = Key("virtual-reg", VIRTUAL)


class SavePoint(Record):
    """A block in which shrink-wrapping puts the prologue or the epilogue."""

    __slots__ = ()
    _FLOW = False

    block: Key[BlockRef, str] = Key("point", BLOCK, required=True)
    registers: Key[ValueList[PhysicalRegister, str], Iterable[PhysicalRegister | str]] = Key(
        "registers", ListOf(PHYSICAL, flow=False), list
    )


_POINTS = Either(Fragment("block_ref", optional=True), Records(SavePoint), list_since=22)
Points = BlockRef | RecordList[SavePoint] | None


class FrameInfo(Record):
    """The key `frameInfo`: the frame's size and alignment, and what is known of its calls."""

    __slots__ = ()
    _FLOW = False

    is_frame_address_taken: Plain[bool] = flag("isFrameAddressTaken")
    is_return_address_taken: Plain[bool] = flag("isReturnAddressTaken")
    has_stack_map: Plain[bool] = flag("hasStackMap")
    has_patch_point: Plain[bool] = flag("hasPatchPoint")
    stack_size: Plain[int] = Key("stackSize", U64, 0)
    offset_adjustment: Plain[int] = Key("offsetAdjustment", I32, 0)
    max_alignment: Plain[int] = Key("maxAlignment", U32, 0)
    adjusts_stack: Plain[bool] = flag("adjustsStack")
    has_calls: Plain[bool] = flag("hasCalls")
    frame_pointer_policy: Plain[str | None] = Key(
        "framePointerPolicy",
        Choice("none", "non-leaf", "all", "reserved", "non-leaf-no-reserve", is_open=True),
        since=TRUNK,
    )
    stack_protector: Key[StackRef | None, str] = Key("stackProtector", STACK_OBJECT)
    function_context: Key[StackRef | None, str] = Key("functionContext", STACK_OBJECT, since=15)
    max_call_frame_size: Plain[int] = Key("maxCallFrameSize", U32, 0xFFFFFFFF)
    cv_bytes_of_callee_saved_registers: Plain[int] = Key("cvBytesOfCalleeSavedRegisters", U32, 0)
    has_opaque_sp_adjustment: Plain[bool] = flag("hasOpaqueSPAdjustment")
    has_va_start: Plain[bool] = flag("hasVAStart")
    has_must_tail_in_var_arg_func: Plain[bool] = flag("hasMustTailInVarArgFunc")
    has_tail_call: Plain[bool] = flag("hasTailCall", since=13)
    is_callee_saved_info_valid: Plain[bool] = flag("isCalleeSavedInfoValid", since=19)
    local_frame_size: Plain[int] = Key("localFrameSize", U32, 0)
    save_point: Key[Points, str | Iterable[SavePoint]] = Key("savePoint", _POINTS)
    restore_point: Key[Points, str | Iterable[SavePoint]] = Key("restorePoint", _POINTS)

    @property
    def save_blocks(self) -> list[BlockRef]:
        """The save points, in whichever shape the file gives them."""
        return _blocks_of(self.save_point)

    @property
    def restore_blocks(self) -> list[BlockRef]:
        """The blocks that `restorePoint` names."""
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
    """A stack object or a register that holds source variables."""

    __slots__ = ()

    @property
    def debug_entries(self) -> list[DebugEntry]:
        """One for each variable; several can share a stack slot."""
        return [DebugEntry(*parts) for parts in zip_longest(*(self[name] or () for name in DEBUG_KEYS))]


class FixedStackObject(_Described):
    """An item of `fixedStack`: memory at a fixed offset in the frame, such as an argument."""

    __slots__ = ()

    id: Plain[int] = Key("id", U32, required=True)
    type: Plain[str] = Key("type", Choice("default", "spill-slot"), "default")
    offset: Plain[int] = Key("offset", I64, 0)
    size: Plain[int] = Key("size", U64, 0)
    alignment: Plain[int] = Key("alignment", ALIGNMENT, 1)
    stack_id: Plain[str] = Key("stack-id", STACK_ID, "default")
    is_immutable: Plain[bool] = flag("isImmutable")
    is_aliased: Plain[bool] = flag("isAliased")
    callee_saved_register: Key[PhysicalRegister | None, str] = Key("callee-saved-register", OPTIONAL_PHYSICAL)
    callee_saved_restored: Plain[bool] = Key("callee-saved-restored", BOOLEAN, True)
    debug_variable: Key[MetadataRun, str] = Key(DEBUG_KEYS[0], METADATA_RUN)
    debug_expression: Key[MetadataRun, str] = Key(DEBUG_KEYS[1], METADATA_RUN)
    debug_location: Key[MetadataRun, str] = Key(DEBUG_KEYS[2], METADATA_RUN)

    def _allows(self, name: str) -> bool:
        return name not in ("isImmutable", "isAliased") or self.type != "spill-slot"

    @property
    def ref(self) -> FixedStackRef:
        """An operand that names this object."""
        return FixedStackRef(self.id)


class StackObject(_Described):
    """An item of `stack`: a local variable or a spill slot."""

    __slots__ = ()

    id: Plain[int] = Key("id", U32, required=True)
    name: Plain[str] = Key("name", TEXT, "")
    type: Plain[str] = Key("type", Choice("default", "spill-slot", "variable-sized"), "default")
    offset: Plain[int] = Key("offset", I64, 0)
    size: Plain[int | None] = Key("size", U64, required=True)
    alignment: Plain[int] = Key("alignment", ALIGNMENT, 1)
    stack_id: Plain[str] = Key("stack-id", STACK_ID, "default")
    callee_saved_register: Key[PhysicalRegister | None, str] = Key("callee-saved-register", OPTIONAL_PHYSICAL)
    callee_saved_restored: Plain[bool] = Key("callee-saved-restored", BOOLEAN, True)
    local_offset: Plain[int | None] = Key("local-offset", I64)
    debug_variable: Key[MetadataRun, str] = Key(DEBUG_KEYS[0], METADATA_RUN)
    debug_expression: Key[MetadataRun, str] = Key(DEBUG_KEYS[1], METADATA_RUN)
    debug_location: Key[MetadataRun, str] = Key(DEBUG_KEYS[2], METADATA_RUN)

    def _allows(self, name: str) -> bool:
        return name != "size" or self.type != "variable-sized"

    @property
    def ref(self) -> StackRef:
        """An operand that names this object."""
        return StackRef(self.id, self.name)


class EntryValue(_Described):
    """An item of `entry_values`: a variable that lives in a register's value on entry."""

    __slots__ = ()

    register: Key[PhysicalRegister, str] = Key("entry-value-register", PHYSICAL, required=True)
    debug_variable: Key[MetadataRun, str] = Key(DEBUG_KEYS[0], METADATA_RUN, required=True)
    debug_expression: Key[MetadataRun, str] = Key(DEBUG_KEYS[1], METADATA_RUN, required=True)
    debug_location: Key[MetadataRun, str] = Key(DEBUG_KEYS[2], METADATA_RUN, required=True)


class _PositionKey(Key[int, int]):
    """Follows the record's instruction, until it is assigned."""

    def __get__(self, record: Any, owner: type | None = None) -> Any:
        return self if record is None else record._stated().get(self.name, 0)

    def __set__(self, record: Any, given: Any) -> None:
        position = record._stated()
        record._keys, record._instruction = position, None
        super().__set__(record, given)


class CallRecord(Record):
    """Facts about one call. Its position follows `instruction`, and it goes when that goes."""

    __slots__ = ("_instruction",)

    block_position: Plain[int] = _PositionKey("bb", U32, required=True)
    offset: Plain[int] = _PositionKey("offset", U32, required=True)

    def __init__(self, instruction: MachineInstr | None = None, **fields: object) -> None:
        self._instruction: MachineInstr | None = None
        super().__init__(**fields)
        self._instruction = instruction

    @classmethod
    def _holding(cls, keys: dict[str, Any]) -> Self:
        self = super()._holding(keys)
        self._instruction = None
        return self

    @property
    def instruction(self) -> MachineInstr | None:
        return self._instruction

    @instruction.setter
    def instruction(self, instruction: MachineInstr | None) -> None:
        with self._changing():
            self._instruction = instruction

    def _stated(self) -> dict[str, Any]:
        instr, stated = self._instruction, super()._stated()
        if not (instr and (function := instr.function)):
            return stated
        position, offset = function.position(instr)
        block = function.blocks[position].number if function.calls_by_block_number else position
        return stated | {"bb": block, "offset": offset}


class ForwardedArgument(Record):
    """An argument of a call, by its number, and the register that passes it."""

    __slots__ = ()

    argument: Plain[int] = Key("arg", U16, required=True)
    register: Key[PhysicalRegister, str] = Key("reg", PHYSICAL, required=True)


class CallSite(CallRecord):
    """An item of `callSites`: a call, and the registers that pass its arguments."""

    __slots__ = ()

    forwarded_arguments: Key[RecordList[ForwardedArgument], Iterable[ForwardedArgument]] = Key(
        "fwdArgRegs", Records(ForwardedArgument), list
    )
    callee_type_ids: Key[ValueList[int, int], Iterable[int]] = Key(
        "calleeTypeIds", ListOf(U64), list, since=22
    )

    def __init__(self, instruction: MachineInstr | None = None, **fields: object) -> None:
        super().__init__(instruction, **fields)


class CalledGlobal(CallRecord):
    """An item of `calledGlobals`: a call, and the global that it calls."""

    __slots__ = ()
    _FLOW = False

    callee: Plain[str] = Key("callee", TEXT, required=True)
    flags: Plain[int] = Key("flags", U32, required=True)

    def __init__(self, instruction: MachineInstr | None = None, **fields: object) -> None:
        super().__init__(instruction, **fields)


class DebugValueSubstitution(Record):
    """Says which instruction's operand has taken the place of another's, for DBG_INSTR_REF."""

    __slots__ = ()

    source_instruction: Plain[int] = Key("srcinst", U32, required=True)
    source_operand: Plain[int] = Key("srcop", U32, required=True)
    destination_instruction: Plain[int] = Key("dstinst", U32, required=True)
    destination_operand: Plain[int] = Key("dstop", U32, required=True)
    subregister: Plain[int] = Key("subreg", U32, 0, since=13)


class Constant(Record):
    """An item of the constant pool. `value` is typed IR, such as `double 1.0`."""

    __slots__ = ()
    _FLOW = False

    id: Plain[int] = Key("id", U32, required=True)
    value: Plain[str] = Key("value", TEXT, "")
    alignment: Plain[int | None] = Key("alignment", ALIGNMENT)
    is_target_specific: Plain[bool] = flag("isTargetSpecific")

    @property
    def ref(self) -> ConstantRef:
        """An operand that names this constant."""
        return ConstantRef(self.id)


class JumpTableEntry(Record):
    """One jump table: its id and the blocks that it leads to."""

    __slots__ = ()
    _FLOW = False

    id: Plain[int] = Key("id", U32, required=True)
    blocks: Key[ValueList[BlockRef, str], Iterable[BlockRef | str]] = Key("blocks", ListOf(BLOCK), list)

    @property
    def ref(self) -> JumpTableRef:
        """An operand that names this table."""
        return JumpTableRef(self.id)


_JUMP_TABLE_KIND = Choice(
    *("block-address", "gp-rel64-block-address", "gp-rel32-block-address"),
    *("label-difference32", "label-difference64", "inline", "custom32"),
)


class JumpTable(Record):
    """The key `jumpTable`: how entries are encoded, and the tables."""

    __slots__ = ()
    _FLOW = False

    kind: Plain[str] = Key("kind", _JUMP_TABLE_KIND, required=True)
    entries: Key[RecordList[JumpTableEntry], Iterable[JumpTableEntry]] = Key(
        "entries", Records(JumpTableEntry), list
    )
