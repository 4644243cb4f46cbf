"""Reports reads of registers that are undefined or killed, and live-ins that cannot be."""

from functools import partial

from mirparse.analysis.definedness import ENTERED_FROM_OUTSIDE, Definedness, UndefinedRead
from mirparse.analysis.reserved import forgets_toc
from mirparse.checks.verifier.context import Context
from mirparse.core import Mention
from mirparse.diagnostics import Fix
from mirparse.values.registers import NO_REGISTER, RegisterOperand
from mirparse.values.statements import PHIS


def check_lifetimes(context: Context) -> None:
    found, seen = Definedness(context.function), set[object]()
    for fault in found.reads:
        # One that lies on a path is reported for the nearest read alone.
        is_on_path = fault.cause in ("killed in a block before", "not on every path")
        if (key := (fault.read.operand.register, fault.kill) if is_on_path else fault) not in seen:
            seen.add(key)
            _report(context, fault)
    _check_liveins(context, found)


def _report(context: Context, fault: UndefinedRead) -> None:
    cause, read, kill = fault
    register, fix = read.operand.register, None
    if kill and cause == "killed above":
        message = f"{register} is read after it was killed{_on_line(kill)}"
        context.report("killed-register", read.instr, read.position, message, _unkilling(kill))
    elif kill:
        message = f"{register} is killed here, but is read later{',' * bool(read.instr.line)}{_on_line(read)}"
        context.report("killed-register", kill.instr, kill.position, message, _unkilling(kill))
    else:
        if register.name in context.target.conventions.toc_pointer and forgets_toc(context.function):
            fix = Fix(
                "mark it 'undef'",
                partial(_flip, read, "undef"),
                f"that {register} is reserved for the TOC pointer",
            )
        words = {
            "not live": "is read, but is neither defined nor live-in here",
            "no def": "is read, but has no def",
        }
        message = f"{register} {words.get(cause, 'is not defined on every path to here')}"
        context.report("undefined-register", read.instr, read.position, message, fix)


def _on_line(mention: Mention) -> str:
    return f" on line {mention.instr.line}" * bool(mention.instr.line)


def _flip(mention: Mention, flag: str) -> None:
    operand = mention.instr.operands[mention.position]
    assert isinstance(operand, RegisterOperand)
    flags = operand.flags - {flag} if flag in mention.operand.flags else operand.flags | {flag}
    mention.instr.operands[mention.position] = operand.replace(flags=flags)


def _unkilling(kill: Mention) -> Fix:
    """The flag is only a hint, so it is always right to leave it out."""
    return Fix("remove that 'killed'", partial(_flip, kill, "killed"), span=kill.instr.span())


def _check_liveins(context: Context, found: Definedness) -> None:
    function, target, report = context.function, context.target, partial(context.report, "bad-live-in")
    has_phis = not context.inventory.opcodes.isdisjoint(PHIS) or function.no_phis is False
    for block in function.blocks:
        is_entered = block is function.blocks[0] or bool(block.label.flags & ENTERED_FROM_OUTSIDE)
        for register in (each.register for each in block.liveins):
            if register == NO_REGISTER:
                report(block, register, "$noreg cannot be live-in")
            elif (
                has_phis
                and not is_entered
                and register.name in target.allocatable
                and not (found.reserved is None or register.name in found.reserved)
            ):
                report(block, register, f"{register} cannot be live-in while there are PHIs")
    for block, livein, source, kill in found.liveins():
        name = livein.register.name
        # llc holds only a register that overlaps no other, such as one of flags, to this.
        is_error = name not in target.allocatable and len(target.overlaps(name)) == 1
        # A conditional return kills its operands only where it is taken.
        if is_error or not (block.label.flags & ENTERED_FROM_OUTSIDE or (kill and kill.instr.is_return)):
            message = f"{livein.register} is not live out of {source.ref}"
            message += f", which ends it{_on_line(kill)}" if kill else ""
            report(block, livein.register, message, severity=None if is_error else "warning")
