"""Says in MIR's words why the grammar refused a token."""

import re
from collections.abc import Sequence

from mirparse.diagnostics import MirError, invalid
from mirparse.suggestions import did_you_mean
from mirparse.syntax.derivation import Refusal, expected_after
from mirparse.syntax.grammar import END, tables
from mirparse.syntax.lexer import STRAY

# Where all of a group's telltale kinds could stand, its phrase covers them and the other kinds that
# can start it. The first group that fits wins those kinds.
_GROUPS = (
    ("a machine operand", "operand", {"GLOBAL", "BLOCK_REF", "INTEGER"}),
    ("an instruction", "line", {"INSTRUCTION_FLAG", "VIRTUAL_REGISTER"}),
    ("a register", "definition", {"REGISTER_FLAG", "VIRTUAL_REGISTER"}),
    ("a name", "line", {"WORD", "TIED_TO", "VSCALE"}),
)
_PHRASES = {
    "a number": "INTEGER HEX HEX_LIST",
    "a floating-point constant": "DECIMAL_FLOAT HEX_FLOAT TRUNK_FLOAT",
    "a physical register": "PHYSICAL_REGISTER",
    "a virtual register": "VIRTUAL_REGISTER",
    "a register flag": "REGISTER_FLAG",
    "an instruction flag": "INSTRUCTION_FLAG",
    "a subregister index": "SUBREGISTER",
    "a type such as s32, p0 or <4 x s32>": "SIZED_TYPE INTEGER_TYPE",
    "a block label": "BLOCK_LABEL",
    "a block attribute": "BLOCK_FLAG",
    "a block such as %bb.0": "BLOCK_REF",
    "a stack object such as %stack.0": "STACK_REF FIXED_STACK_REF",
    "an IR block": "IR_BLOCK",
    "an IR value": "IR_VALUE IR_CONSTANT",
    "a global such as @name": "GLOBAL",
    "an external symbol": "EXTERNAL_SYMBOL",
    "'<mcsymbol name>'": "MC_SYMBOL",
    "a metadata node such as !0": "METADATA_NUMBER PLACEHOLDER",
    "a metadata keyword such as !tbaa": "METADATA_WORD",
    "a quoted string": "STRING",
    "a name": "WORD",
    "an attribute": "SYMBOL_ATTRIBUTE METADATA_ATTRIBUTE NUMBER_ATTRIBUTE",
    "a memory operand flag": "MEMORY_FLAG",
    "an atomic ordering": "ORDERING",
    "'from', 'into' or 'on'": "PREPOSITION",
    "a pseudo source such as 'stack'": "PSEUDO_SOURCE",
    "an offset": "SIGN",
    "'true' or 'false'": "BOOLEAN",
    "'::'": "DOUBLE_COLON",
    "'=>'": "PATTERN_ARROW",
}
_PHRASE_OF = {kind: phrase for phrase, kinds in _PHRASES.items() for kind in kinds.split()}
_WHOLES = {"line": "line", "frame_line": "line", "pattern": "pattern", "rewrite": "pattern"}
_MOST_LISTED = 6


class LexicalError(MirError):
    """llc finds these in a first pass over the body, so they come before its other errors."""


def refusal(
    refused: Refusal, rule: str, text: str, kinds: Sequence[str], spans: list[tuple[int, int]]
) -> MirError:
    at_end = refused.position == len(spans)
    start, end = (spans[-1][1] if spans else 0,) * 2 if at_end else spans[refused.position]
    if refused.reason:
        return invalid(refused.reason, start, end, refused.code)
    kind = END if at_end or kinds[refused.position] == "COMMENT" else kinds[refused.position]
    if kind == STRAY or (text.startswith(("bb.", "%bb."), start) and kind != "BLOCK_REF"):
        return LexicalError(invalid(_stray(text[start : start + 5], kind), start, end).diagnostic)

    token = text[start:end]
    expected = frozenset(expected_after(rule, kinds[: refused.position]))
    ending = f"the end of the {_WHOLES.get(rule, 'value')}"
    previous = kinds[refused.position - 1] if refused.position else ""
    after_flags = previous == "RPAR" and "GLOBAL" in expected
    if after_flags and kind in ("PHYSICAL_REGISTER", "VIRTUAL_REGISTER"):
        return invalid("a register operand cannot have target flags", start, end)
    if "SIGN" in expected and re.fullmatch(r"-\d+", token):
        return invalid(f"an offset needs a space after its sign: '- {token[1:]}'", start, end)
    found = ending if kind == END else f"'{token}'"
    suggestion = did_you_mean(token, _keywords(expected)) if kind.endswith("WORD") else ""
    return invalid(f"expected {_describe(expected, ending)}, found {found}{suggestion}", start, end)


def _stray(text: str, kind: str) -> str:
    if kind == "BLOCK_LABEL":
        return "a block label must start its line"
    if text.startswith(("bb.", "%bb.")):
        return f"expected a number after '{text.partition('.')[0]}.'"
    if text[0] in '"`':
        return f"this {text[0]} is not closed on its line"
    if text[0] == "#" or text.startswith("//"):
        return f"unexpected character '{text[0]}'; comments inside a body start with ';'"
    if text[0] == ".":
        return "expected a subregister index after '.'"
    return f"unexpected character '{text[0]}'" + ("" if text[0].isascii() else f" (U+{ord(text[0]):04X})")


def _keywords(expected: frozenset[str]) -> list[str]:
    words = (word for t in tables().terminals if t.name in expected and not t.priority for word in t.words)
    return [word for word in words if len(word) > 2]


def _describe(expected: frozenset[str], ending: str) -> str:
    left = set(expected) - {"COMMENT", "NOTE", END}
    phrases = []
    for phrase, rule, telltale in _GROUPS:
        if telltale <= left:
            phrases.append(phrase)
            left -= set(expected_after(rule, ()))
    if "a machine operand" in phrases:
        return "a machine operand"
    literals = {t.name: f"'{t.words[0]}'" for t in tables().terminals if len(t.words) == 1 and not t.priority}
    rest = {_PHRASE_OF.get(kind) or literals.get(kind) for kind in left} - {None}
    phrases += sorted(map(str, rest), key=lambda phrase: (phrase != "','", len(phrase) > 4, phrase))
    if END in expected and "','" in phrases:
        phrases = ["','"]  # what is missing is nearly always the comma
    phrases = phrases[:_MOST_LISTED] + [ending] * (END in expected)
    return " or ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))
