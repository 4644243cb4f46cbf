"""What stands between the statements of a body: blank lines, comments and closing braces."""

import re

_PIECE = re.compile(r"(?s);[^\r\n]*|/\*.*?\*/|\}(?:[ \t]*;[^\r\n]*)?")


def pieces(trivia: str) -> list[str]:
    """The comments and braces, one for each line of canonical text."""
    found = map(str.rstrip, _PIECE.findall(trivia))
    return [f"; {' '.join(piece.split())}" if piece.startswith("/*") else piece for piece in found]


def comments(trivia: str) -> list[str]:
    lines = list(filter(None, map(str.strip, trivia.replace("\r", "\n").split("\n"))))
    if all(line[0] == ";" for line in lines):
        return lines
    return [comment for piece in pieces(trivia) if (comment := piece.lstrip("} \t"))]


def with_braces(trivia: str, wanted: bool, brace_line: str) -> str:
    """`trivia` with one closing brace if `wanted`, and else with none. All comments stay."""
    braces = (
        [match.start() for match in _PIECE.finditer(trivia) if match[0][0] == "}"] if "}" in trivia else []
    )
    if wanted and not braces:
        return brace_line + trivia
    for position in reversed(braces[wanted:]):
        before, after = trivia[:position], trivia[position + 1 :].lstrip(" \t")
        if not after.startswith((";", "/*")):
            before, after = before.rstrip(" \t"), re.sub(r"\A(?:\r?\n|\r)", "", after)
        trivia = before + after
    return trivia
