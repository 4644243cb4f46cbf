"""Reductions that take instructions away."""

from collections.abc import Iterator

from mirparse.analysis.liveness import liveness
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.reducing.undefined import implicit_def, reads_mended
from mirparse.values.operands import BlockRef
from mirparse.values.registers import (
    NO_REGISTER,
    PhysicalRegister,
    Register,
    RegisterOperand,
    VirtualRegister,
)
from mirparse.values.statements import PHIS

Substitution = tuple[MachineInstr, VirtualRegister]  # an instruction, and what is to be read for its result


def is_flow(instr: MachineInstr) -> bool:
    """Whether it takes part in where its block goes."""
    names_block = instr.opcode not in PHIS and any(isinstance(each, BlockRef) for each in instr.operands)
    return names_block if instr.is_terminator is None else instr.is_terminator


def debug_instructions(function: MachineFunction) -> Iterator[MachineInstr]:
    return (instr for instr in function.instructions() if instr.is_debug)


def removable(function: MachineFunction) -> Iterator[MachineInstr]:
    """Branches are left to the reductions of the control flow."""
    for block in function.blocks:
        is_exit = not block.out_edges()
        yield from (instr for instr in block.instructions if is_exit or not is_flow(instr))


def erase(function: MachineFunction, chosen: list[MachineInstr]) -> None:
    """What read their results reads an earlier value, or is `undef`."""
    with reads_mended(function, prefers_undef=True):
        erase_all(with_partners(function, chosen))


def replace_by_implicit_defs(function: MachineFunction, chosen: list[MachineInstr]) -> None:
    """Each result that is still read keeps its live range."""
    going = with_partners(function, chosen)
    with reads_mended(function):
        placed = [
            _place_for_defs(instr).insert_before(implicit_def(function, operand))
            for instr, operand in _results(function, going)
        ]
        _erase_unread(function, placed, going)


def _results(
    function: MachineFunction, going: list[MachineInstr]
) -> list[tuple[MachineInstr, RegisterOperand]]:
    """The defs that something else may read."""
    gone = set(going)
    read = {each.register for instr in function.instructions() if instr not in gone for each in instr.uses}
    reserved = _never_undefined(function)
    return [
        (instr, each)
        for instr in going
        for each in instr.defs
        if not each.is_dead and each.register.name not in reserved
        if each.register in read or isinstance(each.register, PhysicalRegister)
    ]


def _place_for_defs(instr: MachineInstr) -> MachineInstr:
    """Before this, a new instruction stands among no PHIs and in no bundle."""
    assert instr.block
    if instr.opcode not in PHIS:
        return instr.bundle()[0]
    return next((each for each in instr.block.instructions if each.opcode not in PHIS), instr)


def _erase_unread(function: MachineFunction, placed: list[MachineInstr], going: list[MachineInstr]) -> None:
    erase_all(going)
    live, target = liveness(function), function.target

    def is_read(instr: MachineInstr) -> bool:
        register, after = instr.defs[0].register, live.live_after(instr)
        if isinstance(register, PhysicalRegister) and target:
            return any(
                PhysicalRegister(name) in after for name in target.register_file.subregisters(register.name)
            )
        return register in after

    for instr in [each for each in reversed(placed) if not is_read(each)]:
        instr.erase()


def erase_all(going: list[MachineInstr]) -> None:
    for instr in going:
        if instr.block and instr.is_barrier is not False:
            state_successors(instr.block)
        if instr.bundled and instr.memory_operands and (head := instr.bundle()[0]).opcode == "BUNDLE":
            head.memory_operands = []  # it repeats those of its members
    for instr in going:
        instr.erase()


def state_successors(block: MachineBasicBlock) -> None:
    """So that they do not change with its instructions or its place."""
    if block.successors is None:
        block.successors = [edge.target for edge in block.out_edges() if edge.certain]


def with_partners(function: MachineFunction, chosen: list[MachineInstr]) -> list[MachineInstr]:
    """A bundle's members go with its head, and the two ends of a call frame go together."""
    going = {member for instr in chosen for member in ([instr] if instr.bundled else instr.bundle())}
    for setup, destroy, blocks in _call_frames(function):
        if setup in going or destroy in going:
            going |= {setup, destroy}
            for block in blocks:
                block.call_frame_size = None
    return [instr for instr in function.instructions() if instr in going]


def _call_frames(
    function: MachineFunction,
) -> Iterator[tuple[MachineInstr, MachineInstr, list[MachineBasicBlock]]]:
    """The two ends of each, and the blocks that start within it."""
    setup, within = None, list[MachineBasicBlock]()
    for block in function.blocks:
        within.append(block)
        for instr in block.instructions:
            properties = description.properties if (description := instr.description) else frozenset()
            if "frame_setup" in properties:
                setup, within = instr, []
            elif "frame_destroy" in properties and setup:
                yield setup, instr, within
                setup = None


def bypasses(function: MachineFunction) -> Iterator[Substitution]:
    """An instruction's input can stand for its result, which takes a link out of a chain."""
    for instr, result in _single_results(function):
        inputs = [each.register for each in instr.uses if isinstance(each.register, VirtualRegister)]
        kind = function.register_info(result)
        alike = [each for each in inputs if each != result and function.register_info(each) == kind]
        yield from ((instr, each) for each in alike[:1])


def repeats(function: MachineFunction) -> Iterator[Substitution]:
    """The first result of a class or type can stand for the later ones."""
    first: dict[object, VirtualRegister] = {}
    for instr, result in _single_results(function):
        if (earlier := first.setdefault(function.register_info(result), result)) != result:
            yield instr, earlier


def _single_results(function: MachineFunction) -> Iterator[tuple[MachineInstr, VirtualRegister]]:
    for instr in removable(function):
        results = [each.register for each in instr.defs if isinstance(each.register, VirtualRegister)]
        if len(results) == 1 and function.unique_def(results[0]) and function.has_uses(results[0]):
            yield instr, results[0]


def substitute(function: MachineFunction, chosen: list[Substitution]) -> None:
    with reads_mended(function):
        for instr, register in reversed(chosen):
            result = next(each for each in instr.defs if isinstance(each.register, VirtualRegister))
            function.replace_uses(result, register)
        erase_all(with_partners(function, [instr for instr, _ in chosen]))


def readers(function: MachineFunction) -> Iterator[MachineInstr]:
    """The instructions that may be needed only as they keep a value alive."""
    for instr in removable(function):
        if _inputs(instr) and instr.block and instr is not instr.block.instructions[-1]:
            yield instr


def pass_on_reads(function: MachineFunction, chosen: list[MachineInstr]) -> None:
    """What they read becomes an implicit operand of the next instruction that stays, often a return."""
    going = with_partners(function, chosen)
    gone = set(going)
    with reads_mended(function):
        for block in function.blocks:
            passed: dict[Register, None] = {}
            made: set[Register] = set()
            for instr in block.instructions:
                if instr in gone:
                    passed |= dict.fromkeys(each for each in _inputs(instr) if each not in made)
                    made |= {each.register for each in instr.defs}
                elif passed and _takes_implicit_operands(instr):
                    own = set(_inputs(instr))
                    new = [each for each in passed if each not in own]
                    instr.operands.extend(RegisterOperand(each, is_implicit=True) for each in new)
                    passed.clear()
        erase_all(going)


def _inputs(instr: MachineInstr) -> list[Register]:
    if instr.is_debug or instr.opcode in PHIS:
        return []
    ignored = _never_undefined(instr.function)
    return [each.register for each in instr.uses if not each.is_undef and each.register.name not in ignored]


def _takes_implicit_operands(instr: MachineInstr) -> bool:
    return not (instr.is_debug or instr.opcode.startswith("G_") or instr.opcode in ("PHI", "IMPLICIT_DEF"))


def _never_undefined(function: MachineFunction | None) -> frozenset[str]:
    target = function and function.target
    return (target.register_file.always_reserved if target else frozenset()) | {NO_REGISTER.name}


def physical_defs_at_entry(function: MachineFunction) -> Iterator[MachineInstr]:
    for block in function.blocks[:1]:
        for instr in block.instructions:
            if instr.opcode == "IMPLICIT_DEF" and any(
                isinstance(each.register, PhysicalRegister) for each in instr.defs
            ):
                yield instr


def replace_by_liveins(function: MachineFunction, chosen: list[MachineInstr]) -> None:
    liveins = function.blocks[0].liveins
    with reads_mended(function):
        for instr in chosen:
            register = instr.defs[0].register
            if isinstance(register, PhysicalRegister) and all(each.register != register for each in liveins):
                liveins.append(register)
            instr.erase()


def bundles(function: MachineFunction) -> Iterator[MachineInstr]:
    return (instr for instr in function.instructions() if not instr.bundled and instr.bundle()[1:])


def unbundle(function: MachineFunction, heads: list[MachineInstr]) -> None:
    with reads_mended(function):
        for head in heads:
            for member in reversed(head.bundle()):
                member.bundled = False
                member.rewrite(
                    lambda each: (
                        each.replace(flags=each.flags - {"internal"})
                        if isinstance(each, RegisterOperand)
                        else each
                    )
                )
            if head.opcode == "BUNDLE":
                head.erase()
