"""Turns tokens into values.

The grammar sees only the kinds of tokens, so its verdict on one sequence of kinds holds for every
text that has them. Its derivation is compiled once into a plan: one flat function of the line's
*atoms*, which are its tokens and those of its parts that are remembered by their own tokens.
"""

from collections.abc import Callable
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

from mirparse.diagnostics import MirError, invalid
from mirparse.memo import Memo
from mirparse.syntax import (
    build_cfi,
    build_dialects,
    build_floats,
    build_lines,
    build_memory,
    build_metadata,
    build_operands,
    build_registers,
)
from mirparse.syntax.binding import BINDINGS, only_part
from mirparse.syntax.derivation import Part, Refusal, derive
from mirparse.syntax.grammar import REPEATED_RULES
from mirparse.syntax.lexer import Tokens

BUILDER_MODULES = (
    *(build_cfi, build_dialects, build_floats, build_lines),
    *(build_memory, build_metadata, build_operands, build_registers),
)
_REPEATED = frozenset(REPEATED_RULES)
_SPARE = slice(0)  # so that `itemgetter` gives a tuple even of one atom or none
_MOST_ATOMS = 200  # a longer line is not worth compiling


class Plan(NamedTuple):
    assemble: Callable[..., Any]
    rules: tuple[str, ...]  # for each atom, its rule, or '' for a token
    cut: Callable[[Any], tuple[Any, ...]]  # of tokens: each atom's slice or token, and then some to spare


def interpret(part: Part, tokens: Tokens) -> Any:
    """The value of a derivation, without short cuts. The span of an error counts tokens."""
    if part.parts is None:
        return tokens[part.start]
    if (binding := BINDINGS.get(part.name)) is None:
        return interpret(only_part(part), tokens)
    groups = [tuple(interpret(each, tokens) for each in group) for group in binding.sort(part.parts)]
    arguments = (
        group if count == "*" else group[0] if group else None
        for group, count in zip(groups, binding.counts, strict=True)
    )
    try:
        return binding.build(*arguments)
    except MirError as error:
        # An instruction's builder names the operand at fault by its index.
        operands = [each for each in part.parts if each.name in build_lines.OPERAND_RULES]
        place = operands[index] if (index := error.diagnostic.span.start) >= 0 else part
        raise invalid(error.message, place.start, place.stop, error.diagnostic.code) from None


def _plan(key: Tokens) -> Plan:
    """`key` is a rule and the kinds of the tokens."""
    derivation = derive(key[0], key[1:])
    if isinstance(derivation, Refusal):
        return Plan(_refuse, (), tuple)
    if len(key) > _MOST_ATOMS:
        return Plan(lambda *tokens: interpret(derivation, tokens), ("",) * len(key[1:]), tuple)
    rules: list[str] = []
    places: list[Any] = []

    def atom(part: Part) -> str | None:
        if part.parts is not None and (part.name not in _REPEATED or part is derivation):
            return None
        rules.append("" if part.parts is None else part.name)
        places.append(part.start if part.parts is None else slice(part.start, part.stop))
        return f"a{len(rules)}"

    body = expression_of(derivation, atom)
    return Plan(_function(len(rules), body), tuple(rules), itemgetter(*places, _SPARE, _SPARE))


def expression_of(part: Part, atom: Callable[[Part], str | None]) -> str:
    """The calls of builders that give a part's value. `atom` may give the source for any part."""
    if source := atom(part):
        return source
    if (binding := BINDINGS.get(part.name)) is None:
        return expression_of(only_part(part), atom)
    assert part.parts is not None
    arguments = []
    for group, count in zip(binding.sort(part.parts), binding.counts, strict=True):
        if count == "*":
            arguments.append(f"({''.join([f'{expression_of(each, atom)},' for each in group])})")
        else:
            arguments.append(expression_of(group[0], atom) if group else "None")
    return f"{part.name}({','.join(arguments)})"


def _function(atoms: int, body: str) -> Callable[..., Any]:
    return functions[f"lambda {','.join(f'a{n + 1}' for n in range(atoms))}: {body}"]


@cache
def builders() -> dict[str, Any]:
    return {rule: binding.build for rule, binding in BINDINGS.items()}


def _refuse() -> None:
    raise invalid("")


# The source holds nothing but the names of rules, and many sequences of kinds share one.
functions = Memo[str, Callable[..., Any]](lambda source: eval(source, builders()), capacity=1 << 12)
plans = Memo(_plan, capacity=1 << 14, longest_key=500)
