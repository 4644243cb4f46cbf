"""Runs a script's edits, and makes the directives follow."""

from collections.abc import Callable, Iterator

from mirparse.core import Directive, MachineInstr, Module
from mirparse.diagnostics import Diagnostic
from mirparse.directives.editing import EditedTest, Uncertain
from mirparse.patterns.in_directives import Definitions
from mirparse.patterns.restating import restate
from mirparse.values.holes import hides_operands

EditInstruction = Callable[[MachineInstr], object]


def apply(
    module: Module,
    edit: Callable[[Module], object] | None = None,
    edit_instruction: EditInstruction | None = None,
) -> list[Diagnostic]:
    """Call `edit(module)`, and then `edit_instruction` on each instruction in bodies and in directives.

    Gives a warning for each directive that may now be stale.
    """
    warnings = []
    if edit:
        with EditedTest(module) as test:
            edit(module)
        test.doubt_changed_lines(of_instructions=True)
        test.doubt_unknown_opcodes()
        warnings += test.finish()
    if edit_instruction:
        warnings += _edit_instructions(module, edit_instruction)
    return sorted(dict.fromkeys(warnings), key=lambda each: each.line)


def _edit_instructions(module: Module, edit: EditInstruction) -> list[Diagnostic]:
    with EditedTest(module) as test:
        opcodes = _edit_bodies(test, edit)
    in_directives, unjudged = _edit_untied(test, edit)
    for opcode in sorted(opcodes | in_directives):
        test.doubt_mentions(unjudged, opcode, "which the script edits")
        test.doubt_what_is_not_read(opcode)
    test.doubt_changed_lines(of_instructions=False)
    test.doubt_unknown_opcodes()
    return test.finish()


def _edit_bodies(test: EditedTest, edit: EditInstruction) -> set[str]:
    """Gives the opcodes of the instructions that changed."""
    opcodes = set()
    for function in test.module.functions:
        known = set(function.instructions())
        for instr in function.instructions():
            old, block = instr.content, instr.block
            count = len(block.instructions) if block else 0
            edit(instr)
            if instr.content != old or instr.function is None:
                opcodes.add(old.opcode)
            if block and instr.block is block and len(block.instructions) > count:
                test.owners |= dict.fromkeys(_new_neighbours(instr, known), instr)
    return opcodes


def _edit_untied(test: EditedTest, edit: EditInstruction) -> tuple[set[str], list[Directive]]:
    """Gives the opcodes of the directives that changed, and the others that may hide what the script asks."""
    opcodes, unjudged = set(), []
    definitions = Definitions(test.module, test.directives)
    for position, directive in enumerate(test.directives):
        if directive.is_erased or (test.has_changed and test.is_tied(directive)):
            continue
        if not (instr := directive.instruction):
            unjudged.append(directive)
            continue
        old, pattern, is_whole = instr.content, directive.pattern, test.counts.are_shown_by(directive)
        with test.tentatively(directive):
            _edit_directive(directive, instr, is_whole, edit)
            if not directive.is_erased and instr.content != old:
                restate(instr, [old], definitions.around(position))
        if directive.pattern != pattern:
            opcodes.add(old.opcode)
        elif not is_whole:
            unjudged.append(directive)
    return opcodes, unjudged


def _new_neighbours(instr: MachineInstr, known: set[MachineInstr]) -> Iterator[MachineInstr]:
    """The neighbours that are not yet `known`. They are added to it."""
    assert instr.block
    instrs = instr.block.instructions
    for step in (-1, 1):
        index = instrs.index(instr) + step
        while 0 <= index < len(instrs) and instrs[index] not in known:
            known.add(instrs[index])
            yield instrs[index]
            index += step


def _edit_directive(directive: Directive, instr: MachineInstr, is_whole: bool, edit: EditInstruction) -> None:
    old = instr.content
    try:
        edit(instr)
    except Exception as error:  # a script is written for bodies, and a directive has holes and no block
        raise Uncertain(f"the script raised {type(error).__name__} on it: {error}") from None
    new = instr.content
    if not directive.is_erased and not is_whole and new.operands != old.operands:
        is_shifted = len(new.operand_groups().explicit) != len(old.operand_groups().explicit)
        if is_shifted or any(map(hides_operands, old.operands)):
            raise Uncertain(f"it may not show all the operands of {old.opcode}")
