"""Makes a `.mir` module from dumps, and says what it had to make up."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from mirparse.checks.examining import verify
from mirparse.checks.fixing import fix
from mirparse.core import (
    Constant,
    FixedStackObject,
    MachineBasicBlock,
    MachineFunction,
    MachineInstr,
    Module,
    StackObject,
    parse,
    unparse,
)
from mirparse.diagnostics import Diagnostic, MirError
from mirparse.ir.index import IRIndex
from mirparse.logs.addressing import is_position_independent, jump_table_kind
from mirparse.logs.frame_pointer import frame_pointer_guess, takes_frame_address
from mirparse.logs.snapshot import Snapshot
from mirparse.logs.stub import personality_of, stub_ir
from mirparse.targets import Target
from mirparse.targets.conventions import Conventions
from mirparse.targets.releases import SHIPPED
from mirparse.trimming.drop_ir import drop_references
from mirparse.values.asm import as_integers
from mirparse.values.base import Value
from mirparse.values.operands import BlockAddress, BlockRef, MCSymbol, StackRef
from mirparse.values.registers import CustomRegisterMask, RegisterOperand, ShortenedRegisterMask
from mirparse.values.statements import INLINE_ASM

_HEX_FLOATS = {"0xH": "half", "0xR": "bfloat", "0xK": "x86_fp80", "0xL": "fp128", "0xM": "ppc_fp128"}
_ALWAYS_LACKING = (
    "the IR, and so attributes, calling conventions and IR values; frameInfo; machineFunctionInfo"
)


def to_module(dumps: Iterable[Snapshot | MachineFunction]) -> tuple[Module, list[str]]:
    """A module that llc can load, and what the dumps lacked. Only a snapshot knows its spill slots."""
    given = list(dumps)
    originals = list(map(_function_of, given))
    triple = next((each.module.triple for each in originals if each.module), None)
    llvm = next((each.module.llvm for each in originals if each.module), None)
    module = Module([each.copy() for each in originals], triple=triple, llvm=llvm)
    lacks = [_ALWAYS_LACKING]
    if triple and not all(each.is_triple_known for each in given if isinstance(each, Snapshot)):
        lacks.append(f"the target triple, taken as '{triple}'")
    conventions = module.target.conventions if module.target else Conventions()
    is_pic = any(is_position_independent(each, conventions, triple or "") for each in module.functions)
    for function, dump in zip(module.functions, given, strict=True):
        missing = [
            *_complete_from_log(function, dump),
            *_complete(function, module.target, triple),
            *_complete_jump_tables(function, conventions, triple or "", is_pic),
        ]
        lacks += dict.fromkeys(f"{what} (in {function.name})" for what in missing)
    lacks += _name_apart(module)
    module.ir = stub_ir(module, conventions)
    for name in dict.fromkeys(filter(None, map(personality_of, module.functions))):
        lacks.append(f"the personality function, taken as '{name}', and which calls each pad covers")
    if "declare" in module.ir or " = external" in module.ir:
        lacks.append("the types of globals, which are all declared as functions or bytes")
    if triple:
        fixed = fix(unparse(module, canonical=True), llvm=llvm or SHIPPED, triple=triple)
        lacks += dict.fromkeys(fixed.dropped)
        module = parse(fixed.text, llvm=llvm or SHIPPED)
        module.triple = triple
        lacks += _excuse_reserved_registers(module, fixed.remaining, conventions)
        refusals = (each.message for each in fixed.remaining if each.code == "write-only")
        lacks += (f"what llc needs to load it: {each}" for each in dict.fromkeys(refusals))
        module.llvm = llvm
    cpus = {each.cpu for each in originals}
    flags = f" -mcpu={cpus.pop()}" if len(cpus) == 1 and None not in cpus else ""
    lacks += ["the CPU, so llc may need -mcpu"] * (not flags)
    features = {each.features if isinstance(each, Snapshot) else None for each in given}
    flags += f" -mattr={features.pop()}" if len(features) == 1 and None not in features else ""
    flags += " -relocation-model=pic" * is_pic
    run = [f"RUN: llc -mtriple={triple}{flags} -run-pass=none -o - %s"] * bool(
        re.fullmatch(r"[\w.-]+", triple or "")
    )
    lines = [
        *run,
        "This was made from a debug dump, which lacks:",
        *(f"- {ascii(what)[1:-1]}" for what in lacks),
    ]
    module.header = "".join(f"# {line}\n" for line in lines)
    return module, lacks


def _function_of(dump: Snapshot | MachineFunction) -> MachineFunction:
    if isinstance(dump, MachineFunction):
        return dump
    if dump.error:
        raise MirError(dump.error)
    assert dump.function
    return dump.function


def _complete_from_log(function: MachineFunction, dump: Snapshot | MachineFunction) -> Iterator[str]:
    """Adds what only the dumps before this one show."""
    if isinstance(dump, Snapshot) and dump.is_cut_off:
        yield "the end of the function, as the log is cut off"
    first = dump.pipeline.spill_slots.start if isinstance(dump, Snapshot) else None
    unnamed = [slot for slot in function.stack if not slot.name and slot.type == "default"]
    if first is not None:
        for slot in unnamed:
            if slot.id >= first:
                slot.type = "spill-slot"
    elif unnamed and not function["isSSA"]:
        yield "which stack objects are spill slots, so none is marked as one"


def _name_apart(module: Module) -> Iterator[str]:
    """Gives each function and label a name of its own. clang discards the names of temporary labels."""
    seen = Counter[str]()
    for function in module.functions:
        seen[function.name] += 1
        if (copies := seen[function.name]) > 1:
            function.name += f".{copies}"
            yield f"a name of its own for each function, so one is called '{function.name}'"
    labels: list[str] = []

    def named(value: Value) -> Value:
        if not isinstance(value, MCSymbol) or value.name:
            return value
        labels.append(f".Lnameless{len(labels)}")
        return value.replace(name=labels[-1])

    for function in module.functions:
        function.rewrite(named)
    if labels:
        yield f"the names of labels, which are numbered from '{labels[0]}'"


def _excuse_reserved_registers(
    module: Module, faults: list[Diagnostic], conventions: Conventions
) -> Iterator[str]:
    """A register that the function's keys would reserve now seems to be read without a def."""
    lines = {each.line for each in faults if each.code == "undefined-register"}
    for function in module.functions if lines else ():
        faulty = [instr for instr in function.instructions() if instr.line in lines]
        read = [each.register.text for instr in faulty for each in instr.uses]
        keys = {
            key: name
            for key, kind in conventions.reserving_keys
            for name in read
            if re.fullmatch(rf"\${kind}", name)
        }
        if keys:
            function["machineFunctionInfo"] = keys
            yield f"which registers are reserved, taken as {', '.join(keys.values())} (in {function.name})"
        if faulty and (not keys or any(each.code == "undefined-register" for each in verify(function))):
            function.tracks_reg_liveness = False
            yield f"which registers are reserved, so 'tracksRegLiveness' is turned off (in {function.name})"


def _complete(function: MachineFunction, target: Target | None, triple: str | None) -> Iterator[str]:
    conventions = target.conventions if target else Conventions()
    if any(instr.is_debug for instr in function.instructions()):
        yield "the metadata of debug instructions, which are left out"
    taken = {each.block for each in function.walk() if isinstance(each, BlockAddress)}
    drop_references(function, IRIndex(None), has_directives=True, taken=taken)
    for instr in function.instructions():
        yield from _complete_instruction(instr, target)
    for key, computed in function.computed_properties().items():
        if function[key] or function[key] == computed:  # llc works these out, and refuses a false promise
            del function[key]
    if any(instr.is_call and not instr.is_return for instr in function.instructions()):
        function.frame_info.has_calls = function.frame_info.adjusts_stack = True
        yield "'hasCalls' and 'adjustsStack', taken as true since it has calls"
    if any(instr.opcode.startswith("SEH_") for instr in function.instructions()):
        function.has_win_cfi = True
    for live in function.liveins:
        if live.virtual_register and not function.register_info(live.virtual_register).class_or_bank:
            yield f"the class of {live.virtual_register}, which nothing uses and so is left out"
            del live.virtual_register
    if takes_frame_address(function):
        function.frame_info.is_frame_address_taken = True
    if guess := frame_pointer_guess(function):
        yield guess
    for constant in function.constants:
        if (typed := _typed(constant)) != constant.value:
            yield f"the type of {constant.ref}, so '{constant.value}' is taken as '{typed}'"
            constant.value = typed
    # A dump gives a stack object's offset from where the return address ends.
    is_narrow = conventions.narrow_triples and re.match(conventions.narrow_triples, triple or "")
    slots: list[FixedStackObject | StackObject] = [*function.fixed_stack, *function.stack]
    for slot in slots:
        if slot.offset or slot in function.fixed_stack:
            slot.offset -= conventions.return_address_bytes // (2 if is_narrow else 1)
    for ref in dict.fromkeys(each for each in function.walk() if isinstance(each, StackRef | BlockRef)):
        if isinstance(ref, BlockRef) and not function.lookup(ref):
            function.blocks.append(MachineBasicBlock(ref.number))
            yield f"{ref}, which is left empty"
        elif isinstance(ref, StackRef) and not function.lookup(ref):
            function.stack.append(StackObject(id=ref.id, size=1))
            yield f"{ref}, which is given one byte"
    if function.is_excerpt or not any(slot.name for slot in function.stack):  # a name needs its alloca
        function.rewrite(lambda each: each.replace(name=None) if isinstance(each, StackRef) else each)


def _complete_jump_tables(
    function: MachineFunction, conventions: Conventions, triple: str, is_pic: bool
) -> Iterator[str]:
    if not function.jump_table.entries:
        return
    shown = jump_table_kind(function, conventions, triple)
    usual = "label-difference32" if is_pic else "block-address"  # as in TargetLowering::getJumpTableEncoding
    function.jump_table.kind = shown or usual
    if conventions.sizes_jump_table_entries:
        if not any(instr.opcode == "G_BRJT" for instr in function.instructions()):  # selecting it sets that
            yield "the size of the jump tables' entries, so llc can run passes but not emit assembly"
    elif not shown:
        yield f"the kind of the jump tables, taken as '{usual}'"


def _complete_instruction(instr: MachineInstr, target: Target | None) -> Iterator[str]:
    implied = dict(instr.description.ties) if instr.description else {}
    operands = list(instr.content.operands)
    function = instr.function
    assert function
    for position, operand in enumerate(operands):
        if isinstance(operand, RegisterOperand) and not operand.is_def:
            is_defined = operand.class_or_bank and function.unique_def(operand)
            tied_to = None if implied.get(position) == operand.tied_to else operand.tied_to
            operands[position] = operand.replace(
                class_or_bank=None if is_defined else operand.class_or_bank, tied_to=tied_to
            )
        elif isinstance(operand, ShortenedRegisterMask):
            operands[position] = CustomRegisterMask(operand.registers)
            yield f"{operand.more} registers of a call's mask, which are taken as clobbered"
    if instr.opcode in INLINE_ASM and target:
        operands = as_integers(operands, target.class_number) or operands
    instr.content = instr.content.replace(operands=tuple(operands))


def _typed(constant: Constant) -> str:
    value = constant.value
    size = min(constant.alignment or 8, 16)
    if elements := re.fullmatch(r"[<\[](\w+) .*[>\]]", value):
        kind = "<{} x {}>" if value[0] == "<" else "[{} x {}]"
        return f"{kind.format(value.count(', ') + 1, elements[1])} {value}"
    if splat := re.fullmatch(r"splat \((\w+) .*\)", value):
        bits = (
            {"half": 16, "bfloat": 16, "float": 32, "double": 64}.get(splat[1]) or int(splat[1][1:] or 64)
            if splat[1] != "ptr"
            else 64
        )
        return f"<{max(1, (constant.alignment or 16) * 8 // bits)} x {splat[1]}> {value}"
    if value[:3] in _HEX_FLOATS:
        return f"{_HEX_FLOATS[value[:3]]} {value}"
    if re.fullmatch(r"-?\d+\.\d*e[-+]\d+|0x[0-9A-F]+", value):
        fits_a_float = not value.startswith("0x") or not int(value, 16) & 0x1FFFFFFF
        return f"{'float' if size <= 4 and fits_a_float else 'double'} {value}"
    if re.fullmatch(r"-?\d+", value):
        return f"i{8 * size} {value}"
    if re.fullmatch(r"@[\w.$-]+", value):
        return f"ptr {value}"
    return (
        value
        if re.match(r"(?:ptr|i\d+|half|float|double|<\d+ x \w+>) ", value)
        else f"[{size} x i8] zeroinitializer"
    )
