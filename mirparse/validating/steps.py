"""Turns an instruction into what it does to values: it moves them, or it computes new ones."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import count
from operator import attrgetter
from typing import NamedTuple

from mirparse.analysis.dataflow import PHYSICAL
from mirparse.analysis.effects import Access, Effects
from mirparse.analysis.slots import SpillSlots
from mirparse.core import MachineFunction, MachineInstr
from mirparse.memo import IdentityMemo, memoized
from mirparse.targets import Opcode, Target
from mirparse.targets.parts import union
from mirparse.validating.memory import MemoryUse, memory_use, slot_places
from mirparse.validating.places import Place, cells_of, layouts_of
from mirparse.values.base import Value
from mirparse.values.metadata import MetadataRef
from mirparse.values.operands import BlockRef, FixedStackRef, Immediate, MCSymbol, StackRef, SubregisterIndex
from mirparse.values.registers import MASKS, NO_REGISTER, PhysicalRegister, RegisterOperand
from mirparse.values.statements import INLINE_ASM, Instruction, is_implicit

UNDEFINED_PLACE = Place("undef", "<undefined>")
UNKNOWN_PLACE = Place("unknown", "<unknown>")

_COPIES = ("COPY", "COPY_TO_REGCLASS", "ARITH_FENCE")
_ASSEMBLING = ("REG_SEQUENCE", "INSERT_SUBREG", "SUBREG_TO_REG", "EXTRACT_SUBREG")
_UNDEFINING = ("IMPLICIT_DEF", "G_IMPLICIT_DEF", "INIT_UNDEF")
_NO_CODE = (
    "BUNDLE",
    "CFI_INSTRUCTION",
    "LIFETIME_START",
    "LIFETIME_END",
    "EH_LABEL",
    "PSEUDO_PROBE",
    "FAKE_USE",
)
_NO_PART_OF_THE_OPERATION = frozenset({RegisterOperand, BlockRef, MCSymbol, MetadataRef, *MASKS})
_OBSERVABLE = frozenset({"store", "call", "return", "branch", "side_effects"})


Use = tuple[int, RegisterOperand]  # with its position
Move = tuple[Place, Place]  # from and to


class Step(NamedTuple):
    """With no `operation` it is a move: each of `writes` gets what one of `reads` held, all at once."""

    operation: str | None
    reads: tuple[Place, ...]
    writes: tuple[Place, ...]
    input_names: tuple[str, ...] = ()  # '' for an explicit one, and else the register's
    result_names: tuple[Hashable, ...] = ()  # an explicit def's position, or else the register's name
    blurred: tuple[int, ...] = ()  # cells
    clobbers: int = 0
    may_clobber: int = 0
    is_commutable: bool = False
    is_observable: bool = False  # so that it is compared, whatever becomes of its results
    is_branch: bool = False
    is_call: bool = False
    is_return: bool = False
    is_folded: bool = False  # it reads or writes a spill slot as an operand
    memory: MemoryUse | None = None


class Translator:
    """For one function."""

    def __init__(self, function: MachineFunction, target: Target, slots: SpillSlots) -> None:
        self._target, self._slots, self._effects = target, slots, Effects(function)
        self._layouts = layouts_of(target)
        self.constant = self._layouts.constant & ~_allocated_toc(function, target)
        self._shared = _shared_steps(target, self.constant)

    def step(self, instr: MachineInstr) -> Step | None:
        """None for an instruction that does nothing to any value."""
        step, depends_on_function = self._shared.of(instr.content, self, instr)
        return self.translate(instr) if depends_on_function else step

    def translate(self, instr: MachineInstr) -> Step | None:
        content, effect = instr.content, self._effects.of(instr)
        if instr.is_debug or content.opcode in (*_NO_CODE, *self._target.conventions.harmless):
            return None
        opcode, constant = instr.description, self.constant
        defs = [each for each in effect.defs if not (each.key == PHYSICAL and each.parts & constant)]
        if opcode and "branch" in opcode.properties:
            spared = self._target.conventions.spared_by_branches
            defs = [each for each in defs if each.operand.register.name not in spared]
        defs, blurred = self._without_wider_defs(defs, effect.uses, opcode)
        uses, (loaded, stored) = list(self._uses(content, opcode)), slot_places(self._slots, instr)
        if loaded or stored:
            uses = self._without_address(uses, opcode, is_store=bool(stored))
        moves = self._moves(instr, opcode) or self._spill_or_reload(instr, uses, defs, loaded, stored)
        if not moves and content.opcode != "KILL":  # which is no code, for physical registers
            return self._computation(instr, uses, defs, loaded, stored)._replace(
                blurred=blurred, clobbers=effect.clobbers, may_clobber=effect.may_clobber
            )
        moves = [(source, place) for source, place in moves if not self._is_constant(place)]
        moves += ((UNKNOWN_PLACE, self.place(each.operand)) for each in defs if each.operand.is_implicit)
        return Step(None, tuple(each for each, _ in moves), tuple(each for _, each in moves), blurred=blurred)

    def _computation(
        self,
        instr: MachineInstr,
        uses: list[Use],
        defs: list[Access],
        loaded: list[Place],
        stored: list[Place],
    ) -> Step:
        content, opcode = instr.content, instr.description
        properties = opcode.properties if opcode else frozenset(["side_effects"] * (not defs))
        explicit = [self.read(each) for _, each in uses if not each.is_implicit] + loaded
        implicit = [each for _, each in uses if each.is_implicit]
        writes = [self.place(each.operand) for each in defs]
        for number, place in enumerate(writes):  # two `undef` defs of one register forget only the rest
            if place.forgets_rest and any(each.key == place.key for each in writes[:number]):
                writes[number] = place._replace(forgets_rest=False)
        memory, ignorable = memory_use(content, self._slots), self._target.conventions.ignorable_uses
        has_effects = not _OBSERVABLE.isdisjoint(properties) or content.opcode in INLINE_ASM
        sets_mode = any(each.operand.register.name in ignorable and not each.operand.is_dead for each in defs)
        is_spill = bool(stored) and len(stored) == sum(each.is_store for each in content.memory_operands)
        return Step(
            _operation(content, bool(loaded or stored), "commutable" in properties),
            (*explicit, *map(self.read, implicit)),
            (*writes, *stored),
            ("",) * len(explicit)
            + tuple(each.register.text * (not each.subregister) or "part" for each in implicit),
            (*_result_names(defs, opcode), *(f"slot {number}" for number in range(len(stored)))),
            is_commutable=not opcode or not properties.isdisjoint(("commutable", "branch")),
            is_observable=not is_spill
            and (has_effects or sets_mode or bool(memory and memory.is_observable)),
            is_branch="branch" in properties,
            is_call="call" in properties,
            is_return="return" in properties,
            is_folded=bool(loaded or stored),
            memory=memory,
        )

    # Operands

    def place(self, operand: RegisterOperand, index: str | None = None) -> Place:
        """With `index`, that subregister of it."""
        register, own = operand.register, operand.subregister
        if isinstance(register, PhysicalRegister):
            place = self._layouts.physical[register.name]
            return place._replace(is_opaque=True) if index else place
        if not (index := index or own):
            return Place(register.text, register.name)
        found = self._layouts.lanes[self._effects.registers[register.name].class_or_bank, index]
        if not found or (own and index != own):
            return Place(register.text, register.name, is_opaque=True)
        return Place(f"{register.text}.{index}", register.name, (), (), *found, forgets_rest=operand.is_undef)

    def read(self, operand: Value, index: str | None = None) -> Place:
        if not isinstance(operand, RegisterOperand) or operand.register == NO_REGISTER:
            return UNKNOWN_PLACE
        return UNDEFINED_PLACE if operand.is_undef else self.place(operand, index)

    def _is_constant(self, place: Place) -> bool:
        return bool(place.cells) and bool(self.constant >> ~place.cells[0] & 1)

    def _parts(self, operand: RegisterOperand) -> int:
        register = operand.register
        return self._target.parts.of_register[register.name] if isinstance(register, PhysicalRegister) else 0

    def _class_sizes(self, operand: RegisterOperand) -> tuple[int, ...]:
        name = None if operand.subregister else self._effects.registers[operand.register.name].class_or_bank
        its_class = name and self._target.register_file.register_class(name)
        return its_class.sizes if its_class else (0,)

    def _uses(self, content: Instruction, opcode: Opcode | None) -> Iterator[Use]:
        """Without the implicit ones that only keep liveness right, or that LLVM lets code move across."""
        registers = [(n, each) for n, each in enumerate(content.operands) if type(each) is RegisterOperand]
        explicit = [each for _, each in registers if not each.is_implicit]
        for position, operand in registers:
            if operand.is_def or operand.register == NO_REGISTER:
                continue
            if operand.is_implicit:
                name, parts = operand.register.name, self._parts(operand)
                is_passing = name in self._target.conventions.ignorable_uses or parts & self.constant
                is_stated = opcode and (
                    name in opcode.implicit_uses or not opcode.properties.isdisjoint(("call", "return"))
                )
                repeats = any(
                    parts & self._parts(each) or operand.register == each.register for each in explicit
                )
                if is_passing or (repeats and not is_stated):
                    continue
            yield position, operand

    def _without_address(self, uses: list[Use], opcode: Opcode | None, is_store: bool) -> list[Use]:
        """The uses of an instruction that reaches a slot, without those that only say where the slot is."""
        if opcode and any(each.role == "address" for each in opcode.operands):
            return [(position, each) for position, each in uses if opcode.operand(position).role != "address"]
        tied = dict(opcode.ties) if opcode else {}
        return [
            (position, each)
            for position, each in uses
            if position in tied
            or each.is_implicit
            or not (parts := self._parts(each))
            or (is_store and not parts & self._layouts.bases)
        ]

    def _without_wider_defs(
        self, defs: list[Access], uses: Sequence[Access], opcode: Opcode | None
    ) -> tuple[list[Access], tuple[int, ...]]:
        """An implicit def around another only keeps liveness right. Gives the rest, and the blurred cells."""
        kept, blurred = list[Access](), 0
        stated = opcode.implicit_defs if opcode else ()
        for access in sorted(
            defs,
            key=lambda each: (
                each.operand.is_implicit,
                each.operand.register.name not in stated,
                -each.parts.bit_count(),
            ),
        ):
            if access.operand.register.name in stated and opcode and "call" in opcode.properties:
                blurred |= access.parts  # the return address, which an epilogue brings back
                continue
            overlapping = [each for each in kept if each.key == access.key and each.parts & access.parts]
            if not (
                access.operand.is_implicit
                and (overlapping or any(each.key == access.key != PHYSICAL for each in kept))
            ):
                kept.append(access)
            elif access.key == PHYSICAL and not any(
                each.operand.register == access.operand.register for each in uses
            ):
                blurred |= access.parts
        return sorted(kept, key=attrgetter("position")), tuple(
            cells_of(blurred & ~union(each.parts for each in kept if each.key == PHYSICAL))
        )

    # Moves

    def _moves(self, instr: MachineInstr, opcode: Opcode | None) -> list[Move]:
        name, operands = instr.opcode, instr.content.operands
        if not (operands and isinstance(defined := operands[0], RegisterOperand) and defined.is_def):
            return []
        if name in _UNDEFINING:
            return [(UNDEFINED_PLACE, self.place(defined))]
        if name in _ASSEMBLING:
            return self._assembled(
                name, defined, [each for each in instr.symbolic_operands()[1:] if not is_implicit(each)]
            )
        if operands[1:] and (name in _COPIES or (name == "KILL" and not self._parts(defined))):
            given, place = self.read(operands[1]), self.place(defined)
            return [(UNKNOWN_PLACE if self._layouts.have_unlike_lanes(given, place) else given, place)]
        source = _copied_by(self._target, instr.content, opcode)
        return [(self.read(source), self.place(defined))] if source else []

    def _assembled(self, name: str, defined: RegisterOperand, rest: list[Value]) -> list[Move]:
        whole, indices = (
            self.place(defined),
            [each.name for each in rest if isinstance(each, SubregisterIndex)],
        )
        parts = rest[-2 * len(indices) :: 2]
        if not indices or (name == "REG_SEQUENCE" and len(rest) != 2 * len(indices)):
            return [(UNKNOWN_PLACE, whole)]
        if name == "EXTRACT_SUBREG":
            return [(self.read(rest[0], indices[0]), whole)]
        if whole.cells:  # SUBREG_TO_REG, after allocation
            width = len((low := self.read(parts[0])).cells or whole.cells)
            return [
                (low, whole._replace(cells=whole.cells[:width], blurred=whole.cells[width:] + whole.blurred))
            ]
        base = self.read(rest[0]) if name == "INSERT_SUBREG" else UNDEFINED_PLACE
        pieces = (self.place(defined, index)._replace(forgets_rest=False) for index in indices)
        return [(base, whole), *zip(map(self.read, parts), pieces, strict=False)]

    def _spill_or_reload(
        self,
        instr: MachineInstr,
        uses: list[Use],
        defs: list[Access],
        loaded: list[Place],
        stored: list[Place],
    ) -> list[Move]:
        """An access with one register is taken for a plain one. Only the target knows that for certain."""
        accesses = instr.content.memory_operands
        read = [each for _, each in uses if not each.is_implicit]
        written = [each.operand for each in defs if not each.operand.is_implicit]
        if not len(accesses) == len(loaded + stored) == len(read + written) == 1:
            return []
        [operand], size = read + written, accesses[0].byte_size or 0
        sizes = self._target.register_file.sizes(operand.register.text) if self._parts(operand) else ()
        if sizes and max(sizes) < 8 * size:  # it is one of several that share the memory operand
            return []
        if bool(stored) != bool(read) or (loaded and 0 < 8 * size < min(sizes or self._class_sizes(operand))):
            return []  # a load that extends is no plain one
        return [(self.read(operand), stored[0]) if stored else (loaded[0], self.place(operand))]


def _allocated_toc(function: MachineFunction, target: Target) -> int:
    """The parts of the TOC pointer, where the function needs none and so the allocator has used it."""
    names = target.conventions.toc_pointer
    operands = (each for instr in function.instructions() for each in instr.defs)
    is_allocated = names and any(
        each.register.name in names and "renamable" in each.flags for each in operands
    )
    return target.parts.of_registers[frozenset(names)] if is_allocated else 0


def _translated(
    content: Instruction, translator: Translator, instr: MachineInstr
) -> tuple[Step | None, bool]:
    """The step, or True if it hangs on a class or on the frame, and so differs between functions."""
    names_lanes = any(type(each) is RegisterOperand and each.subregister for each in content.operands)
    names_slot = any(
        type(each) in (StackRef, FixedStackRef)
        for each in (*content.operands, *(each.pointer for each in content.memory_operands))
    )
    if names_lanes or names_slot or content.opcode in _ASSEMBLING or content.opcode in INLINE_ASM:
        return None, True
    return translator.translate(instr), False


@memoized(8)
def _shared_steps(target: Target, constant: int) -> IdentityMemo[Instruction, tuple[Step | None, bool]]:
    return IdentityMemo(_translated)


def _result_names(defs: list[Access], opcode: Opcode | None) -> Iterator[Hashable]:
    """An explicit def goes by its position, and an implicit one by its register if that is fixed."""
    others = count(-1, -1)
    for position, operand, _, _ in defs:
        is_fixed = not opcode or "call" in opcode.properties or operand.register.name in opcode.implicit_defs
        yield position if not operand.is_implicit else operand.register.text if is_fixed else next(others)


def _operation(content: Instruction, has_slot: bool, is_commutable: bool) -> str:
    """The opcode, with the operands that are no values. A slot's offset changes as the frame is laid out."""
    if content.opcode in INLINE_ASM:  # its numbers name classes, which passes narrow
        return f"{content.opcode} {content.operands[0]}"
    left_out = _NO_PART_OF_THE_OPERATION | ({StackRef, FixedStackRef, Immediate} if has_slot else set())
    texts = (
        str(each.value) if type(each) is Immediate else each.text
        for each in content.operands
        if type(each) not in left_out
    )
    return " ".join([content.opcode, *(sorted(texts) if is_commutable else texts)])


def _copied_by(target: Target, content: Instruction, opcode: Opcode | None) -> RegisterOperand | None:
    """The source, if the instruction is the target's own form of a copy."""
    form = target.conventions.copies.get(content.opcode)
    if form is None and opcode and "move_register" in opcode.properties and opcode.operand_count == 2:
        form = "{0}"
    operands = [each for each in content.operands[1:] if not is_implicit(each)]
    source = next(
        (
            each
            for each in reversed(operands)
            if isinstance(each, RegisterOperand) and each.register != NO_REGISTER
        ),
        None,
    )
    spelled = ", ".join(str(getattr(each, "register", getattr(each, "value", each))) for each in operands)
    return source if form and source and spelled == form.format(source.register) else None
