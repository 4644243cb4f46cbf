"""A FileCheck pattern: literal text between `{{regex}}` and `[[variable]]` pieces."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from mirparse import limits
from mirparse.arithmetic import expression
from mirparse.diagnostics import MirError, invalid
from mirparse.memo import Memo

Variables = Mapping[str, "str | Number"]

_SPACES = re.compile(r"[ \t]{2,}|\t")
_PIECE = re.compile(r"(\{\{.*?\}\}|\[\[(?!\[)(?>[\w:%]+|\\.|\[(?:\[[^\[\]]*\]|\\.|[^\[\]])*\]|[^\[\]])*\]\])")
_NUMERIC = re.compile(r"\[\[#?\s*(?:%(#?)(?:\.(\d+))?([udxX]?)\s*,)?\s*(?:(\$?\w+)\s*:)?\s*(?:==)?(.*)\]\]")
_NAME = re.compile(r"(?<!\w)[$@]?[A-Za-z_]\w*+(?!\s*\()")
_WORD_EDGES = {"[[:<:]]": r"\m", "[[:>:]]": r"\M"}
_POSIX_TOKEN = re.compile(r"\\.|\[\[:[<>]:\]\]|\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\(")
_POSIX_CLASSES = {
    **{"alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "blank": r" \t", "digit": "0-9", "graph": "!-~"},
    **{"lower": "a-z", "print": " -~", "space": r"\s", "upper": "A-Z", "xdigit": "0-9a-fA-F"},
    **{"punct": r"!-/:-@\[-`{-~", "cntrl": r"\0-\x1f"},
}
_DIGITS = {"u": "[0-9]", "d": "[0-9]", "x": "[0-9a-f]", "X": "[0-9A-F]"}


class Format(NamedTuple):
    """How a numeric variable is spelled, as in `%#.8x`."""

    has_prefix: bool = False
    precision: int = 0
    letter: str = "u"

    @property
    def regex(self) -> str:
        sign = "-?" if self.letter == "d" else "0x" * self.has_prefix
        return f"{sign}{_DIGITS[self.letter]}{{{self.precision or 1},}}"

    def read(self, text: str) -> "Number":
        return Number(int(text, 10 if self.letter in "ud" else 16), self)

    def spell(self, number: int) -> str:
        digits = format(abs(number), f"0{self.precision}{self.letter.replace('u', 'd')}")
        return "-" * (number < 0) + "0x" * self.has_prefix + digits


class Number(NamedTuple):
    value: int
    format: Format


class Piece(NamedTuple):
    """Literal text has only its `text`."""

    text: str  # as written
    regex: str | None = None  # in Python's syntax, where it does not depend on variables
    defines: str = ""
    uses: tuple[str, ...] = ()
    is_numeric: bool = False

    @property
    def is_literal(self) -> bool:
        return self.regex is None and not self.uses and not self.is_numeric

    def spelled(self, variables: Variables) -> str:
        """The text that a use stands for. KeyError or ValueError if it has none."""
        if not self.is_numeric:
            value = variables[self.uses[0]]
            return value if isinstance(value, str) else value.format.spell(value.value)
        numbers = {_identifier(name): _number(variables[name]).value for name in self.uses}
        formula = _NAME.sub(lambda name: _identifier(name[0]), self._numeric_parts[4])
        return self.format(variables).spell(expression(formula)(numbers))

    def value(self, text: str, variables: Variables) -> "str | Number":
        """What its variable holds once it has matched the text."""
        return self.format(variables).read(text) if self.is_numeric else text

    def format(self, variables: Variables) -> Format:
        """The piece's own format, or else that of the variables that it uses."""
        prefix, precision, letter, _, _ = self._numeric_parts
        if letter or precision:
            return Format(bool(prefix), int(precision or 0), letter or "u")
        return next((_number(variables[name]).format for name in self.uses if name != "@LINE"), Format())

    @property
    def _numeric_parts(self) -> tuple[str, ...]:
        found = _NUMERIC.fullmatch(self.text)
        assert found
        return found.groups("")


def _number(value: str | Number) -> Number:
    if isinstance(value, str):
        raise ValueError("a string variable has no numeric value")
    return value


def _identifier(name: str) -> str:
    return "v" + name.encode().hex()


def _read_piece(text: str) -> Piece:
    if not _PIECE.fullmatch(text):
        return Piece(text)
    if text.startswith("{{"):
        return Piece(text, _python_regex(text[2:-2]))
    if text.startswith(("[[#", "[[@")):
        piece = Piece(text, is_numeric=True)
        *_, name, formula = piece._numeric_parts
        digits = None if formula.strip() else piece.format({}).regex
        return Piece(text, digits, name, tuple(_NAME.findall(formula)), True)
    name, colon, posix = text[2:-2].partition(":")
    return Piece(text, _python_regex(posix), name) if colon else Piece(text, uses=(name,))


_pieces = Memo(_read_piece, capacity=1 << 14)


class CheckPattern(NamedTuple):
    pieces: tuple[Piece, ...]  # literal text and others in turn; the first and last are text, perhaps empty
    uses: tuple[str, ...] = ()  # the variables that it uses without defining them first
    defines: tuple[str, ...] = ()

    @classmethod
    def of(cls, pieces: tuple[Piece, ...]) -> "CheckPattern":
        uses: tuple[str, ...] = ()
        defines: tuple[str, ...] = ()
        for piece in pieces[1::2]:
            for name in piece.uses:
                if name not in defines:
                    uses += (name,)
            if piece.defines:
                defines += (piece.defines,)
        return cls(pieces, uses, defines)


def _read_check_pattern(text: str) -> CheckPattern:
    return CheckPattern.of(tuple(map(_pieces.__getitem__, _PIECE.split(text))))


_patterns = Memo(_read_check_pattern, capacity=1 << 15)


def check_pattern(text: str, is_literal: bool = False) -> CheckPattern:
    return CheckPattern((Piece(text),)) if is_literal else _patterns[text]


def pieces_of(pattern: str, is_literal: bool = False) -> tuple[Piece, ...]:
    return check_pattern(pattern, is_literal).pieces


def squeezed(text: str) -> str:
    """FileCheck takes a run of spaces and tabs for one space, in the pattern and in the input."""
    return _SPACES.sub(" ", text) if "  " in text or "\t" in text else text


class Fit(NamedTuple):
    """How a pattern matches the whole of a text."""

    ends: tuple[int, ...]  # of each piece
    variables: Variables  # with those that it defines


def fit(pieces: Sequence[Piece], text: str, variables: Variables) -> Fit | None:
    """Matches piece by piece, as one regex for each directive would take long to compile."""
    try:
        return _fit_rest(pieces, text, Fit((), variables), set())
    except TimeoutError:
        raise too_slow("".join(piece.text for piece in pieces)) from None
    except (KeyError, ValueError, regex.error):  # an undefined variable, or a bad regex
        return None


def _fit_rest(pieces: Sequence[Piece], text: str, so_far: Fit, dead_ends: set[tuple[int, int]]) -> Fit | None:
    ends, known = so_far
    index, start = len(ends), ends[-1] if ends else 0
    if index == len(pieces):
        return so_far if start == len(text) else None
    if (index, start) in dead_ends:
        return None
    piece = pieces[index]
    for end in _possible_ends(pieces, index, text, start, known):
        now_known = {**known, piece.defines: piece.value(text[start:end], known)} if piece.defines else known
        if found := _fit_rest(pieces, text, Fit((*ends, end), now_known), dead_ends):
            return found
    dead_ends.add((index, start))
    return None


def _possible_ends(
    pieces: Sequence[Piece], index: int, text: str, start: int, known: Variables
) -> Iterator[int]:
    piece = pieces[index]
    if piece.regex is None:
        wanted = squeezed(piece.text) if piece.is_literal else piece.spelled(known)
        if text.startswith(wanted, start):
            yield start + len(wanted)
        return
    matches, following = compiled[squeezed(piece.regex)].fullmatch, squeezed(pieces[index + 1].text)
    end = text.rfind(following, start)
    while end >= 0:
        if matches(text, start, end, timeout=limits.REGEX_SECONDS):
            yield end
        end = text.rfind(following, start, end - 1 + len(following)) if end else -1


def _compile(pattern: str) -> regex.Pattern[str]:
    """As in POSIX, the longest alternative wins."""
    return regex.compile(pattern, regex.MULTILINE | regex.POSIX, cache_pattern=False)


compiled = Memo(_compile, capacity=1 << 12)


def too_slow(pattern: str) -> MirError:
    message = f"matching '{pattern}' takes longer than the limit of {limits.REGEX_SECONDS} seconds"
    return invalid(message, code="limit")


def escaped(text: str) -> str:
    """A pattern that matches the text itself."""
    return text.replace("{{", "{{[{][{]}}").replace("[[", r"{{\[\[}}")


def _python_regex(posix: str) -> str:
    """LLVM's regexes are POSIX's: a backslash only quotes, and within brackets it is itself."""

    def translated(match: re.Match[str]) -> str:
        token = match[0]
        if token[0] == "\\":
            return re.escape(token[1])
        if token in _WORD_EDGES:
            return _WORD_EDGES[token]
        if token[0] == "[":
            is_negated = token[1] == "^"
            members = re.sub(
                r"\[:(\w+):\]|[\\\[\]&~|]",
                lambda each: _POSIX_CLASSES.get(each[1], "") if each[1] else f"\\{each[0]}",
                token[1 + is_negated : -1],
            )
            return rf"(?:(?!\n)[^{members}])" if is_negated else f"[{members}]"
        return "(?:"

    return _POSIX_TOKEN.sub(translated, posix)


def is_valid_regex(posix: str) -> bool:
    """LLVM refuses an empty alternative, and a repetition of nothing or of a repetition, as in `.*?`."""
    outline = _POSIX_TOKEN.sub(lambda token: "(" if token[0] == "(" else "x", posix)
    return not re.search(r"(?:^|[(|])(?:[|*+?]|$)|\|\)|[*+?](?:[*+?]|\{\d)", outline)
