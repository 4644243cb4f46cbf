"""--rewrite."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import compress

from mirparse.core import Directive, MachineFunction, MachineInstr, Module
from mirparse.diagnostics import Diagnostic
from mirparse.directives.editing import EditedTest, Uncertain
from mirparse.directives.mentions import glob_regex, hint_regex, mention
from mirparse.patterns.bindings import Bindings, identity
from mirparse.patterns.finding import with_opcode
from mirparse.patterns.in_directives import Definitions, may_match, scraps_may_match
from mirparse.patterns.matching import REST, Surroundings, by_position, hole_name, match, named_operands
from mirparse.patterns.reading import Rule, read_rule, require_names
from mirparse.patterns.replacing import NoResult, Replacer, kept_alive, main_index, takes_added_operands
from mirparse.patterns.restating import restate
from mirparse.values.holes import RegisterHole
from mirparse.values.registers import NO_REGISTER, PhysicalRegister, Register, RegisterOperand
from mirparse.values.statements import Instruction


def rewrite(module: Module, *rules: str, on_match: Callable[[str], object] = id) -> list[Diagnostic]:
    """Apply the first matching `OLD => NEW` to each instruction, in bodies and in directives.

    Gives a warning for each directive that may now be stale, and each match that was not safe to rewrite.
    `on_match` is called with each rule that matched.
    """
    parsed = list(map(read_rule, rules))
    for rule in parsed:
        require_names(module, rule.old, *rule.new)
    may_concern = hint_regex(*(rule.old.opcode for rule in parsed)).search
    # Printing is the dearer test, and only an edit could make it say otherwise.
    if not (may_concern(module.original_text or "") or may_concern(str(module))):
        return []
    used: list[Rule] = []
    with EditedTest(module) as test:
        warnings = [
            each for function in module.functions for each in _rewrite_body(test, function, parsed, used)
        ]
    _rewrite_directives(test, parsed, used)
    for text in compress(rules, map(set(used).__contains__, parsed)):
        on_match(text)
    for rule in parsed:
        if rule in used or not _keeps_opcode(rule) or module.unread_spans():
            test.doubt_what_is_not_read(rule.old.opcode)
        if rule.new:
            test.doubt_cut_opcode(rule.old.opcode, rule.new[main_index(rule, rule.old.opcode)].opcode)
    test.doubt_changed_lines(of_instructions=False)
    test.doubt_unknown_opcodes()
    return sorted(warnings + test.finish(), key=lambda each: each.line)


def _matched(rule: Rule, content: Instruction, around: Surroundings) -> Bindings | None:
    bindings = match(rule.old, content, around)
    return bindings if bindings and takes_added_operands(rule, content, bindings, around) else None


def _rewrite_body(
    test: EditedTest, function: MachineFunction, rules: list[Rule], used: list[Rule]
) -> Iterator[Diagnostic]:
    around = Surroundings.in_body(function)
    matched = []  # all are matched before any is changed, so that no rule sees the work of another
    for instr in with_opcode(function, *(rule.old.opcode for rule in rules)):
        for rule in rules:
            if not (bindings := _matched(rule, instr.content, around)):
                continue
            used.append(rule)
            for register, source in _borrowed(rule, bindings):
                if not _reaches(register, source, instr):
                    why = f"{register} may have changed since the {source.opcode} that reads it"
                    yield _not_rewritten(instr, why)
                    break
            else:
                matched.append((instr, rule, bindings))
            break
    for instr, rule, bindings in matched:
        try:
            made = _replace(instr, rule, bindings, around, lambda _: function.new_register())
        except NoResult as error:
            yield _not_rewritten(instr, str(error))
            continue
        test.owners |= dict.fromkeys(made, instr)
        for register, _ in _borrowed(rule, bindings):  # now read later than where it may have been killed
            for use in function.uses(register):
                use.instr.rewrite(partial(kept_alive, {register}))


def _not_rewritten(instr: MachineInstr, why: str) -> Diagnostic:
    return Diagnostic("not-rewritten", f"not rewritten, as {why}", instr.span(), "warning")


def _borrowed(rule: Rule, bindings: Bindings) -> Iterator[tuple[Register, MachineInstr]]:
    """Each register that the replacement takes from a nested pattern, and the instruction that read it."""
    if not bindings.definitions:
        return
    spelled = [each for new in rule.new for each in new.operands]
    taken = [bindings.holes.get(hole_name(each) or "", each) for each in spelled]
    if REST in spelled:
        taken += (each for run in bindings.runs for each in run)
    registers = {identity(each.register) for each in taken if isinstance(each, RegisterOperand)}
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
    made = Replacer(rule, bindings, instr.content, around).instructions()
    main, old_operands = main_index(rule, instr.opcode), instr.content.operands
    if around.function:
        for operand in (operand for content in made for operand in content.operands):
            if isinstance(operand, RegisterOperand) and operand not in old_operands:
                _restate_everywhere(around.function, operand)
    if made[main].operands != old_operands:
        instr.operands = made[main].operands  # ties follow this way
    instr.content = made[main].replace(operands=instr.content.operands)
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


def _rewrite_directives(test: EditedTest, rules: list[Rule], used: list[Rule]) -> None:
    """Rewrites the directives that are tied to nothing, and so describe what a pass makes."""
    matched = []  # all are matched before any is changed, as in a body
    definitions = Definitions(test.module, test.directives)
    for position, directive in enumerate(test.directives):
        concerned = [rule for rule in rules if mention(directive.pattern, rule.old.opcode)]
        if concerned and not test.is_tied(directive):
            around = definitions.around(position)
            if found := _matched_directive(test, directive, concerned, around):
                matched.append((directive, *found, around))
    for directive, rule, bindings, around in matched:
        used.append(rule)
        with test.tentatively(directive):
            _replace_directive(test, directive, rule, bindings, around)


def _matched_directive(
    test: EditedTest, directive: Directive, rules: list[Rule], around: Surroundings
) -> tuple[Rule, Bindings] | None:
    """The first rule that matches. If one before it may match, there is none, and a warning."""
    if not (instr := directive.instruction):
        rule = next((each for each in rules if scraps_may_match(each.old, directive)), None)
        if rule and not _stays_absent(directive, rule):
            word = mention(directive.pattern, rule.old.opcode)
            test.doubt(directive, f"it mentions {word}, but is no whole instruction")
        return None
    for rule in rules:
        if not glob_regex(rule.old.opcode).fullmatch(instr.opcode):
            continue
        bindings, is_whole = _matched(rule, instr.content, around), test.counts.are_shown_by(directive)
        if bindings and (is_whole or _is_open_ended(rule)):
            return rule, bindings
        if _keeps_all_it_shows(rule, directive):
            continue
        if bindings or may_match(rule.old, directive, is_whole, around):
            test.doubt(directive, f"it leaves open whether this {instr.opcode} matches")
            break
    return None


def _replace_directive(
    test: EditedTest, directive: Directive, rule: Rule, bindings: Bindings, around: Surroundings
) -> None:
    for register, _ in _borrowed(rule, bindings):
        if isinstance(register, PhysicalRegister):
            raise Uncertain(f"it does not show whether {register} keeps its value")
    if (instr := directive.instruction) and not _stays_absent(directive, rule):
        stated = [instr.content]
        for each in _replace(instr, rule, bindings, around, partial(_new_variable, test)):
            restate(each, stated, around)
            stated.append(each.content)


def _keeps_opcode(rule: Rule) -> bool:
    return [new.opcode for new in rule.new] == [rule.old.opcode]


def _keeps_all_it_shows(rule: Rule, directive: Directive) -> bool:
    """Whether the directive is a bare opcode, which the rule does not change."""
    return _keeps_opcode(rule) and bool(glob_regex(rule.old.opcode).fullmatch(directive.pattern.strip("= ")))


def _stays_absent(directive: Directive, rule: Rule) -> bool:
    """A NOT still holds for what the rule deletes."""
    return directive.kind == "NOT" and not rule.new


def _new_variable(test: EditedTest, opcode: str) -> Register:
    """Each mention defines it. All but the first become uses when the edit is finished."""
    return RegisterHole(f"[[{test.names.take(opcode)}:%[0-9]+]]")


def _is_open_ended(rule: Rule) -> bool:
    """Whether the rule does the same whatever operands follow those that it spells."""
    return len(rule.new) <= 1 and all(map(_ends_in_its_only_run, (rule.old, *rule.new)))


def _ends_in_its_only_run(pattern: Instruction) -> bool:
    explicit = by_position(pattern).explicit
    return explicit[-1:] == (REST,) and explicit.count(REST) == 1 and not named_operands(pattern)
