"""Runs a script's edits, and makes the directives follow."""

from collections.abc import Callable, Iterator

from mirparse.core import Directive, MachineInstr, Module
from mirparse.diagnostics import Diagnostic
from mirparse.directives.editing import EditedTest, Uncertain
from mirparse.patterns.in_directives import Definitions, restate
from mirparse.patterns.matching import parts_of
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
        test = EditedTest(module)
        edit(module)
        test.doubt_changed_lines(of_instructions=True)
        test.doubt_assumptions()
        warnings += test.finish()
    if edit_instruction:
        warnings += _edit_instructions(module, edit_instruction)
    return sorted(dict.fromkeys(warnings), key=lambda each: each.line)


def _edit_instructions(module: Module, edit: EditInstruction) -> list[Diagnostic]:
    test, opcodes = EditedTest(module), set[str]()
    for function in module.functions:
        known = set(function.instructions())
        for instr in function.instructions():
            old, block = instr.content, instr.block
            count = len(block.instructions) if block else 0
            edit(instr)
            opcodes.update([old.opcode] * (instr.content != old or instr.function is None))
            if block and instr.block is block and len(block.instructions) > count:
                test.owners |= dict.fromkeys(_new_neighbours(instr, known), instr)
    unjudged, definitions = [], Definitions(module, test.directives)
    for position, directive in enumerate(test.directives):
        if not directive.comment.text or (test.has_changed and test.is_tied(directive)):
            continue
        shown, pattern = directive.instruction, directive.pattern
        opcode, is_whole = shown and shown.opcode, test.counts.are_shown_by(directive)
        with test.tentatively(directive):
            if shown:
                old = shown.content
                _edit_directive(directive, shown, is_whole, edit)
                if directive.comment.text and shown.content != old:
                    restate(shown, [old], definitions.around(position))
        if opcode and directive.pattern != pattern:
            opcodes.add(opcode)
        elif not is_whole:
            unjudged.append(directive)
    for opcode in sorted(opcodes):
        test.doubt_mentions(unjudged, opcode, "which the script edits")
        test.doubt_what_is_not_read(opcode)
    test.doubt_changed_lines(of_instructions=False)
    test.doubt_assumptions()
    return test.finish()


def _new_neighbours(instr: MachineInstr, known: set[MachineInstr]) -> Iterator[MachineInstr]:
    """Those that are not yet `known`, which they then are."""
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
    if directive.comment.text and not is_whole and new.operands != old.operands:
        is_shifted = len(parts_of(new).explicit) != len(parts_of(old).explicit)
        if is_shifted or any(map(hides_operands, old.operands)):
            raise Uncertain(f"it may not show all the operands of {old.opcode}")
