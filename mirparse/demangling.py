"""Names as the source spells them, from the symbols of C++ and Rust."""

import re

from mirparse import limits
from mirparse.memo import memoized

_OPERATOR = r"\boperator(?:\(\)|<=>|<<?=?|>>?=?|->\*?| [^(]+)"
_INNERMOST = r"<[^<>()]*>|\([^<>()]*\)"
_UNWRITTEN = r"\[abi:\w+\]|\(anonymous namespace\)::|`anonymous namespace'::|::h[0-9a-f]{16}\b"
# A reference to an earlier part of a symbol: Itanium's two kinds, Rust's, and MSVC's to a class.
_BACK_REFERENCE = re.compile(r"([ST])([0-9A-Z]{0,4})_|B\w{0,4}?_|[VU]\d@")
_MOST_TO_TRY = 1 << 25  # characters. The estimate is loose, but was lower for every symbol of LLVM itself.


def demangled(symbol: str) -> str:
    """Such as 'app::twice(int)'; the symbol itself if it is not mangled."""
    if not symbol.startswith(("_Z", "_R", "?")) or _may_explode(symbol):
        return symbol
    import pycxxfilt  # LLVM's own demangler; a C program need not load it

    try:
        name = pycxxfilt.demangle(symbol)
    except ValueError:
        return symbol
    return name if name and len(name) <= limits.DEMANGLED_NAME else symbol


def _may_explode(symbol: str) -> bool:
    """Each reference can double the name. None stands for more than all that came before its first use."""
    added, firsts = 0, dict[tuple[str, int], int]()
    for match in _BACK_REFERENCE.finditer(symbol):
        # Itanium numbers the parts as they end, so an earlier reference to a later part bounds it too.
        kind, number = (match[1], int(match[2] or "-1", 36)) if match[1] else (match[0], 0)
        kind += str(match.start()) * kind.endswith("@")  # MSVC numbers anew in each template
        bounds = (size for (other, later), size in firsts.items() if other == kind and later >= number)
        added += next(bounds, None) or firsts.setdefault((kind, number), match.start() + added)
        if added > _MOST_TO_TRY:
            return True
    return False


def is_named(symbol: str, name: str) -> bool:
    """Whether `name` is this symbol, or its qualified name, perhaps with parameters or `<...>`."""
    return name == symbol or name.replace(" ", "") in (each.replace(" ", "") for each in spellings(symbol))


@memoized()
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
