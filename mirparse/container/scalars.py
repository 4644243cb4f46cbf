"""The values of YAML scalars, and how LLVM spells them."""

import re
from collections.abc import Iterator

from mirparse.container.nodes import BlockScalar
from mirparse.diagnostics import invalid

_PIECE = 1 << 16
_ESCAPES = dict(zip('0abt\tnvfre "/\\N_LP', '\0\a\b\t\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029', strict=True))
_ESCAPE = r"(?s)\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)"
_SAFE_PLAIN = re.compile(r"[\w^.](?:[\w^., \t-]*[\w^.,-])?", re.ASCII)
_LOOKS_TYPED = re.compile(
    r"null|Null|NULL|true|True|TRUE|false|False|FALSE|\.(?:nan|NaN|NAN|inf|Inf|INF)"
    r"|0o[0-7]+|0x[0-9a-fA-F]+|(?:\.\d+|\d++(?:\.\d*)?)(?:[eE][-+]?\d+)?"
)


def fold(text: str) -> str:
    """Join the lines of a scalar: one line break is a space, and each further one is kept."""
    if "\n" not in text:
        return text
    first, *middle, last = text.split("\n")
    lines = [first.rstrip(" \t"), *(line.strip(" \t") for line in middle), last.lstrip(" \t")]
    return re.sub(r"\n+", lambda breaks: breaks[0][1:] or " ", "\n".join(lines))


def unescape(text: str) -> str:
    """The value between double quotes."""

    def character(match: re.Match[str]) -> str:
        code = match[1]
        if code in _ESCAPES:
            return _ESCAPES[code]
        if len(code) == 1 or 0xD800 <= int(code[1:], 16) <= 0xDFFF:
            raise invalid(f"unknown escape '\\{code}' between double quotes")
        return chr(int(code[1:], 16))

    joined = re.sub(r"(?s)\\(?: ?\n[ \t]*|(.))", lambda match: match[0] if match[1] else "", text)
    return re.sub(_ESCAPE, character, fold(joined))


def block_value(text: str, start: int, node: BlockScalar) -> str:
    """The lines of a block scalar without their indentation, each ended by LF."""
    indent, pieces = node.indent, []
    for piece in in_pieces(text, start + node.header_width, start + node.width):
        lines = (piece.replace("\r\n", "\n").replace("\r", "\n") if "\r" in piece else piece).split("\n")
        pieces.append("\n".join([line[indent:] for line in lines]))
    value = "".join(pieces).rstrip("\n")
    if node.folded:
        value = fold(value)
    return value and value + "\n"


def in_pieces(text: str, start: int, end: int) -> Iterator[str]:
    """Whole lines, few enough at a time that working on them stays in the processor's cache."""
    while start < end:
        stop = text.find("\n", start + _PIECE, end) + 1 or end
        yield text[start:stop]
        start = stop


def spell(value: str | int | bool | None, in_flow: bool) -> str:
    """A scalar as llc writes it: in quotes unless it is plainly a word."""
    if not isinstance(value, str):
        return "" if value is None else str(value).lower()
    if _SAFE_PLAIN.fullmatch(value) and not _LOOKS_TYPED.fullmatch(value) and not (in_flow and "," in value):
        return value
    if value.isascii() and value.replace("\t", "").isprintable():
        return "'" + value.replace("'", "''") + "'"
    return '"' + "".join(map(_escape, value)) + '"'


def _escape(character: str) -> str:
    if character.isprintable() and character not in '"\\':
        return character
    named = next((code for code, meaning in _ESCAPES.items() if meaning == character), None)
    code = ord(character)
    return "\\" + (
        named or (f"x{code:02X}" if code < 0x100 else f"u{code:04X}" if code < 0x10000 else f"U{code:08X}")
    )
