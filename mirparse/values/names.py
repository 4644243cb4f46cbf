"""How LLVM spells names and offsets."""

import re

# A name in the IR module, or the slot number of something unnamed.
IRName = str | int

PLAIN_NAME = re.compile(r"[\w.$-]*", re.ASCII)  # what MIR reads without quotes

_BARE_NAME = re.compile(r"[A-Za-z._-][\w.-]*", re.ASCII)  # what llc prints without them
_NEEDS_ESCAPE = rb'[^ -~]|["\\]'
_ESCAPE = rb"\\(\\|[0-9a-fA-F]{2})"


def quote(text: str) -> str:
    def escape(match: re.Match[bytes]) -> bytes:
        return b"\\\\" if match[0] == b"\\" else b"\\%02X" % match[0][0]

    return f'"{re.sub(_NEEDS_ESCAPE, escape, text.encode(errors="surrogateescape")).decode()}"'


def unquote(spelling: str) -> str:
    """The name that a bare or quoted spelling stands for."""
    if not spelling.startswith('"'):
        return spelling
    if "\\" not in spelling:
        return spelling[1:-1]
    data = re.sub(
        _ESCAPE, lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]), spelling[1:-1].encode()
    )
    return data.decode(errors="surrogateescape")


def spell_name(name: IRName) -> str:
    return str(name) if isinstance(name, int) or _BARE_NAME.fullmatch(name) else quote(name)


def spell_offset(offset: int) -> str:
    return "" if offset == 0 else f" + {offset}" if offset > 0 else f" - {-offset}"


def quote_if_odd(name: str) -> str:
    return name if PLAIN_NAME.fullmatch(name) else quote(name)


def in_order(words: frozenset[str], known: tuple[str, ...]) -> list[str]:
    """The known ones as llc orders them, and then the rest."""
    if len(words) < 2:
        return list(words)
    return [word for word in known if word in words] + sorted(words.difference(known))
