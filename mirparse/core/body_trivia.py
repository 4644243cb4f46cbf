"""The comments and closing braces in the text between two statements of a body."""

import re
from operator import itemgetter

_PIECE = re.compile(r"(?s);[^\r\n]*|/\*.*?\*/|\}(?:[ \t]*;[^\r\n]*)?")


def pieces(text: str) -> list[str]:
    """A body's comments and braces, one for each line of canonical text."""
    found = map(str.rstrip, _PIECE.findall(text))
    return [f"; {' '.join(piece.split())}" if piece.startswith("/*") else piece for piece in found]


def comment_texts(text: str) -> list[str]:
    lines = list(filter(None, map(str.strip, text.replace("\r", "\n").split("\n"))))
    if {*map(itemgetter(0), lines)} <= {";"}:
        return lines
    return [comment for piece in pieces(text) if (comment := piece.lstrip("} \t"))]


def with_braces(text: str, wanted: bool, brace_line: str) -> str:
    """`text` with one closing brace if `wanted`, and else with none. All comments stay."""
    braces = [match.start() for match in _PIECE.finditer(text) if match[0][0] == "}"] if "}" in text else []
    if wanted and not braces:
        return brace_line + text
    for position in reversed(braces[wanted:]):
        before, after = text[:position], text[position + 1 :].lstrip(" \t")
        if not after.startswith((";", "/*")):
            before, after = before.rstrip(" \t"), re.sub(r"\A(?:\r?\n|\r)", "", after)
        text = before + after
    return text
