"""Names as the source spells them, from the symbols of C++ and Rust."""

import re
from functools import lru_cache

_OPERATOR = r"\boperator(?:\(\)|<=>|<<?=?|>>?=?|->\*?| [^(]+)"
_INNERMOST = r"<[^<>()]*>|\([^<>()]*\)"
_UNWRITTEN = r"\[abi:\w+\]|\(anonymous namespace\)::|`anonymous namespace'::"


def demangled(symbol: str) -> str:
    """Such as 'app::twice(int)'; the symbol itself if it is not mangled."""
    if not symbol.startswith(("_Z", "_R", "?")):
        return symbol
    import pycxxfilt  # LLVM's own demangler; a C program need not load it

    try:
        return pycxxfilt.demangle(symbol) or symbol
    except ValueError:
        return symbol


def is_named(symbol: str, name: str) -> bool:
    """Whether `name` is this symbol, or its qualified name, perhaps with parameters or `<...>`."""
    return name == symbol or name.replace(" ", "") in (each.replace(" ", "") for each in spellings(symbol))


@lru_cache(1 << 12)
def spellings(symbol: str) -> frozenset[str]:
    """The names that a function goes by."""
    full = demangled(symbol)
    if full == symbol:
        return frozenset([symbol])
    text = re.sub(_UNWRITTEN, "", full)
    outline = _outline(text)
    parameters = list(re.finditer(r"\(+", outline.partition(" (")[0]))  # after that comes `(.cold)`
    end = parameters[-1].start() if parameters else len(text)
    start = outline.rfind(" ", 0, end) + 1  # after the return type
    bare = "".join(
        char for char, kind in zip(text[start:end], outline[start:end], strict=True) if kind != "<"
    )
    with_parameters = text[start : parameters[-1].end()] if parameters else text
    return frozenset([symbol, full, text, text[start:], with_parameters, text[start:end], bare])


def _outline(text: str) -> str:
    """Overwrites each outermost `<...>` with `<`, each `(...)` with `(`, and operators with `o`."""
    text = re.sub(_OPERATOR, lambda found: "o" * len(found[0]), text)
    count = 1
    while count:
        text, count = re.subn(_INNERMOST, lambda found: "\1\2"[found[0][0] == "("] * len(found[0]), text)
    return text.replace("\1", "<").replace("\2", "(")
