"""Words and keys that we read by their place but do not know: warnings, or errors if strict."""

from collections.abc import Collection

from mirparse.checks.findings import Findings, Rules, first
from mirparse.model.block import MachineBasicBlock
from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import Record
from mirparse.model.kinds import Choice
from mirparse.syntax import dwarf
from mirparse.syntax.build_cfi import CFI_NAMES
from mirparse.values.base import Value
from mirparse.values.memory import MEMORY_FLAGS, MEMORY_METADATA, MemoryOperand
from mirparse.values.metadata import DIExpression
from mirparse.values.operands import AsmExtraInfo, AsmOperandKind, CFIDirective, Phrase
from mirparse.values.statements import BLOCK_FLAGS, INSTRUCTION_FLAGS

_BLOCK_WORDS = (*BLOCK_FLAGS, "align", "bbsections", "bb_id", "call-frame-size", "ir-block-address-taken")
_MEMORY_SOURCES = ("stack", "got", "jump-table", "constant-pool", "unknown-address", "call-entry", "custom")
_MEMORY_OPTIONS = ("align", "basealign", "addrspace", *MEMORY_METADATA)
_ASM_WORDS = (
    *(
        "sideeffect",
        "mayload",
        "maystore",
        "isconvergent",
        "alignstack",
        "unwind",
        "attdialect",
        "inteldialect",
    ),
    *("reguse", "regdef", "regdef-ec", "clobber", "imm", "mem", "func", "foldable"),
)


class VocabularyRules(Rules):
    VALUES = (CFIDirective, MemoryOperand, DIExpression, AsmExtraInfo, AsmOperandKind)

    def __init__(self, findings: Findings, strict: bool) -> None:
        super().__init__(findings, "error" if strict else "warning")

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
            self.report(record, (name,), f"unknown key '{name}'{advice}", key_itself=True)
        for name in ("stack-id", "framePointerPolicy"):
            kind = record.KEYS[name].kind if name in record.KEYS and name in record else None
            if isinstance(kind, Choice) and record[name] not in kind.words:
                self.report(record, (name,), kind.complaint(record[name]))

    def check_block(self, block: MachineBasicBlock) -> None:
        for word in (*sorted(block.label.flags), *(phrase.word for phrase in block.label.other_attributes)):
            if problem := self._unknown("block attribute", word, _BLOCK_WORDS):
                self.report(block, word, problem)
            elif word not in BLOCK_FLAGS or word not in block.label.flags:
                self.report(block, word, f"unknown form of the block attribute '{word}'")

    def check_instruction(self, instr: MachineInstr) -> None:
        for flag in sorted(flags) if (flags := instr.content.flags) else ():
            if problem := self._unknown("instruction flag", flag, INSTRUCTION_FLAGS):
                self.report(instr, flag, problem)

    def problem_with(self, value: Value) -> str | None:
        match value:
            case CFIDirective(name):
                return self._unknown("CFI directive", name, CFI_NAMES)
            case MemoryOperand(pointer=pointer):
                return (
                    first(
                        self._unknown("memory operand flag", each, MEMORY_FLAGS)
                        for each in sorted(value.flags)
                    )
                    or (
                        isinstance(pointer, Phrase)
                        and self._unknown("memory source", pointer.word, _MEMORY_SOURCES)
                    )
                    or first(
                        self._unknown("memory option", o.word, _MEMORY_OPTIONS) for o in value.other_options
                    )
                )
            case DIExpression(elements):
                words = (each.partition("(")[0] for each in elements if isinstance(each, str))
                return first(self._unknown("DWARF operation", word, dwarf.NAMES) for word in words)
            case AsmExtraInfo(words):
                return first(self._unknown("inline assembly word", word, _ASM_WORDS) for word in words)
            case AsmOperandKind(kind, words=words):
                return first(
                    self._unknown("inline assembly word", word, _ASM_WORDS) for word in (kind, *words)
                )
        return None
