"""Changes a line of a body as little as an edit allows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mirparse import alignment
from mirparse.model.operands import BlockRef
from mirparse.model.registers import RegisterOperand
from mirparse.model.statements import INSTRUCTION_FLAGS, Instruction, Label, Line, Successor
from mirparse.printing.canonical import with_comment
from mirparse.syntax import parser
from mirparse.syntax.parser import Span

Edit = tuple[int, int, str]


def apply(text: str, edits: list[Edit]) -> str:
    """Edits do not overlap. Those at one offset are applied in the order given."""
    pieces: list[str] = []
    done = 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        pieces += text[done:start], replacement
        done = max(done, end)
    return "".join(pieces) + text[done:]


def spelling(value: Any) -> str:
    """Like `str`, but a block reference keeps the name that it repeats."""
    if isinstance(value, Successor):
        return value.block.text_with_name + value.text.removeprefix(value.block.text)
    return value.text_with_name if isinstance(value, BlockRef) else str(value)


def rejoin(text: str, spans: Sequence[Span], old: Sequence[Any], new: Sequence[Any]) -> str:
    """The list that `spans` cover, with new items. Those that stay keep their spelling and spacing."""
    old_texts, new_texts = list(map(spelling, old)), list(map(spelling, new))
    pieces = []
    for position, index in enumerate(alignment.counterparts(old_texts, new_texts)):
        if position:
            gap = text[spans[index - 1].end : spans[index].start] if index else ", "
            # Between two attributes the comma may have been left out.
            same_neighbours = (
                index and old_texts[index - 1 : index + 1] == new_texts[position - 1 : position + 1]
            )
            pieces.append(gap if "," in gap or same_neighbours else ", ")
        if index is None:
            pieces.append(new_texts[position])
        elif old_texts[index] == new_texts[position]:
            pieces.append(text[spans[index].start : spans[index].end])
        else:
            pieces.append(_changed(text, spans[index], old[index], new[position]))
    return "".join(pieces)


def _changed(text: str, span: Span, old: Any, new: Any) -> str:
    """Where only the register or the block differs, the rest keeps its spelling."""
    if isinstance(old, RegisterOperand) and isinstance(new, RegisterOperand):
        if replace(old, register=new.register) == new:
            [register] = (span.parts[0] if span.name == "operand" else span).all("register")
            return text[span.start : register.start] + new.register.text + text[register.end : span.end]
    elif isinstance(old, Successor) and isinstance(new, Successor) and old.weight == new.weight:
        return spelling(new.block) + text[span.parts[0].end : span.end]
    return spelling(new).removeprefix("def ") if span.name == "definition" else spelling(new)


def patch_instruction(line: Line, new: Instruction, opens_bundle: bool, comment: str) -> str:
    text, old = line.text, line.instruction
    assert old
    whole = parser.outline("line", text)
    [span] = whole.all("instruction")
    [opcode] = span.all("opcode")
    left, right = span.all("definition"), span.all("operand", "mark", "attribute")
    flags, accesses = span.all("INSTRUCTION_FLAG"), span.all("memory_operand")
    head = (flags or [opcode])[0].start
    colons = span.all("DOUBLE_COLON")
    arguments_end = next(
        part.end for part in reversed(span.parts) if not colons or part.end <= colons[0].start
    )
    edits: list[Edit] = []

    # Defs stay on the side of `=` that they were written on, for as long as they are the same in number.
    count = new.leading_defs()
    if count == old.leading_defs() and (
        len(left) <= count or new.operands[: len(left)] == old.operands[: len(left)]
    ):
        count = len(left)
    if left and count:
        old_defs, new_defs = old.operands[: len(left)], new.operands[:count]
        joined = rejoin(text, left, old_defs, new_defs)
        edits.append(
            (
                left[0].start,
                left[-1].end,
                joined.replace(", def ", ", ").removeprefix("def ") if new_defs != old_defs else joined,
            )
        )
    elif left or count:
        definitions = ", ".join(str(operand).removeprefix("def ") for operand in new.operands[:count])
        edits.append((span.start, head, definitions and f"{definitions} = "))

    if new.flags != old.flags:
        kept = [word for flag in flags if (word := text[flag.start : flag.end]) in new.flags]
        words = [*kept, *sorted(new.flags - old.flags, key=INSTRUCTION_FLAGS.index)]
        edits.append((head, opcode.start, "".join(f"{word} " for word in words)))
    edits.append((opcode.start, opcode.end, new.opcode))

    old_arguments = [*old.operands[len(left) :], *old.attributes.spelled()]
    new_arguments = [*new.operands[count:], *new.attributes.spelled()]
    if right and new_arguments and len(right) == len(old_arguments):
        # A stray comma is not allowed after every attribute.
        end = right[-1].end if new.attributes == old.attributes else arguments_end
        edits.append((right[0].start, end, rejoin(text, right, old_arguments, new_arguments)))
    elif list(map(spelling, old_arguments)) != list(map(spelling, new_arguments)):
        edits.append((opcode.end, arguments_end, f" {', '.join(map(spelling, new_arguments))}".rstrip()))

    if accesses and new.memory_operands:
        edits.append(
            (
                accesses[0].start,
                accesses[-1].end,
                rejoin(text, accesses, old.memory_operands, new.memory_operands),
            )
        )
    elif accesses or new.memory_operands:
        spelled = ", ".join(map(str, new.memory_operands))
        edits.append((arguments_end, span.end, spelled and f" :: {spelled}"))

    end = (whole.all("bundle_start") or [span])[0].end
    if opens_bundle != line.opens_bundle:
        edits.append((span.end, end, " {" * opens_bundle))
    code, rest = apply(text[:end], edits), text[end:]
    if comment != line.comment:
        ending = rest[len(rest.rstrip("\r\n")) :]
        gap = rest[: rest.index(";")] if ";" in rest and "/*" not in rest else " "
        rest = (comment and gap + comment) + ending
    return with_comment(code, " ").rstrip(" ") + rest if rest.lstrip().startswith(";") else code + rest


def patch_label(line: Line, new: Label) -> str:
    text, old = line.text, line.label
    assert old
    [span] = parser.outline("line", text).all("label")
    name, colon, attributes = span.parts[0], span.parts[-1], span.all("block_attribute")
    edits: list[Edit] = []
    if new[:2] != old[:2]:
        edits.append((name.start, name.end, new.spelled_id()))
    old_words, new_words = old.spelled_attributes(), new.spelled_attributes()
    if new_words != old_words:
        written = [" ".join(text[each.start : each.end].split()) for each in attributes]
        words = [word for word in written if word in new_words] + [
            word for word in new_words if word not in written
        ]
        opening = span.all("LPAR")
        gap = text[name.end : opening[0].start] if opening else " "
        edits.append((name.end, colon.start, f"{gap}({', '.join(words)})" if words else ""))
    return apply(text, edits)


def patch_list(line: Line, new: Sequence[Any]) -> str:
    """A `successors:` or `liveins:` line with other items."""
    text, old = line.text, line.successors or line.liveins or ()
    [span] = parser.outline("line", text).all("successor_list", "livein_list")
    items = span.all("successor", "livein")
    if items and new:
        return apply(text, [(items[0].start, items[-1].end, rejoin(text, items, old, new))])
    return apply(text, [(span.parts[1].end, span.end, f" {', '.join(map(spelling, new))}".rstrip())])
