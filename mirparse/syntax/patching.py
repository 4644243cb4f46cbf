"""Changes a line of a body as little as an edit allows."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from mirparse import alignment
from mirparse.diagnostics import MirError
from mirparse.syntax.build_lines import OPERAND_RULES, WORD_RULES
from mirparse.syntax.line import Line
from mirparse.syntax.parser import Outline, Parser
from mirparse.values.base import Value
from mirparse.values.names import in_order
from mirparse.values.statements import INSTRUCTION_FLAGS, Instruction, Label

Edit = tuple[int, int, str]

_RESPELLED = ("definition", "operand", "memory_operand", "successor", "livein")


def apply(text: str, edits: list[Edit]) -> str:
    """Edits do not overlap. Those at one offset are applied in the order given."""
    pieces: list[str] = []
    done = 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        pieces += text[done:start], replacement
        done = max(done, end)
    return "".join(pieces) + text[done:]


def with_comment(code: str, comment: str) -> str:
    # No release reads a `;` comment straight after a `/* */` one, but all read a stray comma.
    return f"{code}{',' * code.endswith('*/')} {comment}" if comment else code


def spelling(value: Value | str) -> str:
    return value if isinstance(value, str) else value.as_written


def respelled(parser: Parser, rule: str, written: str, old: Value, new: Value) -> str:
    """`written`, which spells `old`, made to spell `new`. Where only tokens are swapped, the rest stays."""
    if isinstance(old, Instruction) and isinstance(new, Instruction):
        return patch_instruction(Line(written, parser, old), new, False, "")
    if isinstance(old, Label) and isinstance(new, Label):
        return patch_label(Line(written, parser, label=old), new)
    before, after = (each.as_written.removeprefix("def " * (rule == "definition")) for each in (old, new))
    if written == before:
        return after
    tokens, olds, news = map(parser.lexer.tokens, (written, before, after))
    if len(olds) == len(news):
        places = {y: x for x, y in alignment.matches(tokens, olds)}
        changed = [n for n in range(len(olds)) if olds[n] != news[n]]
        if all(n in places for n in changed):
            spans = parser.lexer.spans(written)
            patched = apply(written, [(*spans[places[n]], news[n]) for n in changed])
            with suppress(MirError):
                if parser.parse(rule, patched).as_written == new.as_written:
                    return patched
    return after


def rejoin(line: Line, spans: Sequence[Outline], old: Sequence[Any], new: Sequence[Any]) -> str:
    """The list that `spans` cover, with new items. Those that stay keep their spelling and spacing."""
    text, old_texts, new_texts = line.text, list(map(spelling, old)), list(map(spelling, new))
    # An item that only moves keeps its spelling too.
    moved = {id(item): text[span.start : span.end] for item, span in zip(old, spans, strict=True)}
    pieces = []
    for position, index in enumerate(alignment.counterparts(old_texts, new_texts)):
        if position:
            gap = text[spans[index - 1].end : spans[index].start] if index else ", "
            # Between two attributes the comma may have been left out.
            same_neighbours = (
                index and old_texts[index - 1 : index + 1] == new_texts[position - 1 : position + 1]
            )
            pieces.append(gap if "," in gap or same_neighbours else ", ")
        item, is_def = new[position], spans[0].name == "definition"
        if index is not None and old_texts[index] == new_texts[position]:
            pieces.append(text[spans[index].start : spans[index].end])
        elif id(item) in moved:
            pieces.append(moved[id(item)])
        elif index is None or isinstance(item, str) or spans[index].name not in _RESPELLED:
            pieces.append(new_texts[position].removeprefix("def " * is_def))
        else:
            span = spans[index]
            pieces.append(respelled(line.parser, span.name, text[span.start : span.end], old[index], item))
    return "".join(pieces)


def _swapped(line: Line, old: str, new: str) -> str | None:
    """The line with `new` for `old`, if that is all its code. llc's own spelling has nothing to preserve."""
    code = line.text.strip().removesuffix(line.comment).rstrip()
    needs_comma = line.comment and new.endswith("*/")  # as in `with_comment`
    return line.text.replace(old, new, 1) if code == old and not needs_comma else None


def patch_instruction(line: Line, new: Instruction, opens_bundle: bool, comment: str) -> str:
    text, old = line.text, line.instruction
    assert old
    names_a_block = "%bb." in new.text and any(each.as_written != each.text for each in new.operands)
    is_plain = comment == line.comment and not (opens_bundle or names_a_block)
    if is_plain and (plain := _swapped(line, old.text, new.text)):
        return plain
    whole = line.outline()
    [span] = whole.all("instruction")
    *flags, opcode = span.all(*WORD_RULES)
    left, right = span.all("definition"), span.all(*OPERAND_RULES[1:], "mark", "attribute")
    accesses = span.all("memory_operand")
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
        edits.append(
            (left[0].start, left[-1].end, rejoin(line, left, old.operands[: len(left)], new.operands[:count]))
        )
    elif left or count:
        definitions = ", ".join(str(operand).removeprefix("def ") for operand in new.operands[:count])
        edits.append((span.start, head, definitions and f"{definitions} = "))

    if new.flags != old.flags:
        kept = [word for flag in flags if (word := text[flag.start : flag.end]) in new.flags]
        is_in_order = kept == in_order(frozenset(kept), INSTRUCTION_FLAGS)
        added = in_order(new.flags - old.flags, INSTRUCTION_FLAGS)
        words = in_order(new.flags, INSTRUCTION_FLAGS) if is_in_order else [*kept, *added]
        edits.append((head, opcode.start, "".join(f"{word} " for word in words)))
    edits.append((opcode.start, opcode.end, new.opcode))

    old_arguments: list[Value | str] = [*old.operands[len(left) :], *old.attributes.spelled()]
    new_arguments: list[Value | str] = [*new.operands[count:], *new.attributes.spelled()]
    if right and new_arguments and len(right) == len(old_arguments):
        # A stray comma is not allowed after every attribute.
        end = right[-1].end if new.attributes == old.attributes else arguments_end
        edits.append((right[0].start, end, rejoin(line, right, old_arguments, new_arguments)))
    elif list(map(spelling, old_arguments)) != list(map(spelling, new_arguments)):
        edits.append((opcode.end, arguments_end, f" {', '.join(map(spelling, new_arguments))}".rstrip()))

    if accesses and new.memory_operands:
        edits.append(
            (
                accesses[0].start,
                accesses[-1].end,
                rejoin(line, accesses, old.memory_operands, new.memory_operands),
            )
        )
    elif accesses or new.memory_operands:
        spelled = ", ".join(map(str, new.memory_operands))
        edits.append((arguments_end, span.end, spelled and f" :: {spelled}"))

    end = (whole.all("bundle_start") or [span])[0].end
    if opens_bundle != line.opens_bundle:
        edits.append((span.end, end, " {" * opens_bundle))
    return _commented(line, apply(text[:end], edits), text[end:], comment)


def patch_comment(line: Line, text: str, comment: str) -> str:
    """`text`, a label or a list that ends as `line` does, with another comment."""
    end = (
        len(text.rstrip())
        if not line.comment
        else text.rfind(";", 0, len(text.rstrip()) - len(line.comment) + 1)
    )
    code = text[:end].rstrip()
    return _commented(line, code, text[len(code) :], comment)


def _commented(line: Line, code: str, rest: str, comment: str) -> str:
    if comment != line.comment:
        ending = rest[len(rest.rstrip("\r\n")) :]
        gap = rest[: rest.index(";")] if ";" in rest and "/*" not in rest else " "
        rest = (comment and gap + comment) + ending
    return with_comment(code, " ").rstrip(" ") + rest if rest.lstrip().startswith(";") else code + rest


def patch_label(line: Line, new: Label) -> str:
    text, old = line.text, line.label
    assert old
    if old.spelled_attributes() == new.spelled_attributes() and (plain := _swapped(line, old.text, new.text)):
        return plain
    [span] = line.outline().all("label")
    name, colon, attributes = span.parts[0], span.parts[-1], span.all("block_attribute")
    edits: list[Edit] = []
    if (new.number, new.name) != (old.number, old.name):
        edits.append((name.start, name.end, new.spelled_id()))
    old_words, new_words = old.spelled_attributes(), new.spelled_attributes()
    if new_words != old_words:
        written = [text[each.start : each.end] for each in attributes]
        words = _merged_attributes(line.parser, written, new_words)
        opening = span.all("LPAR")
        gap = text[name.end : opening[0].start] if opening else " "
        edits.append((name.end, colon.start, f"{gap}({', '.join(words)})" if words else ""))
    return apply(text, edits)


def _merged_attributes(parser: Parser, written: list[str], wanted: list[str]) -> list[str]:
    """The new block attributes, in the order and the spelling that the old ones were written in."""
    for position in reversed(range(1, len(written))):
        if written[position].isdigit():  # the second half of `bb_id 3, 1`
            written[position - 1 : position + 1] = [", ".join(written[position - 1 : position + 1])]
    meanings = ["".join(parser.parse("label", f"bb.0 ({each}):").spelled_attributes()) for each in written]
    added, merged = [each for each in wanted if each not in meanings], []
    for text, meaning in zip(written, meanings, strict=True):
        heirs = [each for each in added if each.split()[0] == meaning.split()[0]][:1]
        merged += [text] if meaning in wanted else heirs
        added = [each for each in added if meaning in wanted or each not in heirs]
    return merged + added


def patch_list(line: Line, new: Sequence[Any]) -> str:
    """A `successors:` or `liveins:` line with other items."""
    text, old = line.text, line.successors or line.liveins or ()
    keyword = "liveins" if line.successors is None else "successors"
    before, after = (f"{keyword}: {', '.join(map(spelling, each))}".rstrip() for each in (old, new))
    if plain := _swapped(line, before, after):
        return plain
    [span] = line.outline().all("successor_list", "livein_list")
    items = span.all("successor", "livein")
    if items and new:
        return apply(text, [(items[0].start, items[-1].end, rejoin(line, items, old, new))])
    return apply(text, [(span.parts[1].end, span.end, f" {', '.join(map(spelling, new))}".rstrip())])
