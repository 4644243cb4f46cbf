"""--rewrite."""

from collections.abc import Callable, Iterator
from functools import partial

from mirparse.core import Directive, MachineFunction, MachineInstr, Module
from mirparse.diagnostics import Diagnostic
from mirparse.directives.editing import EditedTest, Uncertain
from mirparse.directives.mentions import glob_regex, may_mention, mention
from mirparse.patterns.bindings import Bindings, identity
from mirparse.patterns.finding import with_opcode
from mirparse.patterns.in_directives import Definitions, may_match, restate
from mirparse.patterns.matching import REST, Surroundings, hole_name, match, parts_of
from mirparse.patterns.reading import Rule, read_rule, require_names
from mirparse.patterns.replacing import NoResult, Replacer, kept_alive, main_index, takes_added_operands
from mirparse.values.base import amended
from mirparse.values.holes import RegisterHole
from mirparse.values.registers import NO_REGISTER, PhysicalRegister, Register, RegisterOperand
from mirparse.values.statements import Instruction


def rewrite(module: Module, *rules: str) -> list[Diagnostic]:
    """Apply the first matching `OLD => NEW` to each instruction, in bodies and in directives.

    Gives a warning for each directive that may now be stale, and each match that was not safe to rewrite.
    """
    parsed = list(map(read_rule, rules))
    for rule in parsed:
        require_names(module, rule.old, *rule.new)
    # Printing is the dearer test, and only an edit could make it say otherwise.
    if not (_may_concern(parsed, module.original_text or "") or _may_concern(parsed, str(module))):
        return []
    test = EditedTest(module)
    warnings = [each for function in module.functions for each in _rewrite_body(test, function, parsed)]
    _rewrite_directives(test, parsed)
    for rule in parsed:
        test.doubt_what_is_not_read(rule.old.opcode)
        if rule.new:
            test.doubt_cut_opcode(rule.old.opcode, rule.new[main_index(rule, rule.old.opcode)].opcode)
    test.doubt_changed_lines(of_instructions=False)
    test.doubt_assumptions()
    return sorted(warnings + test.finish(), key=lambda each: each.line)


def _may_concern(rules: list[Rule], text: str) -> bool:
    return any(may_mention(text, rule.old.opcode) for rule in rules)


def _matched(rule: Rule, content: Instruction, around: Surroundings) -> Bindings | None:
    bindings = match(rule.old, content, around)
    return bindings if bindings and takes_added_operands(rule, content, bindings, around) else None


def _rewrite_body(test: EditedTest, function: MachineFunction, rules: list[Rule]) -> Iterator[Diagnostic]:
    around = Surroundings.in_body(function)
    matched = []  # all are matched before any is changed, so that no rule sees the work of another
    for instr in with_opcode(function, *(rule.old.opcode for rule in rules)):
        for rule in rules:
            if not (bindings := _matched(rule, instr.content, around)):
                continue
            if lost := next((each for each in _borrowed(rule, bindings) if not _reaches(*each, instr)), None):
                message = (
                    f"not rewritten, as {lost[0]} may have changed since the {lost[1].opcode} that reads it"
                )
                yield Diagnostic("not-rewritten", message, instr.span(), "warning")
            else:
                matched.append((instr, rule, bindings))
            break
    for instr, rule, bindings in matched:
        try:
            made = _replace(instr, rule, bindings, around, lambda _: function.new_register())
        except NoResult as error:
            yield Diagnostic("not-rewritten", f"not rewritten, as {error}", instr.span(), "warning")
            continue
        test.owners |= dict.fromkeys(made, instr)
        for register, _ in _borrowed(
            rule, bindings
        ):  # it is now read later than where it may have been killed
            for use in function.uses(register):
                use.instr.rewrite(partial(kept_alive, {register}))


def _borrowed(rule: Rule, bindings: Bindings) -> Iterator[tuple[Register, MachineInstr]]:
    """Each register that the replacement takes from a nested pattern, and the instruction that read it."""
    if not bindings.definitions:
        return
    names = {hole_name(each) for new in rule.new for each in new.operands}
    runs = [each for run in bindings.runs for each in run] * any(REST in new.operands for new in rule.new)
    taken = [*runs, *(held for name, held in bindings.holes.items() if name in names)]
    literal = [each for new in rule.new for each in new.operands]
    registers = {identity(each.register) for each in taken + literal if isinstance(each, RegisterOperand)}
    for definition in bindings.definitions:
        for use in definition.uses:
            if identity(use.register) in registers and use.register != NO_REGISTER and not use.is_undef:
                yield use.register, definition


def _reaches(register: Register, source: MachineInstr, user: MachineInstr) -> bool:
    """Whether it is certain that the register holds at `user` what it held at `source`."""
    function = user.function
    assert function
    if not isinstance(register, PhysicalRegister) and len(function.defs(register)) <= 1:
        return True
    try:
        defs = function.defs(register, overlapping=True)
    except LookupError:
        return False
    start, end = function.position(source), function.position(user)
    is_straight = start[0] == end[0] and start < end
    return not defs or (
        is_straight and not any(start <= function.position(each.instr) < end for each in defs)
    )


def _replace(
    instr: MachineInstr,
    rule: Rule,
    bindings: Bindings,
    around: Surroundings,
    new_register: Callable[[str], Register],
) -> list[MachineInstr]:
    """Gives the instructions that stand in its place."""
    if not rule.new:
        instr.erase()
        return []
    for new in rule.new:
        for name in filter(None, map(hole_name, new.operands)):
            if name not in bindings.holes:
                fresh = RegisterOperand(new_register(new.opcode))
                bindings = bindings._replace(holes={**bindings.holes, name: fresh})
    made, main = (
        Replacer(rule, bindings, instr.content, around).instructions(),
        main_index(rule, instr.opcode),
    )
    old_operands = instr.content.operands
    for operand in (operand for content in made for operand in content.operands) if around.function else ():
        if around.function and isinstance(operand, RegisterOperand) and operand not in old_operands:
            _restate_everywhere(around.function, operand)
    if made[main].operands != old_operands:
        instr.operands = made[main].operands  # ties follow this way
    instr.content = amended(made[main], operands=instr.content.operands)
    above = [instr.insert_before(_instr(content)) for content in made[:main]]
    below = [instr.insert_after(_instr(content)) for content in reversed(made[main + 1 :])]
    return [*above, instr, *reversed(below)]


def _instr(content: Instruction) -> MachineInstr:
    instr = MachineInstr(content.opcode)
    instr.content = content
    return instr


def _restate_everywhere(function: MachineFunction, operand: RegisterOperand) -> None:
    """A class or a type that a replacement gives holds for the register wherever it is stated."""
    stated, type, _ = function.register_info(operand)
    if operand.class_or_bank and stated and operand.class_or_bank != stated:
        function.set_class(operand, operand.class_or_bank)
    if operand.type and type and operand.type != type:
        function.set_type(operand, operand.type)


def _rewrite_directives(test: EditedTest, rules: list[Rule]) -> None:
    """Those that are tied to nothing, and so describe what a pass makes."""
    matched: list[tuple[Directive, Rule, Bindings, Surroundings]] = []
    definitions = Definitions(test.module, test.directives)
    for position, directive in enumerate(test.directives):
        concerned = [(rule, word) for rule in rules if (word := mention(directive.pattern, rule.old.opcode))]
        if not concerned or test.is_tied(directive):
            continue
        around, instr = definitions.around(position), directive.instruction
        for rule, word in concerned:
            if not instr:
                if rule.new or directive.kind != "NOT":  # what is deleted is still absent
                    test.doubt(directive, f"it mentions {word}, but is no whole instruction")
                break
            if not glob_regex(rule.old.opcode).fullmatch(instr.opcode):
                continue
            bindings, is_whole = _matched(rule, instr.content, around), test.counts.are_shown_by(directive)
            if bindings and (is_whole or _is_open_ended(rule)):
                matched.append((directive, rule, bindings, around))
                break
            if bindings or may_match(rule.old, directive, is_whole, around):
                test.doubt(directive, f"it leaves open whether this {instr.opcode} matches")
                break
    for directive, rule, bindings, around in matched:
        with test.tentatively(directive):
            if lost := next(
                (each for each, _ in _borrowed(rule, bindings) if isinstance(each, PhysicalRegister)), None
            ):
                raise Uncertain(f"it does not show whether {lost} keeps its value")
            if (instr := directive.instruction) and (rule.new or directive.kind != "NOT"):
                stated = [instr.content]
                for each in _replace(instr, rule, bindings, around, partial(_new_variable, test)):
                    restate(each, stated, around)
                    stated.append(each.content)


def _new_variable(test: EditedTest, opcode: str) -> Register:
    """Each mention defines it. All but the first become uses when the edit is finished."""
    return RegisterHole(f"[[{test.names.take(opcode)}:%[0-9]+]]")


def _is_open_ended(rule: Rule) -> bool:
    """Whether the rule does the same whatever operands follow those that it spells."""
    sides = [parts_of(each) for each in (rule.old, *rule.new)]
    return len(sides) <= 2 and all(
        each.explicit[-1:] == (REST,) and each.explicit.count(REST) == 1 and not each.named for each in sides
    )
