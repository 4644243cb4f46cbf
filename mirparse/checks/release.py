"""What mirparse reads but llc 22 does not, on any target."""

import re

from mirparse.checks.findings import Rules, first
from mirparse.container.nodes import Mapping
from mirparse.diagnostics import Fault
from mirparse.model.block import MachineBasicBlock
from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import TRUNK, Either, Record, RecordList
from mirparse.model.memory import MEMORY_METADATA, IRValue, MemoryOperand
from mirparse.model.metadata import DILocation, MetadataDefinition, MetadataRef, MetadataTuple
from mirparse.model.operands import (
    PLAIN_NAME,
    AsmExtraInfo,
    AsmOperandKind,
    BlockAddress,
    BlockRef,
    CFIDirective,
    FixedStackRef,
    IRBlock,
    MCSymbol,
    Operand,
    Placeholder,
    ShuffleMask,
    StackRef,
)
from mirparse.model.records import DEBUG_KEYS, Constant, DebugValueSubstitution
from mirparse.model.registers import RegisterOperand
from mirparse.model.types import ScalarType, VectorType
from mirparse.model.value import Value
from mirparse.reading import places
from mirparse.reading.places import Path, Place
from mirparse.syntax.lexer import lexer
from mirparse.targets import LLVM_RELEASE

_LLC = f"llc {LLVM_RELEASE}"


def _too_new(what: str) -> str:
    return f"{what} is newer than {_LLC}"


def _unreadable(what: str) -> str:
    return f"{_LLC} can write {what}, but cannot read it"


def final_marker(text: str) -> Fault | None:
    if text.endswith(("\n...", "\n---")):
        return Fault(f"{_LLC} needs a line break after the final '{text[-3:]}'", len(text) - 3, len(text))
    return None


class ReleaseRules(Rules):
    def check_record(self, record: Record, path: Path) -> None:
        for name, held in record.values.items():
            key = record.KEYS.get(name)
            if key and LLVM_RELEASE not in key.releases:
                gone = f"the key '{name}' is gone since LLVM {key.releases.stop}"
                self.at_key(
                    (*path, name),
                    _too_new(f"the key '{name}'") if key.releases.start == TRUNK else gone,
                    key_itself=True,
                )
            elif key and isinstance(key.kind, Either) and not isinstance(held, RecordList):
                self.at_key(
                    (*path, name),
                    f"since LLVM {key.kind.list_since} '{name}' is a list, of items such as - point: '%bb.1'",
                )
            elif name in DEBUG_KEYS and key and len(held or ()) > 1:
                self.at_key((*path, name), _unreadable("several variables in one stack slot"))
        if isinstance(record, Constant) and record.is_target_specific:
            self.at_key((*path, "isTargetSpecific"), _unreadable("a target-specific constant"))
        if isinstance(record, DebugValueSubstitution) and "subreg" not in record:
            self.at_key(path, "missing required key 'subreg'")
        if record.origin and len(record.origin.children) > len(record.values):
            self._check_repeated_keys(record.origin, path)

    def _check_repeated_keys(self, node: Mapping, path: Path) -> None:
        firsts: dict[str, int] = {}
        for offset, entry in node.children:
            if (earlier := firsts.setdefault(entry.key, offset)) != offset:
                start = places.of_key(self.function, path).start
                place = Place(start + offset, start + offset + len(entry.key))
                self.findings.add(Fault(f"the key '{entry.key}' is given twice", *place, start + earlier))

    def check_block(self, block: MachineBasicBlock) -> None:
        label = block.header[0]
        written = label.line.text.partition(";")[0]
        if "address-taken" in block.flags:
            self.at_part(
                label, "block_flag", "'address-taken' is 'machine-block-address-taken' since LLVM 16"
            )
        elif re.match(r'\s*bb\.\d+\."', written):
            self.at_part(label, "BLOCK_LABEL", _too_new("a quoted block name"))
        elif block.statement.raw_name:
            self.at_part(label, "BLOCK_LABEL", _unreadable("such a block name"))
        elif block.clone_id is not None and re.search(r"bb_id\s+\d+\s*[.,]", written):
            self.at_part(label, "block_id", _too_new("this spelling of a clone id"))
        elif problem := self.problem_with(block.ir_block) or self.problem_with(block.ir_block_address_taken):
            self.at_part(label, "ir_block", problem)

    def check_instruction(self, instr: MachineInstr) -> None:
        assert instr.origin
        _, operands, flags, attributes, accesses = instr.statement
        last = operands[-1] if operands else None
        text = instr.origin.text
        if "nomerge" in flags or "lr-split" in flags:
            self.at_part(
                instr,
                "INSTRUCTION_FLAG",
                _unreadable("'nomerge'") if "nomerge" in flags else _too_new("'lr-split'"),
            )
        elif attributes.mmra:
            self.at_value(instr, attributes.mmra, _unreadable("'mmra'"))
        elif attributes.deactivation_symbol and re.search(r"deactivation-symbol\s+\S+\s*,", text):
            self.at_value(
                instr, attributes.deactivation_symbol, _unreadable("a comma after 'deactivation-symbol'")
            )
        elif accesses and instr.origin.opens_bundle and instr.opcode != "BUNDLE":
            self.at_part(instr, "bundle_start", "only BUNDLE can open a bundle after its memory operands")
        elif any(attributes) and isinstance(last, CFIDirective) and last.name == "escape":
            self.at_part(instr, "cfi_bytes", _unreadable("a comma after the last byte of an escape"))
        elif "inf" in text or "f0x" in text:
            kinds = lexer().kinds
            if any(kinds[token] == "INFINITY" or token.startswith("f0x") for token in lexer().tokens(text)):
                self.at_part(instr, "float_literal", _too_new("this spelling of a floating-point constant"))

    def problem_with(self, value: Value | str | int | None) -> str | None:
        if isinstance(value, Operand) and any(flag.startswith("<") for flag in value.target_flags):
            return _unreadable("an unknown target flag")
        match value:
            case RegisterOperand():
                if value.is_killed if value.is_def else value.is_dead:
                    return "a def cannot be 'killed'" if value.is_def else "a use cannot be 'dead'"
                if value.type and value.tied_to is not None:
                    return _unreadable("both a tie and a type")
                return self.problem_with(value.type)
            case ScalarType(kind=kind) | VectorType(element=ScalarType(kind=kind)) if kind != "s":
                return _too_new(f"the type '{value}'")
            case MemoryOperand():
                if value.align and value.offset % value.align:
                    return f"'align {value.align}' is more than offset {value.offset} allows; use 'basealign'"
                if value.cache_hint:
                    return _too_new("'!mem.cache_hint'")
                return self._first(
                    value.size, value.pointer, *(getattr(value, f) for f in MEMORY_METADATA.values())
                )
            case Placeholder():
                return _unreadable(f"'{value}'")
            case IRValue(name) | IRBlock(name) | BlockAddress(block=IRBlock(name)):
                return self.problem_with(name)
            case DILocation():
                return self._first(value.scope, value.inlined_at)
            case StackRef(offset=offset) | FixedStackRef(offset=offset) if offset:
                return "a stack operand cannot have an offset"
            case StackRef(name=name) | BlockRef(name=name) if not PLAIN_NAME.fullmatch(name):
                return _unreadable(f"the name '{name}' here")
            case MCSymbol(name) if value.raw and not PLAIN_NAME.fullmatch(name):
                return "this symbol's name must be in quotes"
            case ShuffleMask([_]):
                return "a shuffle mask needs more than one element"
            case AsmExtraInfo() | AsmOperandKind():
                return _too_new("inline assembly with words in place of integers")
            case CFIDirective(label=MCSymbol()):
                return _unreadable("a label in a CFI directive")
            case CFIDirective(name, arguments):
                is_new = name.startswith(("llvm_register", "llvm_vector"))
                return _too_new(f"'{name}'") if is_new else self._first(*arguments)
            case MetadataDefinition(ref, node):
                is_old = isinstance(node, MetadataTuple) and all(
                    isinstance(e, MetadataRef | str) for e in node.elements
                )
                return self.problem_with(ref) if is_old else _too_new("this kind of machine metadata")
        return None

    def _first(self, *values: Value | str | int | None) -> str | None:
        return first(map(self.problem_with, values))
