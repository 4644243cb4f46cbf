"""A function as `llc -run-pass=none` would print it, line by line.

It is the text that directives are tied to. Keys that the file leaves out are left out here too.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from mirparse.container import layout
from mirparse.container.nodes import FlowList, FlowMap, Tree
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.directives.pieces import squeezed
from mirparse.memo import memoized
from mirparse.syntax.parser import MIR
from mirparse.targets import Opcode
from mirparse.values.base import Value
from mirparse.values.memory import MemoryOperand
from mirparse.values.names import in_order
from mirparse.values.operands import Immediate, Operand, StackRef
from mirparse.values.registers import RegisterOperand, VirtualRegister
from mirparse.values.statements import INLINE_ASM, INSTRUCTION_FLAGS, Successor, scaled_weights
from mirparse.values.types import ScalarType


class Sections(NamedTuple):
    """The items of an instruction's line, or of a block's list, without what separates them."""

    defs: Sequence[str] = ()
    flags: Sequence[str] = ()
    opcode: Sequence[str] = ()
    explicit: Sequence[str] = ()
    tail: Sequence[str] = ()  # implicit operands and attributes
    memory: Sequence[str] = ()


class PrintedLine(NamedTuple):
    node: object  # the instruction, block or function that it is part of
    role: Hashable  # which of the node's lines it is
    text: str  # with its spaces squeezed, as FileCheck sees it
    sections: Sections | None = None

    @property
    def key(self) -> Hashable:
        return self.node, self.role


@memoized(1 << 14)
def tokens_of(text: str) -> tuple[str, ...]:
    """The tokens and the spaces between them, which together make up the text."""
    found, done = [], 0
    for start, end in MIR.lexer.spans(text):
        if start > done:
            found.append(text[done:start])
        found.append(text[start:end])
        done = end
    return (*found, text[done:]) if done < len(text) else tuple(found)


def translated(text: str, names: Mapping[str, str]) -> str:
    return "".join([names.get(token, token) for token in tokens_of(text)]) if names else text


class PrintingAssumptions(NamedTuple):
    """What the tables decided for a function, so that a name that they lack does not change how it prints."""

    opcodes: dict[object, str]  # by instruction
    falls_through: dict[object, bool | None]  # by a block's last instruction; None if it is not known
    subregister_indices: dict[Operand, Operand]  # by number


class PrintedFunction:
    """If the function is a copy, `twins` gives the nodes for its lines. `earlier` is from before an edit."""

    def __init__(
        self,
        function: MachineFunction,
        is_simplified: bool,
        twins: Mapping[object, object] | None = None,
        earlier: PrintingAssumptions | None = None,
    ) -> None:
        self.function = function
        self._twins = twins or {}
        self._earlier = earlier or PrintingAssumptions({}, {}, {})
        self.assumptions = PrintingAssumptions({}, {}, dict(self._earlier.subregister_indices))
        self._is_simplified = is_simplified  # as by -simplify-mir
        registers = function.virtual_registers()
        self.register_count = len(registers)
        self._facts = {each.name: function.register_info(each) for each in registers}
        self._has_types = any(facts.type for facts in self._facts.values())
        self._defined = {each.register.name for each in function.virtual_operands() if each.is_def}
        self.numbers = dict(_numbers(function, registers))
        self._renumbered = {old: new for old, new in self.numbers.items() if old != new}
        self._spelled: dict[Hashable, str] = {}
        self.lines = [*self._key_lines(registers)]
        for block in function.blocks:
            self.lines += self._block_lines(block)

    def _line(self, node: object, role: Hashable, text: str, sections: Sections | None = None) -> PrintedLine:
        return PrintedLine(self._twins.get(node, node), role, text, sections)

    def _key_lines(self, registers: list[VirtualRegister]) -> Iterator[PrintedLine]:
        function, seen = self.function, dict[str, int]()
        tree = function.to_tree() | {"registers": list(self._register_entries(registers))}
        keys = (layout.entry(key, tree[key], 0) for key in in_order(frozenset(tree), tuple(function.KEYS)))
        text = squeezed("\n".join(["---", *keys, layout.BODY_HEADER]))
        for line in text.split("\n"):
            line = translated(line, self._renumbered) if "%" in line else line
            seen[line] = seen.get(line, 0) + 1
            yield self._line(function, (line, seen[line]), line)

    def _register_entries(self, registers: list[VirtualRegister]) -> Iterator[Tree]:
        defaults: dict[str, Tree] = {"preferred-register": "", "flags": FlowList()}
        if self._is_simplified:
            defaults = {}
        for number, register in enumerate(registers):
            if isinstance(register.name, int):
                entry = self.function.registers.get(register.name)
                stated = entry.to_tree() if entry else {}
                class_or_bank = self._facts[register.name].class_or_bank
                facts: dict[str, Tree] = {"id": number, "class": class_or_bank or "_"}
                yield FlowMap(facts | defaults | stated | facts)  # the facts stand first, and prevail

    def _block_lines(self, block: MachineBasicBlock) -> Iterator[PrintedLine]:
        if block is not self.function.blocks[0]:
            yield self._line(block, "separator", " ")
        yield self._line(block, "label", f" {self._text(block.label)}")
        lists = {"successors": self._successors(block), "liveins": list(block.liveins) or None}
        for name, items in lists.items():
            if items is not None:
                parts = Sections(opcode=(name,), explicit=tuple(map(self._text, items)))
                yield self._line(block, name, f" {name}: {', '.join(parts.explicit)}".rstrip(), parts)
        instrs, head = list(block.instructions), None
        if instrs and any(items is not None for items in lists.values()):
            yield self._line(block, "gap", " ")
        for instr, following in zip_longest(instrs, instrs[1:]):
            is_continued = following is not None and following.bundled
            yield self._instruction_line(instr, opens_bundle=is_continued and not head)
            if head and not is_continued:
                yield self._line(head, "brace", " }")
            head = (head or instr) if is_continued else None

    def _successors(self, block: MachineBasicBlock) -> list[Successor] | None:
        """None where llc prints no such line."""
        if block.successors and not self._is_simplified:
            successors, inferred = list(block.successors), []
        else:
            inferred = self._inferred_successors(block)
            successors = inferred if block.successors is None else list(block.successors)
        if not (successors or inferred):
            return None
        weights = scaled_weights(successors) if successors else []
        if self._is_simplified and len(set(weights)) <= 1:
            plain = [Successor(each.block) for each in successors]
            return None if plain == inferred else plain
        return [Successor(each.block, weight) for each, weight in zip(successors, weights, strict=True)]

    def _inferred_successors(self, block: MachineBasicBlock) -> list[Successor]:
        edges, blocks = block.out_edges(inferred=True), self.function.blocks
        targets = [edge.target for edge in edges if edge.certain]
        if block is not blocks[-1] and block.instructions:
            following = blocks[blocks.index(block) + 1]
            last = self._twins.get(block.instructions[-1], block.instructions[-1])
            falls_through = None if len(targets) < len(edges) else following in targets
            self.assumptions.falls_through[last] = falls_through
            fell_through = self._earlier.falls_through.get(last, falls_through)
            # Where either side of the edit leaves it open, it stays as it was, unless a branch leads there.
            is_named = any(following.ref in instr.content.operands for instr in block.instructions[-3:])
            if None in (falls_through, fell_through) and not is_named:
                targets = [each for each in targets if each is not following]
                targets += [following] if fell_through else []
        return [Successor(each.ref) for each in targets]

    def _operands(self, instr: MachineInstr) -> Sequence[Operand]:
        """With names for subregister indices, and with the notes that llc gives inline assembly's numbers."""
        operands, names = instr.content.operands, self.assumptions.subregister_indices
        if instr.opcode in INLINE_ASM:
            return [
                number.with_comment(words.text)
                if isinstance(number, Immediate) and words != number
                else number
                for number, words in zip(operands, instr.symbolic_operands(), strict=True)
            ]
        if not (positions := instr.content.subregister_index_positions()):
            return operands
        named = instr.symbolic_operands()
        for position in positions:
            if named[position] != operands[position]:
                names[operands[position]] = named[position]
            named[position] = names.get(operands[position], named[position])
        return named

    def _instruction_line(self, instr: MachineInstr, opens_bundle: bool) -> PrintedLine:
        content = instr.content
        self.assumptions.opcodes[self._twins.get(instr, instr)] = content.opcode
        count, is_asm = content.leading_defs(), content.opcode in INLINE_ASM
        untyped = self._untyped_positions(instr) if self._has_types else ()
        flags = in_order(content.flags, INSTRUCTION_FLAGS) if content.flags else []
        defs: list[str] = []
        explicit: list[str] = []
        tail: list[str] = []
        for position, operand in enumerate(self._operands(instr)):
            if type(operand) is not RegisterOperand:
                explicit.append(self._text(operand))
                continue
            if operand.tied_to is not None and _has_only_implied_ties(instr):
                operand = operand.replace(tied_to=None)
            text = self._register_text(operand, position < count, position not in untyped)
            is_last = operand.is_implicit and not is_asm
            (defs if position < count else tail if is_last else explicit).append(text)
        tail += content.attributes.spelled() if content.attributes.text else ()
        memory = tuple(map(self._text, content.memory_operands))
        text = f" {', '.join(defs)} = " if count else " "
        text += " ".join([*flags, content.opcode, ", ".join(explicit + tail)]).rstrip()
        if memory:
            text += f" :: {', '.join(memory)}"
        parts = Sections(tuple(defs), tuple(flags), (content.opcode,), tuple(explicit), tuple(tail), memory)
        return self._line(instr, "instruction", text + " {" * opens_bundle, parts)

    def _untyped_positions(self, instr: MachineInstr) -> set[int]:
        target, operands = self.function.target, instr.content.operands
        description = target and (
            target.opcode(instr.opcode) or target.opcode(self._earlier.opcodes.get(instr, ""))
        )
        if description:
            return untyped_positions(description, [self._type_of(each) for each in operands])
        return {  # as in the body, which was likely pasted from llc
            position
            for position, each in enumerate(operands)
            if isinstance(each, RegisterOperand) and not (each.is_def or each.type)
        }

    def _type_of(self, operand: Operand) -> Value | None:
        if type(operand) is RegisterOperand and type(operand.register) is VirtualRegister:
            return self._facts[operand.register.name].type
        return None

    def _register_text(self, operand: RegisterOperand, is_leading: bool, shows_type: bool) -> str:
        key = operand.text, is_leading, shows_type
        if (text := self._spelled.get(key)) is None:
            register, shown, type = operand.register, None, None
            if isinstance(register, VirtualRegister):
                name, type, _ = self._facts[register.name]
                shown = (name or "_") if is_leading or register.name not in self._defined else None
                if number := self._renumbered.get(register.text):
                    register = VirtualRegister(int(number[1:]))
            flags, type = operand.flags - {"debug-use"}, type if shows_type else None
            as_written = operand.register, operand.flags, operand.class_or_bank, operand.type
            if (register, flags, shown, type) != as_written:
                operand = operand.replace(register=register, flags=flags, class_or_bank=shown, type=type)
            text = self._spelled[key] = operand.text.removeprefix("def " * is_leading)
        return text

    def _text(self, value: Value) -> str:
        if (text := self._spelled.get(value.text)) is None:
            named = value.rewrite(self._with_stack_name) if "%stack." in value.text else value
            text = (_as_llc_prints(named) if isinstance(named, MemoryOperand) else named).text
            text = self._spelled[value.text] = squeezed(translated(text, self._renumbered))
        return text

    def _with_stack_name(self, value: Value) -> Value:
        named = self.function.stack.get(value.id) if isinstance(value, StackRef) else None
        return value.replace(name=named.name or "") if named else value


def untyped_positions(description: Opcode, types: Sequence[object]) -> set[int]:
    """Operands printed with no type: of those that must share one, llc prints it only on the first."""
    untyped, printed = set(), set()
    for position, (type, info) in enumerate(zip(types, description.operands, strict=False)):
        if info.type_variable in printed and "variadic" not in description.properties:
            untyped.add(position)
        elif type and info.type_variable is not None:
            printed.add(info.type_variable)
    return untyped


def _numbers(function: MachineFunction, registers: list[VirtualRegister]) -> Iterator[tuple[str, str]]:
    """Each token that holds a number, as the file has it and as llc prints it."""
    for number, register in enumerate(registers):
        if isinstance(register.name, int):
            yield register.text, f"%{number}"
    for number, block in enumerate(function.blocks):
        yield block.ref.text, f"%bb.{number}"
        label = block.label if block.label.number == number else block.label.replace(number=number)
        yield block.label.spelled_id(), label.spelled_id()
    for number, each in enumerate(function.stack):
        yield StackRef(each.id, each.name or "").text, StackRef(number, each.name or "").text
    for number, fixed in enumerate(reversed(function.fixed_stack)):
        yield f"%fixed-stack.{fixed.id}", f"%fixed-stack.{number}"


def _has_only_implied_ties(instr: MachineInstr) -> bool:
    description = instr.description
    return description is not None and instr.ties.items() <= set(description.ties)


def _as_llc_prints(access: MemoryOperand) -> MemoryOperand:
    """llc states an alignment unless it equals the size, and a base alignment unless it equals that."""
    size, alignment = access.byte_size, access.alignment
    if not (size and alignment):
        return access
    base = access.replace(offset=0).alignment
    return access.replace(
        size=ScalarType(size * 8) if isinstance(access.size, int) else access.size,
        align=None if alignment == size else alignment,
        base_align=None if base == alignment else base,
    )
