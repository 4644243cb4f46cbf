"""Words and keys that we read by their place but do not know: warnings, or errors if strict."""

from collections.abc import Collection, Iterator
from itertools import starmap

from mirparse.checks.rules import Report, Rules
from mirparse.core import Choice, MachineBasicBlock, MachineInstr, Record
from mirparse.syntax import dwarf
from mirparse.syntax.build_cfi import CFI_NAMES
from mirparse.values import asm
from mirparse.values.base import Value
from mirparse.values.memory import MEMORY_FLAGS, MEMORY_METADATA, MemoryOperand
from mirparse.values.metadata import DIExpression
from mirparse.values.operands import AsmExtraInfo, AsmOperandKind, CFIDirective, Phrase
from mirparse.values.statements import BLOCK_FLAGS, INSTRUCTION_FLAGS

_BLOCK_WORDS = (*BLOCK_FLAGS, "align", "bbsections", "bb_id", "call-frame-size", "ir-block-address-taken")
_MEMORY_SOURCES = ("stack", "got", "jump-table", "constant-pool", "unknown-address", "call-entry", "custom")
_MEMORY_OPTIONS = ("align", "basealign", "addrspace", *MEMORY_METADATA)
_ASM_WORDS = (*asm.EXTRA_WORDS, *asm.KINDS[1:], "foldable")


class VocabularyRules(Rules):
    VALUES = (CFIDirective, MemoryOperand, DIExpression, AsmExtraInfo, AsmOperandKind)

    def __init__(self, report: Report, strict: bool) -> None:
        super().__init__(report, "error" if strict else "warning")

    def _unknown(self, what: str, word: str, known: Collection[str]) -> str | None:
        return None if word in known else f"unknown {what} '{word}'{self.suggest(word, known, among=what)}"

    def check_record(self, record: Record) -> None:
        for name in record.unknown_keys():
            if name in record.KEYS:
                advice = f"; an object of type '{record['type']}' cannot have it"
            else:
                advice = self.suggest(
                    name, [*record.KEYS, *["body"] * (record is self.function)], among=type(record)
                )
            self.report(
                "unknown-key", record, record.span(name, with_key=True), f"unknown key '{name}'{advice}"
            )
        for name in ("stack-id", "framePointerPolicy"):
            kind = record.KEYS[name].kind if name in record.KEYS and name in record else None
            if isinstance(kind, Choice) and record[name] not in kind.words:
                self.report("unknown-word", record, (name,), kind.complaint(record[name]))

    def check_block(self, block: MachineBasicBlock) -> None:
        label = block.label
        for listing in block.other_lists:
            self.report(
                "unknown-word",
                block,
                listing,
                self._unknown("list", listing.word, ("successors", "liveins")) or "",
            )
        if not (label.flags or label.other_attributes):
            return
        for word in (*sorted(label.flags), *(phrase.word for phrase in label.other_attributes)):
            if problem := self._unknown("block attribute", word, _BLOCK_WORDS):
                self.report("unknown-word", block, word, problem)
            elif word not in BLOCK_FLAGS or word not in label.flags:
                self.report("unknown-word", block, word, f"unknown form of the block attribute '{word}'")

    def may_fault_instructions(self) -> bool:
        return not self.inventory.flags.issubset(INSTRUCTION_FLAGS)

    def check_instruction(self, instr: MachineInstr) -> None:
        for flag in sorted(flags) if (flags := instr.content.flags) else ():
            if problem := self._unknown("instruction flag", flag, INSTRUCTION_FLAGS):
                self.report("unknown-word", instr, flag, problem)

    def check_value(self, value: Value) -> None:
        if message := next(filter(None, starmap(self._unknown, _words_in(value))), None):
            self.reject("unknown-word", message)


def _words_in(value: Value) -> Iterator[tuple[str, str, Collection[str]]]:
    """Each word of an open set: what it is, the word, and those that we know."""
    match value:
        case CFIDirective(name):
            yield "CFI directive", name, CFI_NAMES
        case MemoryOperand(pointer=pointer):
            for flag in sorted(value.flags):
                yield "memory operand flag", flag, MEMORY_FLAGS
            if isinstance(pointer, Phrase):
                yield "memory source", pointer.word, _MEMORY_SOURCES
            for option in value.other_options:
                yield "memory option", option.word, _MEMORY_OPTIONS
        case DIExpression(elements):
            words = (each.partition("(")[0] for each in elements if isinstance(each, str))
            yield from (("DWARF operation", word, dwarf.NAMES) for word in words)
        case AsmExtraInfo():
            yield from (("inline assembly word", word, _ASM_WORDS) for word in value.words)
        case AsmOperandKind(kind):
            yield from (("inline assembly word", word, _ASM_WORDS) for word in (kind, *value.words))
