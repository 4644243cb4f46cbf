"""What one line of a body says, as frozen values.

Instructions and blocks are mutable handles on these. Equal lines share one value, and an edit
swaps in a new one, so the printer sees what changed by comparing with what was read.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from mirparse.model.memory import MemoryOperand
from mirparse.model.metadata import DILocation, NodeRef
from mirparse.model.operands import PLAIN_NAME, BlockRef, GlobalAddress, IRBlock, MCSymbol, Operand
from mirparse.model.registers import PhysicalRegister, RegisterOperand
from mirparse.model.value import Value, quote, value

INSTRUCTION_FLAGS = (
    *("frame-setup", "frame-destroy", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"),
    *("nuw", "nsw", "exact", "nofpexcept", "nomerge", "unpredictable", "noconvergent", "nneg"),
    *("disjoint", "nusw", "samesign", "inbounds", "lr-split"),
)
BLOCK_FLAGS = (
    *("address-taken", "machine-block-address-taken", "landing-pad"),
    *("inlineasm-br-indirect-target", "ehfunclet-entry", "ehscope-entry"),
)


class _Spelling:
    """Calls `spell` on first use. Equal lines share a statement, so most of printing is this lookup."""

    def __get__(self, instance: Any, owner: type) -> str:
        text: str = instance.spell()
        instance.__dict__["text"] = text
        return text


class Attributes(NamedTuple):
    """What can follow the operands, in its fixed order. Each field is named after its keyword."""

    pre_instr_symbol: MCSymbol | None = None
    post_instr_symbol: MCSymbol | None = None
    heap_alloc_marker: NodeRef | None = None
    pcsections: NodeRef | None = None
    mmra: NodeRef | None = None
    cfi_type: int | None = None
    deactivation_symbol: GlobalAddress | None = None
    debug_instr_number: int | None = None
    debug_location: NodeRef | DILocation | None = None

    def spelled(self) -> list[str]:
        return [
            f"{keyword} {given}" for keyword, given in zip(ATTRIBUTE_KEYWORDS, self, strict=True) if given
        ]


ATTRIBUTE_KEYWORDS = tuple(name.replace("_", "-") for name in Attributes._fields)
NO_ATTRIBUTES = Attributes()


class _InstructionFields(NamedTuple):
    opcode: str
    operands: tuple[Operand, ...] = ()
    flags: frozenset[str] = frozenset()
    attributes: Attributes = NO_ATTRIBUTES
    memory_operands: tuple[MemoryOperand, ...] = ()


class Instruction(_InstructionFields):
    text = _Spelling()

    def __deepcopy__(self, memo: object) -> "Instruction":
        return self

    def leading_defs(self) -> int:
        """How many operands llc prints left of `=`."""
        count = 0
        for operand in self.operands:
            if not (isinstance(operand, RegisterOperand) and operand.is_def and not operand.is_implicit):
                break
            count += 1
        return count

    def values(self) -> Iterator[Value]:
        """Everything that the instruction mentions, in the order of the text."""
        yield from self.operands
        yield from (given for given in self.attributes if isinstance(given, Value))
        yield from self.memory_operands

    def __str__(self) -> str:
        return self.text

    def spell(self) -> str:
        text, operands, flags, attributes, memory_operands = self
        arguments = [operand.text for operand in operands]
        if flags:
            text = " ".join([*sorted(flags, key=INSTRUCTION_FLAGS.index), text])
        definitions = []
        while arguments and arguments[0].startswith("def "):
            definitions.append(arguments.pop(0).removeprefix("def "))
        if definitions:
            text = f"{', '.join(definitions)} = {text}"
        if attributes is not NO_ATTRIBUTES:
            arguments += attributes.spelled()
        if arguments:
            text = f"{text} {', '.join(arguments)}"
        if memory_operands:
            text = f"{text} :: {', '.join([access.text for access in memory_operands])}"
        return text


class _LabelFields(NamedTuple):
    number: int
    name: str = ""
    ir_block: IRBlock | None = None
    flags: frozenset[str] = frozenset()  # of BLOCK_FLAGS
    ir_block_address_taken: IRBlock | None = None
    alignment: int | None = None
    section: int | str | None = None
    bb_id: int | None = None
    clone_id: int | None = None
    call_frame_size: int | None = None
    raw_name: str = ""  # an odd name that was read without quotes, as llc 22 prints it


class Label(_LabelFields):
    """The header of a block."""

    text = _Spelling()

    @property
    def ir_name(self) -> str:
        """The IR block's name, whichever way it is given. A reference may repeat it."""
        return self.name or (
            self.ir_block.name if self.ir_block and isinstance(self.ir_block.name, str) else ""
        )

    def spelled_id(self) -> str:
        if not self.name:
            return f"bb.{self.number}"
        bare = self.name == self.raw_name or PLAIN_NAME.fullmatch(self.name)
        return f"bb.{self.number}.{self.name if bare else quote(self.name)}"

    def spelled_attributes(self) -> list[str]:
        words = sorted(self.flags, key=BLOCK_FLAGS.index)
        if self.ir_block_address_taken:
            after = len(self.flags.intersection(BLOCK_FLAGS[:2]))
            taken = self.ir_block_address_taken
            is_raw = taken.name == self.raw_name and re.fullmatch(r"[^\d<,)][^,)]*[^,)\s]", self.raw_name)
            spelled = f"%ir-block.{self.raw_name}" if is_raw else taken
            words.insert(after, f"ir-block-address-taken {spelled}")
        if self.ir_block:
            words.insert(0, self.ir_block.text)
        if self.alignment is not None:
            words.append(f"align {self.alignment}")
        if self.section is not None:
            words.append(f"bbsections {self.section}")
        if self.bb_id is not None:
            words.append(f"bb_id {self.bb_id}" + ("" if self.clone_id is None else f" {self.clone_id}"))
        if self.call_frame_size is not None:
            words.append(f"call-frame-size {self.call_frame_size}")
        return words

    def __str__(self) -> str:
        return self.text

    def spell(self) -> str:
        attributes = ", ".join(self.spelled_attributes())
        return f"{self.spelled_id()} ({attributes}):" if attributes else f"{self.spelled_id()}:"


@value
class Successor(Value):
    """An item of `successors:`, with its weight as written."""

    block: BlockRef
    weight: int | None = None

    def spell(self) -> str:
        return self.block.text if self.weight is None else f"{self.block.text}(0x{self.weight:08x})"


CERTAINTY = 0x80000000  # the weight of a probability of 1


def scaled_weights(successors: Sequence[Successor]) -> list[int]:
    """The weights as llc scales them, so that they sum to about CERTAINTY."""
    weights = [successor.weight or 0 for successor in successors]
    if not any(weights):
        weights = [1] * len(weights)
    total = sum(weights)
    return [(weight * CERTAINTY + total // 2) // total for weight in weights]


def joined_successors(first: tuple[Successor, ...], second: tuple[Successor, ...]) -> tuple[Successor, ...]:
    """Two `successors:` lines as one. llc scales the weights after each line."""
    return (*map(Successor, (s.block for s in first), scaled_weights(first)), *second) if second else first


@value
class LiveIn(Value):
    """An item of a block's `liveins:`. No mask means all lanes."""

    register: PhysicalRegister
    lane_mask: int | None = None

    def spell(self) -> str:
        return self.register.text if self.lane_mask is None else f"{self.register}:0x{self.lane_mask:016X}"


class Line(NamedTuple):
    """A line as it was read: its text, from indentation to line ending, and what it says."""

    text: str
    label: Label | None = None
    successors: tuple[Successor, ...] | None = None
    liveins: tuple[LiveIn, ...] | None = None
    instruction: Instruction | None = None
    opens_bundle: bool = False
    closes_bundle: bool = False
    comment: str = ""  # from its `;` on
    references: tuple[Value, ...] = ()  # the values that the function has to resolve

    def __deepcopy__(self, memo: object) -> "Line":
        return self
