"""Recognises the files that people mistake for MIR."""

import re

from mirparse.diagnostics import MirError, invalid

_IR = r"^(?:define |declare |target (?:triple|datalayout) =|source_filename =|; ModuleID =|; RUN:)"
_NEAR_MISSES = (
    (
        r"^(?:# )?\*\*\* IR Dump |^# Machine code for function ",
        "this is a debug log from -print-after-all or the like, not a .mir file; "
        "--passes, --pass and parse_log read those",
    ),
    (
        r"^// (?:WARNING: This output format|MIR for `)|^fn [^\n(]*+\(.*\{\s*$",
        "this is Rust's MIR (from rustc), not LLVM's Machine IR",
    ),
    (
        _IR,
        "this is LLVM IR, not Machine IR; turn it into MIR with 'llc -stop-after=PASS'",
    ),
    (
        r"^ *+bb\.\d[^\n:]*+:\s*$",
        "this is only a function's body; it needs 'name: NAME' and 'body: |' above it",
    ),
)


def is_ir(text: str) -> bool:
    return bool(re.search(_IR, _with_plain_lines(text), re.MULTILINE))


def near_miss(text: str) -> MirError | None:
    """An error that says what the text is, if it is clearly something else than a `.mir` file."""
    lines = _with_plain_lines(text)
    if re.search(r"(?m)^(?:--- +\||[ \t]*+(?:name|body) *:[ \t]*+[^\s;])", lines):  # and no label of IR
        return None
    for pattern, message in _NEAR_MISSES:
        if match := re.search(pattern, lines, re.MULTILINE):
            return invalid(message, match.start(), match.end(), "not-mir")
    return None


def _with_plain_lines(text: str) -> str:
    """So that `^` finds every line. Offsets stay the same."""
    return text.replace("\ufeff", "\n", 1).replace("\r", "\n")
