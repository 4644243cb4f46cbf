"""Recognises the files that people mistake for MIR."""

import re

from mirparse.diagnostics import MirError, invalid

_IR = r"^(?:define |declare |target (?:triple|datalayout) =|source_filename =|; ModuleID =)"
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
    return bool(re.search(_IR, text.removeprefix("\ufeff"), re.MULTILINE))


def near_miss(text: str) -> MirError | None:
    """An error that says what the text is, if it is clearly something else than a `.mir` file."""
    if re.search(r"(?m)^\ufeff?(?:--- +\||[ \t]*+(?:name|body) *:[ \t]*+[^\s;])", text):  # and no label of IR
        return None
    for pattern, message in _NEAR_MISSES:
        if match := re.search(pattern, text.replace("\ufeff", "\n", 1), re.MULTILINE):
            return invalid(message, match.start(), match.end(), "not-mir")
    return None
