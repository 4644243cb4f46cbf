"""What one line of a body says.

Instructions and blocks are mutable handles on these. Equal lines share one value, and an edit
swaps in a new one, so the printer sees what changed by comparing with what was read.
"""

import re
from collections.abc import Sequence
from dataclasses import field
from itertools import filterfalse
from operator import attrgetter
from typing import NamedTuple

from mirparse.values.base import Value, value
from mirparse.values.memory import MemoryOperand
from mirparse.values.metadata import DILocation, NodeRef
from mirparse.values.names import in_order, quote, quote_if_odd
from mirparse.values.operands import BlockRef, GlobalAddress, IRBlock, MCSymbol, Operand, Phrase
from mirparse.values.registers import PhysicalRegister, RegisterOperand

# Each in printed order.
INSTRUCTION_FLAGS = (
    *("frame-setup", "frame-destroy", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"),
    *("nuw", "nsw", "exact", "nofpexcept", "nomerge", "unpredictable", "noconvergent", "nneg"),
    *("disjoint", "nusw", "samesign", "inbounds", "lr-split", "nonnull"),
)
BLOCK_FLAGS = (
    *("address-taken", "machine-block-address-taken", "landing-pad"),
    *("inlineasm-br-indirect-target", "ehfunclet-entry", "ehscope-entry"),
    *("cleanup-funclet-entry", "ehcont-target", "label-must-be-emitted"),
)

INLINE_ASM = ("INLINEASM", "INLINEASM_BR")
PHIS = ("PHI", "G_PHI")
DEBUG_OPCODES = frozenset({"DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL"})

ATTRIBUTE_KEYWORDS = (
    *("pre-instr-symbol", "post-instr-symbol", "heap-alloc-marker", "pcsections", "mmra", "cfi-type"),
    *("deactivation-symbol", "debug-instr-number", "debug-location"),
)
ATTRIBUTE_FIELDS = tuple(keyword.replace("-", "_") for keyword in ATTRIBUTE_KEYWORDS)
_attributes_of = attrgetter(*ATTRIBUTE_FIELDS)


@value
class Attributes(Value):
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
    # llc prints a comma after `deactivation-symbol @g`, and reads it only without.
    omits_comma: bool = field(default=False, compare=False, repr=False)

    def present(self) -> list[tuple[str, Value | int]]:
        """Each keyword that is there, with its value."""
        return [pair for pair in zip(ATTRIBUTE_KEYWORDS, _attributes_of(self), strict=True) if pair[1]]

    def spelled(self) -> list[str]:
        """Each attribute that is present, as llc prints it."""
        return [f"{keyword} {given}" for keyword, given in self.present()]

    def _spell(self) -> str:
        text = ", ".join(self.spelled())
        symbol = f"deactivation-symbol {self.deactivation_symbol}"
        return text.replace(f"{symbol},", symbol) if self.omits_comma else text


NO_ATTRIBUTES = Attributes()

# By opcode, the operands that are subregister indices.
SUBREGISTER_INDICES = {
    "REG_SEQUENCE": slice(2, None, 2),
    "INSERT_SUBREG": slice(3, 4),
    "SUBREG_TO_REG": slice(3, 4),
    "EXTRACT_SUBREG": slice(2, 3),
}


def is_implicit(operand: Operand) -> bool:
    return isinstance(operand, RegisterOperand) and operand.is_implicit


class OperandGroups(NamedTuple):
    defs: tuple[Operand, ...]  # those left of `=`
    explicit: tuple[Operand, ...]
    implicit: tuple[Operand, ...]


@value
class Instruction(Value):
    """All that an instruction says."""

    opcode: str
    operands: tuple[Operand, ...] = ()
    flags: frozenset[str] = frozenset()
    attributes: Attributes = NO_ATTRIBUTES
    memory_operands: tuple[MemoryOperand, ...] = ()

    def leading_defs(self) -> int:
        """How many operands llc prints left of `=`."""
        count = 0
        for operand in self.operands:
            if not (isinstance(operand, RegisterOperand) and operand.is_def and not operand.is_implicit):
                break
            count += 1
        return count

    def operand_groups(self) -> OperandGroups:
        """The operands as llc prints them: the defs before `=`, the explicit ones and the implicit ones."""
        count = self.leading_defs()
        defs, rest = self.operands[:count], self.operands[count:]
        if self.opcode in INLINE_ASM:  # its clobbers stand in the middle, and count as any other operand
            stop = len(rest)
            while stop and is_implicit(rest[stop - 1]):
                stop -= 1
            return OperandGroups(defs, rest[:stop], rest[stop:])
        return OperandGroups(defs, tuple(filterfalse(is_implicit, rest)), tuple(filter(is_implicit, rest)))

    def subregister_index_positions(self) -> range:
        """Where an integer stands for a subregister index."""
        return range(len(self.operands))[SUBREGISTER_INDICES.get(self.opcode, slice(0))]

    def _spell(self) -> str:
        text = self.opcode
        if self.flags:
            text = " ".join([*in_order(self.flags, INSTRUCTION_FLAGS), text])
        definitions = ""
        arguments: list[str] = []
        for operand in self.operands:
            spelled = operand._text or operand.text
            if arguments or (defined := spelled.removeprefix("def ")) == spelled:
                arguments.append(spelled)
            else:
                definitions += f", {defined}" if definitions else defined
        if self.attributes is not NO_ATTRIBUTES and self.attributes.text:
            arguments.append(self.attributes.text)
        if arguments:
            text = f"{text} {', '.join(arguments)}"
        separator = " :: "
        for access in self.memory_operands:
            text += separator + (access._text or access.text)
            separator = ", "
        return f"{definitions} = {text}" if definitions else text


@value
class Label(Value):
    """All that the header of a block says."""

    number: int
    name: str = ""
    ir_block: IRBlock | None = None
    flags: frozenset[str] = frozenset()  # of BLOCK_FLAGS, and any that we do not know
    ir_block_address_taken: IRBlock | None = None
    alignment: int | None = None
    section: int | str | None = None
    bb_id: int | None = None
    clone_id: int | None = None
    call_frame_size: int | None = None
    other_attributes: tuple[Phrase, ...] = ()  # those that we do not know, and that take arguments
    # An odd name as it was read: raw, as llc 22 prints it, or in quotes, as trunk does.
    odd_name: str = field(default="", compare=False, repr=False)
    clone_separator: str = field(default=" ", compare=False, repr=False)  # trunk also reads '.' and ', '

    @property
    def ir_name(self) -> str:
        """The IR block's name, whichever way it is given. A reference may repeat it."""
        named = self.ir_block and self.ir_block.name
        return self.name or (named if isinstance(named, str) else "")

    def spelled_id(self) -> str:
        """The label without its attributes, such as `bb.1.entry`."""
        if not self.name:
            return f"bb.{self.number}"
        return f"bb.{self.number}.{self.name if self.name == self.odd_name else quote_if_odd(self.name)}"

    @property
    def has_quoted_name(self) -> bool:
        """Whether the name is written in quotes."""
        return bool(self.name) and (self.odd_name == quote(self.name) or self.spelled_id().endswith('"'))

    def spelled_attributes(self) -> list[str]:
        """Each attribute in the brackets, as llc prints it."""
        words = in_order(self.flags, BLOCK_FLAGS)
        if taken := self.ir_block_address_taken:
            is_raw = taken.name == self.odd_name and re.fullmatch(r"[^\d<,)][^,)]*[^,)\s]", self.odd_name)
            spelled = f"%ir-block.{self.odd_name}" if is_raw else taken
            words.insert(len(self.flags.intersection(BLOCK_FLAGS[:2])), f"ir-block-address-taken {spelled}")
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
        return [*words, *map(str, self.other_attributes)]

    def _spell(self) -> str:
        attributes = ", ".join(self.spelled_attributes())
        return f"{self.spelled_id()} ({attributes}):" if attributes else f"{self.spelled_id()}:"


@value
class Successor(Value):
    """An item of `successors:`, with its weight as written."""

    block: BlockRef
    weight: int | None = None

    def _spell(self) -> str:
        return self.block.text if self.weight is None else f"{self.block.text}(0x{self.weight:08x})"

    @property
    def as_written(self) -> str:
        return self.block.as_written + self.text.removeprefix(self.block.text)


CERTAINTY = 0x80000000  # the weight of a probability of 1
UNKNOWN_WEIGHT = 0xFFFFFFFF


def scaled_weights(successors: Sequence[Successor]) -> list[int]:
    """The weights as llc scales them, so that they sum to about CERTAINTY."""
    weights = [successor.weight or 0 for successor in successors]
    if unknown := weights.count(UNKNOWN_WEIGHT):  # these share what the others leave
        left = CERTAINTY - (sum(weights) - unknown * UNKNOWN_WEIGHT)
        weights = [max(left, 0) // unknown if weight == UNKNOWN_WEIGHT else weight for weight in weights]
        if left >= 0:
            return weights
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

    def _spell(self) -> str:
        return self.register.text if self.lane_mask is None else f"{self.register}:0x{self.lane_mask:016X}"


@value
class BlockListing(Value):
    """A line below a label that is like `liveins:`, but whose word we do not know."""

    word: str
    operands: tuple[Operand, ...] = ()

    def _spell(self) -> str:
        return f"{self.word}: {', '.join(each.text for each in self.operands)}".rstrip()
