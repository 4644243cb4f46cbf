"""Reads the pieces of MIR that an edit can be given as, and refuses values that are no MIR."""

from contextlib import suppress
from typing import Any, TypeVar

from mirparse.diagnostics import MirError, Source, invalid
from mirparse.syntax.line import Line
from mirparse.syntax.lines import SeveralStatements, lines_of
from mirparse.syntax.parser import CHECK, DUMP, MIR, Parser
from mirparse.values.base import Value

V = TypeVar("V", bound=Value)


def read(rule: str, text: str, parser: Parser = MIR) -> Any:
    try:
        return parser.parse(rule, text)
    except MirError as error:
        raise error.within(Source(text, "<text>")) from None


def read_instruction(text: str, parser: Parser = MIR) -> Line:
    try:
        line = lines_of(parser)[text] if "\n" not in text.strip() else None
    except SeveralStatements:
        line = None
    except MirError as error:
        raise error.within(Source(text, "<text>")) from None
    if not line or not line.instruction or line.opens_bundle:
        raise invalid("expected one instruction", 0).within(Source(text, "<text>"))
    return line


def value_of(given: object, kind: type[V], rule: str, parser: Parser = MIR) -> V:
    """What MIR text spells, or a value once it is known to read back."""
    if isinstance(given, str):
        found: V = read(rule, given, parser)
        return found
    noun = rule.replace("_", " ")
    if not isinstance(given, kind):
        raise TypeError(f"expected MIR text or a value for the {noun}, not {type(given).__name__}")
    for dialect in (MIR, CHECK, DUMP):
        with suppress(MirError):
            dialect.parse(rule, given.text)
            return given
    raise ValueError(f"'{given}' is no valid {noun}")
