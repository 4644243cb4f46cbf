"""Machine functions: their keys, their blocks, and the questions that passes ask of them."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar, overload

from mirparse.container.nodes import BlockScalar, Document, Mapping, Tree
from mirparse.diagnostics import Location, Source
from mirparse.model import repairs, rewriting, text
from mirparse.model.block import MachineBasicBlock
from mirparse.model.flow import PHIS
from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import (
    ALIGNMENT,
    BOOLEAN,
    TEXT,
    TREE,
    TRUNK,
    Fragment,
    Key,
    ListOf,
    Nested,
    Record,
    RecordList,
    Records,
)
from mirparse.model.metadata import MetadataDefinition
from mirparse.model.operands import BlockRef, ConstantRef, FixedStackRef, JumpTableRef, Operand, StackRef
from mirparse.model.records import (
    PHYSICAL,
    CalledGlobal,
    CallSite,
    Constant,
    DebugValueSubstitution,
    EntryValue,
    FixedStackObject,
    FrameInfo,
    FunctionLiveIn,
    JumpTable,
    JumpTableEntry,
    RegisterEntry,
    StackObject,
    flag,
)
from mirparse.model.registers import PhysicalRegister, Register, RegisterOperand, VirtualRegister
from mirparse.model.sequences import KeyedList
from mirparse.model.types import LowLevelType
from mirparse.model.usage import Mention, Usage
from mirparse.model.value import Value

if TYPE_CHECKING:
    from mirparse.model.module import Module
    from mirparse.targets import Target

T = TypeVar("T")
RegisterLike = Register | RegisterOperand | str


class RegisterInfo(NamedTuple):
    """What is true of a virtual register, wherever it was stated. `_` is a generic one with no bank."""

    class_or_bank: str | None
    type: LowLevelType | None
    is_bank: bool | None  # they look alike, so None without the target's tables


class KeyComment(NamedTuple):
    """`#` lines, as written, and the top-level key that they stand above or within."""

    key: str
    lines: str


class MachineFunction(Record):
    """One function. Keyword arguments set its keys: `MachineFunction("f", tracks_reg_liveness=True)`."""

    __slots__ = ("_blocks", "body_trivia", "comments", "document", "source", "usage")
    FLOW = False

    name = Key[str]("name", TEXT, required=True)
    alignment = Key[int]("alignment", ALIGNMENT, 1)
    exposes_returns_twice = flag("exposesReturnsTwice")
    legalized = flag("legalized")
    reg_bank_selected = flag("regBankSelected")
    selected = flag("selected")
    failed_isel = flag("failedISel")
    tracks_reg_liveness = flag("tracksRegLiveness")
    has_win_cfi = flag("hasWinCFI")
    # llc computes these four from the body when they are absent, so absent is None, not False.
    no_phis = Key[bool | None]("noPhis", BOOLEAN, since=20)
    is_ssa = Key[bool | None]("isSSA", BOOLEAN, since=20)
    no_vregs = Key[bool | None]("noVRegs", BOOLEAN, since=20)
    has_fake_uses = Key[bool | None]("hasFakeUses", BOOLEAN, since=20)
    calls_eh_return = flag("callsEHReturn", since=15)
    calls_unwind_init = flag("callsUnwindInit", since=15)
    has_eh_catchret = flag("hasEHCatchret", since=15, until=20)
    has_eh_cont_target = flag("hasEHContTarget", since=21)
    has_eh_scopes = flag("hasEHScopes", since=15)
    has_eh_funclets = flag("hasEHFunclets", since=15)
    is_outlined = flag("isOutlined", since=17)
    debug_instr_ref = flag("debugInstrRef", since=16)
    fails_verification = flag("failsVerification", since=14)
    tracks_debug_user_values = flag("tracksDebugUserValues", since=14)
    registers = Key[RecordList[RegisterEntry]]("registers", Records(RegisterEntry), list)
    liveins = Key[RecordList[FunctionLiveIn]]("liveins", Records(FunctionLiveIn), list)
    # None stands for the target's own set, and [] for no registers.
    callee_saved_registers = Key[list[PhysicalRegister] | None]("calleeSavedRegisters", ListOf(PHYSICAL))
    frame_info = Key[FrameInfo]("frameInfo", Nested(FrameInfo), FrameInfo)
    fixed_stack = Key[RecordList[FixedStackObject]]("fixedStack", Records(FixedStackObject), list)
    stack = Key[RecordList[StackObject]]("stack", Records(StackObject), list)
    entry_values = Key[RecordList[EntryValue]]("entry_values", Records(EntryValue), list, since=17)
    call_sites = Key[RecordList[CallSite]]("callSites", Records(CallSite), list)
    debug_value_substitutions = Key[RecordList[DebugValueSubstitution]](
        "debugValueSubstitutions", Records(DebugValueSubstitution), list
    )
    constants = Key[RecordList[Constant]]("constants", Records(Constant), list)
    machine_function_info = Key[dict[str, Tree]]("machineFunctionInfo", TREE, dict)
    jump_table = Key[JumpTable]("jumpTable", Nested(JumpTable), JumpTable)
    machine_metadata_nodes = Key[list[MetadataDefinition]](
        "machineMetadataNodes", ListOf(Fragment("metadata_definition"), flow=False), list, since=13
    )
    called_globals = Key[RecordList[CalledGlobal]]("calledGlobals", Records(CalledGlobal), list, since=20)
    prefetch_targets = Key[list[str]]("prefetch-targets", ListOf(TEXT, flow=False), list, since=TRUNK)

    def __init__(self, name: str, blocks: Iterable[MachineBasicBlock | str] = (), **keys: Any) -> None:
        self._start(None, None)
        super().__init__(name=name, **keys)
        self.blocks = blocks

    def _start(self, source: Source | None, document: Document | None) -> None:
        self.source = source
        self.document = document  # where in `source` it was read from
        self.comments: list[KeyComment] = []
        self.body_trivia: str | None = None  # the comments of a body with no block; None for no `body` key
        self.usage = Usage(self)
        self._blocks = BlockList(self)

    @classmethod
    def from_document(cls, source: Source, document: Document, node: Mapping) -> Self:
        self = cls.from_values({}, node)
        self._start(source, document)
        return self

    @classmethod
    def parse(cls, mir: str) -> "MachineFunction":
        function: MachineFunction = text.read("function", mir)
        return function

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<MachineFunction {self.name}>"

    def changed(self, name: str) -> None:
        super().changed(name)
        self.usage.edited = True

    def stated(self) -> dict[str, Any]:
        stated = super().stated()
        return repairs.keys_after_edits(self, stated) if self.usage.edited else stated

    @property
    def module(self) -> "Module | None":
        return None if self.owner is None else self.owner.parent

    @property
    def target(self) -> "Target | None":
        return self.module.target if self.module else None

    @property
    def location(self) -> Location | None:
        return self.source.locate(self.document.node_start) if self.source and self.document else None

    @property
    def has_literal_body(self) -> bool:
        """Whether its body was read from a `|` block, so that the lines are the file's own."""
        body = self.origin.find("body") if self.origin else None
        return body is not None and isinstance(body[1].value, BlockScalar) and not body[1].value.folded

    def computed_properties(self) -> dict[str, bool]:
        """What llc works out from the body for the four keys that have no fixed default."""
        statements = [instr.statement for block in self._blocks for instr in block.instructions.items]
        opcodes = {statement.opcode for statement in statements}
        operands = (
            op for statement in statements for op in statement.operands if isinstance(op, RegisterOperand)
        )
        virtual = [operand for operand in operands if isinstance(operand.register, VirtualRegister)]
        defs = [operand for operand in virtual if operand.is_def]
        return {
            "noPhis": opcodes.isdisjoint(PHIS),
            "isSSA": len({op.register.name for op in defs if not op.subregister}) == len(defs),
            "noVRegs": not (virtual or self.registers or any(live.virtual_register for live in self.liveins)),
            "hasFakeUses": "FAKE_USE" in opcodes,
        }

    # Blocks and instructions

    @property
    def blocks(self) -> "BlockList":
        return self._blocks

    @blocks.setter
    def blocks(self, blocks: Iterable[MachineBasicBlock | str]) -> None:
        self._blocks[:] = blocks

    def block(self, number: int) -> MachineBasicBlock:
        """The block `bb.<number>`."""
        return _found(self._blocks.get(number), f"%bb.{number}")

    def new_block(self, name: str = "", *, after: MachineBasicBlock | None = None) -> MachineBasicBlock:
        """Add an empty block with an unused number, at the end unless `after` is given."""
        block = MachineBasicBlock(self._blocks.fresh_number(), name)
        self._blocks.insert(self._blocks.index(after) + 1 if after else len(self._blocks), block)
        return block

    def renumber_blocks(self, numbers: dict[int, int] | None = None) -> None:
        """Change blocks' numbers, from old to new, and all references. By default, count in layout order."""
        in_order = numbers is None
        rewriting.renumber_blocks(
            self, {b.number: n for n, b in enumerate(self._blocks)} if in_order else numbers or {}
        )

    def instructions(self) -> Iterator[MachineInstr]:
        """In layout order. The loop may edit: what it erases is not visited later."""
        for block in self._blocks:
            yield from (instr for instr in block.instructions if instr.function is self)

    def position(self, instr: MachineInstr) -> tuple[int, int]:
        """The index of the instruction's block, and its index within that."""
        block = instr.block
        if block is None:
            raise ValueError("this instruction is in no block")
        return self._blocks.index(block), block.instructions.index(instr)

    # What an operand names

    @overload
    def resolve(self, ref: BlockRef) -> MachineBasicBlock: ...
    @overload
    def resolve(self, ref: StackRef) -> StackObject: ...
    @overload
    def resolve(self, ref: FixedStackRef) -> FixedStackObject: ...
    @overload
    def resolve(self, ref: ConstantRef) -> Constant: ...
    @overload
    def resolve(self, ref: JumpTableRef) -> JumpTableEntry: ...
    def resolve(self, ref: Value) -> object:
        """The object that a reference names, in constant time. KeyError if there is none."""
        return _found(self.lookup(ref), str(ref))

    def lookup(self, ref: Value) -> MachineBasicBlock | Record | None:
        match ref:
            case BlockRef():
                return self._blocks.get(ref.number)
            case StackRef():
                return self.stack.get(ref.id)
            case FixedStackRef():
                return self.fixed_stack.get(ref.id)
            case ConstantRef():
                return self.constants.get(ref.id)
            case JumpTableRef():
                return self.jump_table.entries.get(ref.id)
        return None

    # Registers

    def register_info(self, register: RegisterLike) -> RegisterInfo:
        register = as_register(register)
        if not isinstance(register, VirtualRegister):
            return RegisterInfo(None, None, None)
        entry = self.registers.get(register.name)
        name = self.usage.classes.get(register.name) if entry is None else entry.class_or_bank
        target = self.target
        is_bank = False if name == "_" else target.is_bank(name) if target and name else None
        return RegisterInfo(name, self.usage.types.get(register.name), is_bank)

    def virtual_registers(self) -> list[VirtualRegister]:
        """Those that `registers` lists, then the rest in order of first mention."""
        operands = (op for block in self._blocks for i in block.instructions for op in i.statement.operands)
        mentioned = {op.register.text: op.register for op in operands if isinstance(op, RegisterOperand)}
        listed = {register.text: register for register in (VirtualRegister(e.id) for e in self.registers)}
        return [
            register for register in (listed | mentioned).values() if isinstance(register, VirtualRegister)
        ]

    def defs(self, register: RegisterLike, *, overlapping: bool = False) -> list[Mention]:
        """In layout order. With `overlapping`, a def of `$ax` counts for `$eax`; that needs the target."""
        return self.usage.mentions("def", self._aliases(register, overlapping))

    def uses(self, register: RegisterLike, *, overlapping: bool = False) -> list[Mention]:
        return self.usage.mentions("use", self._aliases(register, overlapping))

    def has_uses(self, register: RegisterLike) -> bool:
        return bool(self.usage.instructions("use", as_register(register)))

    def unique_def(self, register: RegisterLike) -> MachineInstr | None:
        """The one instruction that defines the register; None if none or several do."""
        instrs = self.usage.instructions("def", as_register(register))
        return next(iter(instrs)) if len(instrs) == 1 else None

    def _aliases(self, given: RegisterLike, overlapping: bool) -> list[Register]:
        register = as_register(given)
        if not overlapping or isinstance(register, VirtualRegister):
            return [register]
        if self.target is None or register.name not in self.target.registers:
            raise LookupError(f"what overlaps {register} is unknown without a target that has it")
        return [PhysicalRegister(name) for name in self.target.overlaps(register.name)]

    def new_register(
        self, class_or_bank: str = "_", type: LowLevelType | str | None = None
    ) -> VirtualRegister:
        """An unused virtual register. Its class and type are printed where it is first defined."""
        register = VirtualRegister(self.usage.fresh_number())
        self.usage.classes[register.name] = class_or_bank
        if type:
            self.usage.types[register.name] = text.coerce(type, Value, "type")
        return register

    def set_class(self, register: RegisterLike, class_or_bank: str) -> None:
        """Change a virtual register's class or bank wherever it is stated."""
        rewriting.restate_register(self, as_register(register), class_or_bank, None)

    def set_type(self, register: RegisterLike, type: LowLevelType | str) -> None:
        rewriting.restate_register(self, as_register(register), None, text.coerce(type, Value, "type"))

    def replace_uses(self, register: RegisterLike, replacement: Register | Operand | str | int) -> None:
        """Make every use read another register, or any other operand. Stale `killed` and `dead` flags go."""
        given = text.read("operand", replacement) if isinstance(replacement, str) else replacement
        rewriting.replace_uses(self, as_register(register), given)

    def rename_register(self, old: RegisterLike, new: RegisterLike) -> None:
        """Rename a register everywhere: in operands, live-ins and keys."""
        rewriting.rename_registers(self, {as_register(old): as_register(new)})

    def rename_registers(self, names: dict[Any, Any]) -> None:
        """Rename several at once, so that they may trade names."""
        rewriting.rename_registers(self, {as_register(old): as_register(new) for old, new in names.items()})

    def new_stack_object(self, size: int, **keys: Any) -> StackObject:
        """Add a stack object with an unused id."""
        number = len(self.stack)
        while self.stack.get(number):
            number += 1
        self.stack.append(StackObject(id=number, size=size, **keys))
        return self.stack[-1]


def as_register(given: RegisterLike) -> Register:
    register: Register = (
        given.register if isinstance(given, RegisterOperand) else text.coerce(given, Value, "register")
    )
    return register


def _found(found: T | None, name: str) -> T:
    if found is None:
        raise KeyError(f"the function has no {name}")
    return found


class BlockList(KeyedList[MachineBasicBlock, MachineFunction]):
    """A function's blocks in layout order. `get(number)` finds one by its number."""

    __slots__ = ("_next_number",)

    def __init__(self, parent: MachineFunction) -> None:
        super().__init__(parent)
        self._next_number = 0

    def coerce(self, item: object) -> MachineBasicBlock:
        block: MachineBasicBlock = text.coerce(item, MachineBasicBlock, "block")
        return block

    def key_of(self, item: MachineBasicBlock) -> int:
        return item.statement.number

    def fresh_number(self) -> int:
        self._next_number = self._next_number or max(map(self.key_of, self.items), default=-1) + 1
        while self.get(self._next_number):
            self._next_number += 1
        return self._next_number

    def attach(self, item: MachineBasicBlock) -> None:
        super().attach(item)
        self.parent.usage.add_successors(item)
        for instr in item.instructions.items:
            self.parent.usage.add(instr)

    def detach(self, item: MachineBasicBlock) -> None:
        super().detach(item)
        self.parent.usage.remove_successors(item)
        for instr in item.instructions.items:
            self.parent.usage.remove(instr)
