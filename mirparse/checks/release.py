"""What mirparse reads but llc 22 does not, on any target."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise, takewhile

from mirparse.checks.findings import Findings, Fix, Problem, Rules
from mirparse.diagnostics import Fault
from mirparse.model.block import MachineBasicBlock
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import Either, Record, RecordList
from mirparse.model.kinds import TRUNK
from mirparse.model.module import Module
from mirparse.model.records import DEBUG_KEYS, Constant, DebugValueSubstitution, SavePoint
from mirparse.reading import places
from mirparse.syntax.build_cfi import CFI_NAMES, OLD_CFI_NAMES
from mirparse.targets import LLVM_RELEASE
from mirparse.values.base import Change, Value, amended
from mirparse.values.floats import FloatImmediate
from mirparse.values.holes import Setting
from mirparse.values.memory import MEMORY_METADATA, IRValue, MemoryOperand, PseudoSource
from mirparse.values.metadata import DIExpression, MetadataDefinition, MetadataRef, MetadataTuple
from mirparse.values.names import PLAIN_NAME
from mirparse.values.operands import (
    BlockRef,
    CFIDirective,
    ConstantRef,
    FixedStackRef,
    IRBlock,
    MCSymbol,
    Operand,
    Placeholder,
    ShuffleMask,
    StackRef,
)
from mirparse.values.registers import RegisterOperand, ShortenedRegisterMask
from mirparse.values.statements import (
    ATTRIBUTE_FIELDS,
    TRUNK_BLOCK_FLAGS,
    TRUNK_INSTRUCTION_FLAGS,
    Attributes,
    Instruction,
    Label,
)
from mirparse.values.types import ScalarType, is_oversized

_LLC = f"llc {LLVM_RELEASE}"
_EMPTY_FEATURE = re.compile(r'("target-features" *= *")(,[^"]*|[^"]*,|[^"]*,,[^"]*)"')
_RENAMED_KEYS = {"hasEHCatchret": "hasEHContTarget"}


def _too_new(what: str) -> str:
    return f"{what} is newer than {_LLC}"


def _unreadable(what: str) -> str:
    return f"{_LLC} can write {what}, but cannot read it"


def _has_placeholder(value: object) -> bool:
    return isinstance(value, Value) and any(isinstance(each, Placeholder) for each in value.walk())


def final_marker(text: str, module: Module) -> tuple[Fault, Fix] | None:
    if not text.endswith(("\n...", "\n---")):
        return None
    fault = Fault(f"{_LLC} needs a line break after the final '{text[-3:]}'", len(text) - 3, len(text))
    return fault, Fix("add one", lambda: setattr(module, "footer", module.footer + "\n"))


def empty_features(text: str, module: Module) -> tuple[Fault, Fix] | None:
    if not (found := _EMPTY_FEATURE.search(module.ir or "")):
        return None

    def tidied(match: re.Match[str]) -> str:
        return f'{match[1]}{",".join(filter(None, match[2].split(",")))}"'

    start = text.find(found[0])
    fault = Fault(f"{_LLC} refuses an empty item in 'target-features'", start, start + len(found[0]))
    return fault, Fix("remove it", lambda: setattr(module, "ir", _EMPTY_FEATURE.sub(tidied, module.ir or "")))


class ReleaseRules(Rules):
    VALUES = (Operand, ScalarType, MemoryOperand, Attributes, Label, MetadataDefinition)

    def __init__(self, findings: Findings) -> None:
        super().__init__(findings)
        self._has_no_repeats: set[int] = set()

    def check_function(self) -> None:
        function = self.function
        for path, place, earlier in places.repeated_keys(function, self._has_no_repeats):
            self.findings.faults.append(
                (Fault(f"the key '{path[-1]}' is given twice", *place, earlier), None)
            )
        if function.calls_by_block_number:
            key = "callSites" if function.call_sites else "calledGlobals"
            message = f"{_LLC} writes a block's number as 'bb' here, but reads it as a position"
            fix = Fix("give positions", partial(setattr, function, "calls_by_block_number", False))
            self.report(function, (key,), message, key_itself=True, fix=fix)

        for instr, position in _island_copies(function):
            self.report(instr, position, _unreadable("a reference to a constant island's copy"))
        for instr in _running_on(function):
            message = f"{_LLC} misses a line break after '!DIExpression(...)'; end the line with a comma"
            self.report(instr, len(instr.operands) - 1, message)

    def check_record(self, record: Record) -> None:
        for name in record.keys():  # noqa: SIM118
            if (key := record.KEYS.get(name)) is None:
                continue
            if LLVM_RELEASE not in key.releases:
                self._report_release(record, name)
            elif isinstance(key.kind, Either) and not isinstance(point := record[name], RecordList):
                message = (
                    f"since LLVM {key.kind.list_since} '{name}' is a list, of items such as - point: '%bb.1'"
                )
                points = [SavePoint(block=point)] if point else []
                self.report(
                    record,
                    (name,),
                    message,
                    fix=Fix("make it one", partial(record.__setitem__, name, points)),
                )
        if DEBUG_KEYS[0] in record.KEYS:
            self._check_variables(record)
        elif isinstance(record, Constant) and record.is_target_specific:
            self.report(record, ("isTargetSpecific",), _unreadable("a target-specific constant"))
        elif isinstance(record, DebugValueSubstitution) and "subreg" not in record:
            fix = Fix("add 'subreg: 0'", partial(record.__setitem__, "subreg", 0))
            self.report(record, (), "missing required key 'subreg'", fix=fix)
        elif record is self.function and any(
            map(_has_placeholder, nodes := self.function.machine_metadata_nodes)
        ):
            kept = [node for node in nodes if not _has_placeholder(node)]
            fix = Fix(
                "remove them", partial(record.__setitem__, "machineMetadataNodes", kept), "unnumbered nodes"
            )
            self.report(record, ("machineMetadataNodes",), _unreadable("a node without a number"), fix=fix)

    def _report_release(self, record: Record, name: str) -> None:
        key, new = record.KEYS[name], _RENAMED_KEYS.get(name)
        message = f"the key '{name}' is gone since LLVM {key.releases.stop}"
        fix = None
        if key.releases.start == TRUNK:
            message = _too_new(f"the key '{name}'")
        if new and new not in record:

            def rename() -> None:
                record[new] = record[name]
                del record[name]

            fix = Fix(f"rename it to '{new}'", rename, in_directives=rename_setting(name, new))
        elif key.is_default(record[name]):
            fix = Fix("remove it, as it says nothing", partial(record.__delitem__, name))
        self.report(record, (name,), message, key_itself=True, fix=fix)

    def _check_variables(self, record: Record) -> None:
        runs = [record[name] or () for name in DEBUG_KEYS]
        entries = [entry for entry in zip(*runs, strict=False) if not any(map(_has_placeholder, entry))]
        if max(map(len, runs)) <= 1 and not any(_has_placeholder(each) for run in runs for each in run):
            return

        def keep_first() -> None:
            for position, name in enumerate(DEBUG_KEYS):
                record[name] = (entries[0][position],) if entries else None

        lost = ", ".join(
            str(variable) for variable in runs[0] if not entries or variable is not entries[0][0]
        )
        what = "several variables in one stack slot" if len(runs[0]) > 1 else "a node without a number"
        fix = Fix("keep the first that it can read", keep_first, f"the debug variable {lost}")
        self.report(record, (DEBUG_KEYS[0],), _unreadable(what), fix=fix)

    def check_block(self, block: MachineBasicBlock) -> None:
        label = block.label

        def relabel(title: str, drops: str = "", **parts: object) -> Fix:
            return Fix(title, lambda: setattr(block, "label", amended(block.label, **parts)), drops)

        if "address-taken" in label.flags:
            message = "'address-taken' is 'machine-block-address-taken' since LLVM 16"
            fix = Fix(
                "rename it", lambda: block.rewrite(_new_address_taken, deep=False), "", _new_address_taken
            )
            self.report(block, "block_flag", message, fix=fix)
        for flag in label.flags.intersection(TRUNK_BLOCK_FLAGS):
            self.report(block, flag, _too_new(f"'{flag}'"))
        if label.name and (label.has_quoted_name or not PLAIN_NAME.fullmatch(label.name)):
            message = (
                _too_new("a quoted block name") if label.has_quoted_name else _unreadable("such a block name")
            )
            fix = relabel("name the IR block instead", name="", odd_name="", ir_block=IRBlock(label.name))
            self.report(block, "BLOCK_LABEL", message, fix=fix)
        elif label.odd_name:
            fix = Fix("quote it", lambda: _quote_taken_address(block))
            self.report(block, "block_address_taken", _unreadable("such a block name"), fix=fix)
        if label.clone_id is not None and label.clone_separator != " ":
            self.report(block, "block_id", _too_new("this spelling of a clone id"))

    def check_instruction(self, instr: MachineInstr) -> None:
        content = instr.content
        operands, attributes = content.operands, content.attributes
        if "nomerge" in content.flags:
            fix = Fix("remove it", partial(instr.flags.discard, "nomerge"), "'nomerge'", _without_nomerge)
            self.report(instr, "nomerge", _unreadable("'nomerge'"), fix=fix)
        for flag in content.flags.intersection(TRUNK_INSTRUCTION_FLAGS):
            self.report(instr, flag, _too_new(f"'{flag}'"))
        if (
            attributes.deactivation_symbol
            and not attributes.omits_comma
            and attributes.present()[-1][0][:3] == "deb"
        ):
            message = _unreadable("a comma after 'deactivation-symbol'")
            self.report(
                instr, "deactivation_symbol", message, fix=Fix("remove it", partial(_omit_comma, instr))
            )
        if content.memory_operands and instr.opcode != "BUNDLE" and not instr.bundled and instr.bundle()[1:]:
            self.report(instr, "bundle_start", "only BUNDLE can open a bundle after its memory operands")
        last = operands[-1] if operands else None
        if isinstance(last, CFIDirective) and last.name == "escape" and attributes.present():
            fix = Fix("remove it", partial(setattr, instr, "debug_location", None), "a debug location")
            message = _unreadable("a comma after the last byte of an escape")
            self.report(instr, "cfi_bytes", message, fix=fix if attributes.debug_location else None)
        for position, operand in enumerate(operands):
            if isinstance(operand, FloatImmediate) and self._has_trunks_float(instr, operand):
                message = _too_new("this spelling of a floating-point constant")
                self.report(instr, position, message, fix=Fix(f"write '{operand}'", instr.respell))
            elif isinstance(operand, DIExpression) and _stumbles_after(instr, position):
                message = f"{_LLC} needs the '(' directly after '!DIExpression'"
                self.report(instr, position, message, fix=Fix("close the gap", instr.respell))
            elif isinstance(operand, Placeholder) and (instr.is_debug or instr.opcode == "CFI_INSTRUCTION"):
                fix = Fix(
                    "remove the instruction",
                    lambda: instr.erase() if instr.block else None,
                    f"a {instr.opcode}",
                )
                self.report(instr, position, _unreadable(f"'{operand}'"), fix=fix)

    @staticmethod
    def _has_trunks_float(instr: MachineInstr, operand: FloatImmediate) -> bool:
        for (_, previous), (kind, token) in pairwise(places.written_tokens(instr)):
            if kind == "TRUNK_FLOAT" or token.startswith("f0x"):
                return True
            if kind == "DECIMAL_FLOAT" and previous == operand.type != "double":
                return operand.type not in ("half", "bfloat", "float") or float(token) != operand.value
        return False

    def problem_with(self, value: Value) -> Problem | str | None:
        if isinstance(value, Operand) and any(flag.startswith("<") for flag in value.target_flags):
            return _unreadable("an unknown target flag")
        match value:
            case RegisterOperand():
                if value.is_killed if value.is_def else value.is_dead:  # up to LLVM 14 they were one bit
                    swapped = amended(
                        value, flags=value.flags - {"killed", "dead"} | {"dead" if value.is_def else "killed"}
                    )
                    return Problem(
                        "a def cannot be 'killed'" if value.is_def else "a use cannot be 'dead'", swapped
                    )
                if value.class_or_bank == "":
                    return "expected a class, a bank or '_' after the ':'"
                if value.type and value.tied_to is not None:
                    return Problem(_unreadable("both a tie and a type"), amended(value, type=None))
            case ScalarType(kind=kind) if kind != "s":
                return _too_new(f"the type '{value}'")
            case MemoryOperand():
                return _problem_with_access(value)
            case Attributes():
                for field in ATTRIBUTE_FIELDS:
                    if (given := getattr(value, field)) and (field == "mmra" or _has_placeholder(given)):
                        what = "'mmra'" if field == "mmra" else f"'{given}'"
                        return Problem(
                            _unreadable(what), amended(value, **{field: None}), f"a {field.replace('_', '-')}"
                        )
            case Label(ir_block=IRBlock(Placeholder() as name)):
                return Problem(_unreadable(f"'{name}'"), amended(value, ir_block=None), "a lost IR block")
            case Placeholder() | ShortenedRegisterMask():
                return _unreadable(f"'{value}'")
            case StackRef(offset=offset) | FixedStackRef(offset=offset) if offset:
                return "a stack operand cannot have an offset"
            case StackRef(name=name) | BlockRef(name=name) if not PLAIN_NAME.fullmatch(name):
                return Problem(_unreadable(f"the name '{name}' here"), amended(value, name=""))
            case MCSymbol(name) if value.raw and not PLAIN_NAME.fullmatch(name):
                return Problem("this symbol's name must be in quotes", amended(value, raw=False))
            case ShuffleMask([_]):
                return "a shuffle mask needs more than one element"
            case CFIDirective(label=MCSymbol() as label):
                return Problem(
                    _unreadable("a label in a CFI directive"),
                    amended(value, label=None),
                    f"the label {label}",
                )
            case CFIDirective(name) if name in CFI_NAMES - OLD_CFI_NAMES:
                return _too_new(f"'{name}'")
            case MetadataDefinition(_, node):
                elements = node.elements if isinstance(node, MetadataTuple) else [None]
                if not all(isinstance(each, MetadataRef | Placeholder | str) for each in elements):
                    return _too_new("this kind of machine metadata")
        return None


def _stumbles_after(instr: MachineInstr, position: int) -> bool:
    """llc loses its place after `!DIExpression (`. It gets over one space, unless a comma follows."""
    if (gap := places.gap_after(instr, "!DIExpression")) != 1:
        return gap > 1
    content = instr.content
    goes_on = content.operands[position + 1 :] or content.attributes.present()
    return bool(goes_on) or [*takewhile(lambda token: token not in ("::", "{"), _code(instr))][-1] == ","


def _code(instr: MachineInstr) -> list[str]:
    return [token for kind, token in places.written_tokens(instr) if kind not in ("NOTE", "COMMENT")]


def _running_on(function: MachineFunction) -> Iterator[MachineInstr]:
    """Those whose line ends in a `!DIExpression(...)`, and is not the body's last."""
    for block in function.blocks:
        for instr in block.instructions:
            content = instr.content
            if not (content.operands and type(content.operands[-1]) is DIExpression):
                continue
            if content.memory_operands or content.attributes.present():
                continue
            is_last = block is function.blocks[-1] and instr is block.instructions[-1] and not instr.bundled
            if _code(instr)[-1:] == [")"] and not is_last:
                yield instr


def _island_copies(function: MachineFunction) -> Iterator[tuple[MachineInstr, int]]:
    copies = (
        {ref.id for ref in function.island_constants() if not function.lookup(ref)}
        if function.constants
        else ()
    )
    for instr in function.instructions() if copies else ():
        for position, operand in enumerate(instr.operands):
            if isinstance(operand, ConstantRef) and operand.id in copies:
                yield instr, position


def _problem_with_access(access: MemoryOperand) -> Problem | str | None:
    if access.align and access.offset % access.align:
        message = f"'align {access.align}' is more than offset {access.offset} allows; use 'basealign'"
        return Problem(message, amended(access, align=None, base_align=access.align))
    if is_oversized(access.size):
        in_bytes = amended(access, size=access.byte_size) if isinstance(access.size, ScalarType) else None
        return Problem(_unreadable(f"a type as wide as '{access.size}'"), in_bytes)
    if access.cache_hint:
        return _too_new("'!mem.cache_hint'")
    if lost := {
        keyword: field
        for keyword, field in MEMORY_METADATA.items()
        if _has_placeholder(getattr(access, field))
    }:
        message = _unreadable(f"'{getattr(access, next(iter(lost.values())))}'")
        return Problem(
            message, amended(access, **dict.fromkeys(lost.values())), f"a memory operand's {', '.join(lost)}"
        )
    if isinstance(access.pointer, IRValue) and _has_placeholder(access.pointer):
        unknown = amended(access, pointer=PseudoSource("unknown-address") if access.offset else None)
        return Problem(_unreadable(f"'{access.pointer}'"), unknown, "a memory operand's lost IR value")
    return None


def rename_setting(old: str, new: str) -> Change:
    return lambda value: amended(value, key=new) if isinstance(value, Setting) and value.key == old else value


def _new_address_taken(value: Value) -> Value:
    if isinstance(value, Label) and "address-taken" in value.flags:
        return amended(value, flags=value.flags - {"address-taken"} | {"machine-block-address-taken"})
    return value


def _without_nomerge(value: Value) -> Value:
    is_flagged = isinstance(value, Instruction) and "nomerge" in value.flags
    return amended(value, flags=value.flags - {"nomerge"}) if is_flagged else value  # type: ignore[attr-defined]


def _omit_comma(instr: MachineInstr) -> None:
    instr.content = amended(instr.content, attributes=amended(instr.attributes, omits_comma=True))
    instr.respell()


def _quote_taken_address(block: MachineBasicBlock) -> None:
    block.label = amended(block.label, odd_name="")
