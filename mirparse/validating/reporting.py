"""Puts a finding into words, with its witness."""

from mirparse.core import MachineInstr
from mirparse.demangling import demangled
from mirparse.diagnostics import Diagnostic, Note, Span
from mirparse.validating.evidence import Read, is_reserved
from mirparse.validating.machine import UNTOUCHED
from mirparse.validating.ordering import Disorder
from mirparse.validating.symbols import NEW, OLD, UNDEFINED, Lane, Write, has_lane
from mirparse.validating.tracing import Misread


def of_misread(misread: Misread, after: str, function: str) -> Diagnostic:
    before, now, _ = misread
    instr = now.execution.instr
    if now.position < 0:
        message = f"{after}{instr.opcode} has crossed a store to the same memory in {demangled(function)}"
        notes = _last_store("before, it came", before), _last_store("now it comes", now)
        return Diagnostic("miscompile", message, instr.span(), notes=notes)
    message = f"{after}{instr.opcode} reads another value in {demangled(function)}"
    return Diagnostic(
        "miscompile",
        message,
        _operand_span(now),
        notes=(_origin("before, it read", before, OLD, now), _origin("now it reads", now, NEW, before)),
    )


def of_disorder(disorder: Disorder, after: str, function: str) -> Diagnostic:
    kind, access, instr, other = disorder
    message = f"{after}the {access} is {kind} in {demangled(function)}"
    words = "before the pass, this access came first" if kind == "reordered" else "this does it too"
    return Diagnostic(
        "miscompile", message, instr.span(), notes=(Note(words, other.span()),) if other else ()
    )


def _operand_span(read: Read) -> Span:
    instr, name = read.execution.instr, read.execution.step.reads[read.position].text
    operands = enumerate(instr.content.operands)
    uses = (
        n
        for n, each in operands
        if not getattr(each, "is_def", False)
        and str(getattr(each, "register", each)) in (name, name.rpartition(".")[0])
    )
    return instr.span(next(uses, None))


def _at(instr: MachineInstr) -> str:
    return f" on line {instr.line}" if instr.line else ""


def _last_store(start: str, read: Read) -> Note:
    *_, write = read.trail()
    store = write.instr
    if read.symbol is UNTOUCHED or not store:
        return Note(f"{start} before any such store", read.execution.instr.span())
    return Note(f"{start} after {store.opcode}{_at(store)}", store.span())


def _brings(write: Write, lane: Lane) -> bool:
    """Whether a move wrote this lane, and not another of the same register."""
    return any(has_lane(each.content, lane) for each in write.sources)


def _origin(start: str, read: Read, side: int, other: Read) -> Note:
    """Where a value comes from, and the last slot or copy that it went through."""
    symbol = read.symbol
    trail = [each for each in read.trail() if each.instr or not each.sources]
    maker = trail[-1].instr if trail and not trail[-1].sources else None
    moves = [each for each in trail if each.instr and _brings(each, read.lane)]
    if symbol.kind == "entry":
        register, is_unwound, _ = str(symbol.name).partition(" from")
        register = "a reserved register" if is_reserved(symbol) else register
        what = f"what the unwinder leaves in {register}" if is_unwound else f"what {register} holds on entry"
    elif symbol is UNDEFINED:
        what = "an undefined value"
    elif not maker:
        what = "a place that nothing has written"
    else:
        what = (
            f"{'what is left by' if symbol.kind == 'garbage' else 'the result of'} {maker.opcode}{_at(maker)}"
        )
    if symbol is other.symbol:
        what = f"{'other lanes' if side == NEW else 'some lanes'} of {what}"
    move = next(
        (each for each in moves if each.place and each.place.is_slot),
        moves[0] if moves else None,
    )
    if move and move.instr and move.place:
        verb = "stored" if move.place.is_slot else "written"
        what += f", through {move.place.text}, which is {verb}{_at(move.instr)}"
    shown = (move.instr if move and side == NEW else maker) or read.execution.instr
    return Note(f"{start} {what}", shown.span())
