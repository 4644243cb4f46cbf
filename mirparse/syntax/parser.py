"""Turns text into values.

The grammar sees only the kinds of tokens, so its verdict on one sequence of kinds holds for every
text that has them. Lark is asked once; its derivation is compiled into a plan, a function from
tokens to the value, and the plan is remembered. Operands are remembered by their tokens as well.
"""

from collections.abc import Callable
from functools import cache, partial
from operator import itemgetter
from typing import Any, NamedTuple

from mirparse.diagnostics import Fault
from mirparse.memo import Memo
from mirparse.syntax import build_lines, build_memory, build_metadata, build_operands, engine
from mirparse.syntax.engine import Leaf, Part, Refusal
from mirparse.syntax.lexer import lexer

Tokens = tuple[str, ...]
Step = Callable[[Tokens], Any]

_BUILDERS: dict[str, Callable[..., Any]] = {
    name: function
    for module in (build_lines, build_memory, build_metadata, build_operands)
    for name, function in vars(module).items()
    if getattr(function, "__module__", None) == module.__name__ and not name.startswith("_")
}


class TokenFault(Fault):
    """A fault whose offsets count tokens."""


class Span(NamedTuple):
    """A rule or a token, and the characters that it covers."""

    name: str
    start: int
    end: int
    parts: "list[Span]"

    def all(self, *names: str) -> "list[Span]":
        return [part for part in self.parts if part.name in names]


def parse(rule: str, text: str) -> Any:
    """The value of `text` as a `rule` of the grammar. A Fault's offsets are into `text`."""
    tokens = lexer().tokens(text)
    if rule != "line" and tokens and tokens[-1][0] == ";":  # a fragment may end in a comment too
        tokens = tokens[:-1]
    try:
        return _evaluate(rule, tokens)
    except Fault:
        raise _explain(rule, text, tokens) from None


def outline(rule: str, text: str) -> Span:
    """Where each part of valid text stands."""
    spans = lexer().spans(text)

    def measure(part: Part | Leaf) -> Span:
        parts = [measure(each) for each in part.parts or ()]
        return Span(part.name, spans[part.start][0], spans[part.stop - 1][1], parts)

    derivation = _derivations[(rule, *kinds_of(lexer().tokens(text)))]
    assert isinstance(derivation, Part)
    return measure(derivation) if spans else Span(rule, 0, 0, [])


def kinds_of(tokens: Tokens) -> Tokens:
    return tuple(map(lexer().kinds.__getitem__, tokens))


def _evaluate(rule: str, tokens: Tokens) -> Any:
    return _plans[(rule, *map(lexer().kinds.__getitem__, tokens))](tokens)


def _explain(rule: str, text: str, tokens: Tokens) -> Fault:
    """Go through faulty text again, without short cuts, to find the exact place."""
    from mirparse.syntax import messages

    kinds, spans = kinds_of(tokens), lexer().spans(text)[: len(tokens)]
    derivation = _derivations[(rule, *kinds)]
    if isinstance(derivation, Refusal):
        return messages.refusal(derivation, text, kinds, spans, in_key=rule != "line")
    try:
        _compile(derivation, careful=True)(tokens)
    except TokenFault as fault:
        return Fault(fault.message, spans[fault.start][0], spans[fault.end - 1][1])
    raise AssertionError("a plan failed where its derivation does not")


def _plan(key: Tokens) -> Step:
    derivation = engine.derive(key[0], key[1:], explain=False)
    return _refuse if isinstance(derivation, Refusal) else _compile(derivation, careful=False)


def _refuse(tokens: Tokens) -> None:
    raise Fault("")


_derivations = Memo[Tokens, Part | Refusal](
    lambda key: engine.derive(key[0], key[1:], explain=True), 1 << 10, 200
)
_plans = Memo(_plan, capacity=1 << 14, longest_key=500)
_SHARED = {rule: Memo(partial(_evaluate, rule), 1 << 14, longest_key=100) for rule in engine.REPEATED_RULES}


class _Signature(NamedTuple):
    defaults: list[Any]
    slots: dict[str, int]


@cache
def _signature(rule: str) -> _Signature:
    build = _BUILDERS[rule]
    names = build.__code__.co_varnames[: build.__code__.co_argcount]
    defaults = list(build.__defaults__ or ())
    return _Signature(
        [None] * (len(names) - len(defaults)) + defaults, {name: n for n, name in enumerate(names)}
    )


def _compile(part: Part | Leaf, careful: bool) -> Step:
    """A builder's parameter takes the part of its name; in the plural, all such parts.

    `part` and `parts` take whatever is left. What a rule spells in quotes is dropped.
    """
    if isinstance(part, Leaf):
        return itemgetter(part.start)
    if part.name not in _BUILDERS:
        [only] = [each for each in part.parts if isinstance(each, Part)] or part.parts
        return _compile(only, careful)

    defaults, slots = _signature(part.name)
    groups: dict[str, list[Part | Leaf]] = {}
    punctuation = lexer().punctuation
    for each in part.parts:
        if each.name in punctuation:
            continue
        name = each.name.lower()
        if slot := next((n for n in (name, f"{name}s", "part", "parts") if n in slots), None):
            groups.setdefault(slot, []).append(each)
        else:
            assert isinstance(each, Leaf), f"{part.name} drops its {name}"
    steps = []
    for slot, group in groups.items():
        is_single = slot in ("part", group[0].name.lower())
        steps.append((slots[slot], _one(group[0], careful) if is_single else _many(group, careful)))
    build = _BUILDERS[part.name]

    def run(tokens: Tokens) -> Any:
        arguments = defaults.copy()
        for position, step in steps:
            arguments[position] = step(tokens)
        return build(*arguments)

    return partial(_locating_faults, run, part) if careful else run


def _one(part: Part | Leaf, careful: bool) -> Step:
    if careful or (shared := _SHARED.get(part.name)) is None:
        return _compile(part, careful)
    its_own = slice(part.start, part.stop)
    return lambda tokens: shared[tokens[its_own]]


def _many(group: list[Part | Leaf], careful: bool) -> Step:
    if not careful and (shared := _SHARED.get(group[0].name)) is not None:
        value_of = shared.__getitem__
        slices = [slice(each.start, each.stop) for each in group]
        if len(slices) == 1:
            [only] = slices
            return lambda tokens: (value_of(tokens[only]),)
        cut = itemgetter(*slices)
        return lambda tokens: tuple(map(value_of, cut(tokens)))
    steps = [_compile(each, careful) for each in group]
    return lambda tokens: tuple([step(tokens) for step in steps])


def _locating_faults(run: Step, part: Part | Leaf, tokens: Tokens) -> Any:
    try:
        return run(tokens)
    except TokenFault:
        raise
    except Fault as fault:
        # An instruction's builder names the operand at fault by its index.
        operands = [each for each in part.parts or () if each.name in ("definition", "operand")]
        place = operands[fault.start] if fault.start >= 0 else part
        raise TokenFault(fault.message, place.start, place.stop) from None
