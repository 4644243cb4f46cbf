"""Pieces of the IR's text without which it may still be valid. Only LLVM can say whether it is."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from mirparse.ir.entities import Entity, entities

_NAME = r'(?:"[^"]*+"|[-\w.$]++)'
_TERMINATORS = "ret|br|switch|indirectbr|invoke|callbr|resume|unreachable|catchswitch|catchret|cleanupret"
_LOCAL = re.compile(rf'(%{_NAME})|"[^"]*+"')
_NUMBERED = re.compile(r'(?m)"[^"]*+"|((?<=%)\d++|^\d++(?=:))')
# With the lines that continue it, as those of a `switch`, an `invoke` and a `landingpad` do.
_INSTRUCTION = re.compile(
    rf"(?m)^[ \t]++(?:(?P<result>%{_NAME}) = )?(?P<code>[#\w].*+"
    r"(?:(?<=\[)[^\]]*+\].*+|(?:\n[ \t]++(?:to|cleanup|catch|filter)\b.*+)*))\n"
)
_PARAMETER = re.compile(rf" (%{_NAME})[,)]")
_SEAM = re.compile(rf"(?m)^[ \t]++unreachable\n\s*+{_NAME}:.*+\n")
_ATTACHMENT = re.compile(r",? ![A-Za-z][\w.]*+ !\d++")
_GROUP = re.compile(r" #\d++")
_FIELD = re.compile(r', (?:\w++: )?(?:"[^"]*+"|[^,(){}"]|\([^()]*+\))+')
_TYPES = (
    r"void|ptr|i\d+|half|bfloat|float|double|fp128|x86_fp80|ppc_fp128|metadata|token|label|x|vscale|addrspace"
)
_ATTRIBUTE = re.compile(
    rf' (?:#\d++|"[^"]*+"(?:="[^"]*+")?|align \d++|personality ptr @{_NAME}'
    rf"|(?!(?:{_TYPES})\b)[a-z]\w*+(?:\((?:[^()]|\([^()]*+\))*\))?)"
)


class TextCut(NamedTuple):
    start: int
    end: int
    replacement: str = ""
    values: Sequence[str] = ()  # that go with it, and whose uses become `poison`


def without(ir: str, cuts: list[TextCut]) -> str:
    """The cuts must be in order."""
    ends = [0, *(cut.end for cut in cuts)]
    pieces = [ir[end : cut.start] + cut.replacement for end, cut in zip(ends, cuts, strict=False)]
    text, gone = "".join(pieces) + ir[ends[-1] :], {each for cut in cuts for each in cut.values}
    return _LOCAL.sub(lambda match: "poison" if match[1] in gone else match[0], text) if gone else text


def name_of_number(number: int | str) -> str:
    return f"v{number}"


def with_names(ir: str) -> str:
    """Each numbered value and block gets a name. LLVM counts them anew, so a cut would change the numbers."""
    cuts = []
    for start, entity in _placed(ir, "define"):
        header, body = entity.text[: entity.body_start + 1], entity.text[entity.body_start + 1 :]
        if body.startswith("\n ") and _NUMBERED.search(body):  # the entry block's number stands nowhere
            body = f"\n{sum(each[1:].isdigit() for each in _LOCAL.findall(header))}:{body}"
        named = _NUMBERED.sub(lambda match: name_of_number(match[1]) if match[1] else match[0], header + body)
        cuts.append(TextCut(start, start + len(entity.text), named))
    return without(ir, cuts)


def _placed(ir: str, *kinds: str) -> Iterator[tuple[int, Entity]]:
    start = 0
    for entity in entities(ir):
        start += len(entity.above)
        if entity.kind in kinds:
            yield start, entity
        start += len(entity.text)


def _matches(pattern: re.Pattern[str], start: int, text: str) -> Iterator[TextCut]:
    return (TextCut(start + match.start(), start + match.end()) for match in pattern.finditer(text))


def bodies(ir: str) -> Iterator[TextCut]:
    for start, entity in _placed(ir, "define"):
        yield TextCut(start, start + len(entity.text), entity.stub().text)


def signatures(ir: str) -> Iterator[TextCut]:
    """Each function's type and attributes at once."""
    for start, entity in _placed(ir, "define", "declare"):
        if name := re.search(f"@{_NAME}", entity.text):
            header = entity.header or entity.text.rstrip()
            attached = "".join(_ATTACHMENT.findall(entity.header))
            plain = f"{entity.kind} void {name[0]}(){attached}"
            yield TextCut(start, start + len(header), plain, _PARAMETER.findall(header))


def module_lines(ir: str) -> Iterator[TextCut]:
    """The module's lines that nothing refers to, but for the triple."""
    for start, entity in _placed(ir, "source_filename", "target", "module", "!"):
        if not (entity.name[1:].isdigit() or entity.text.split()[1:2] == ["triple"]):
            yield TextCut(start, start + len(entity.text))


def attachments(ir: str) -> Iterator[TextCut]:
    for start, entity in _placed(ir, "define", "declare", "@"):
        yield from _matches(_ATTACHMENT, start, entity.text)


def instructions(ir: str) -> Iterator[TextCut]:
    """A terminator becomes `unreachable`."""
    for start, entity in _placed(ir, "define"):
        for match in _INSTRUCTION.finditer(entity.text, entity.body_start):
            ends_block = re.match(rf"(?:{_TERMINATORS})\b", match["code"])
            if match["code"] != "unreachable":
                replacement = "  unreachable\n" if ends_block else ""
                yield TextCut(
                    start + match.start(),
                    start + match.end(),
                    replacement,
                    [match["result"]] * bool(match["result"]),
                )


def labels(ir: str) -> Iterator[TextCut]:
    """Without its label and the `unreachable` above that, a block is part of the one before."""
    return _matches(_SEAM, 0, ir)


def attributes(ir: str) -> Iterator[TextCut]:
    for start, entity in _placed(ir, "define", "declare", "attributes"):
        skipped = entity.text.find("{") if entity.kind == "attributes" else 0
        yield from _matches(_ATTRIBUTE, start + skipped, (entity.header or entity.text)[skipped:])
        if entity.kind == "define":
            yield from _matches(_GROUP, start + entity.body_start, entity.text[entity.body_start :])


def metadata_fields(ir: str) -> Iterator[TextCut]:
    """Each field or element of a node, after the first."""
    for start, entity in _placed(ir, "!"):
        yield from _matches(_FIELD, start, entity.text)


# Coarse to fine.
KINDS: dict[str, Callable[[str], Iterator[TextCut]]] = {
    "IR bodies": bodies,
    "IR signatures": signatures,
    "IR module lines": module_lines,
    "IR instructions": instructions,
    "IR blocks": labels,
    "IR metadata": attachments,
    "IR attributes": attributes,
    "IR metadata fields": metadata_fields,
}
