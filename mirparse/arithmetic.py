"""Integer expressions, as in patterns and in FileCheck's numeric variables. They are never run as code."""

import ast
import operator
from collections.abc import Callable, Mapping
from typing import NamedTuple

from mirparse.memo import memoized

_WIDEST = 128  # bits in any result


def _exact_quotient(dividend: int, divisor: int) -> int:
    if dividend % divisor:
        raise ValueError(f"{dividend} is no multiple of {divisor}")
    return dividend // divisor


_BINARY: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: _exact_quotient,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.LShift: lambda number, bits: number << min(bits, _WIDEST + 1),
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}
_UNARY: dict[type, Callable[[int], int]] = {ast.USub: operator.neg, ast.Invert: operator.invert}
_FUNCTIONS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": lambda dividend, divisor: abs(dividend) // abs(divisor) * (-1 if dividend * divisor < 0 else 1),
    "min": min,
    "max": max,
}

_Evaluator = Callable[[Mapping[str, int]], int]


class Expression(NamedTuple):
    names: list[str]  # of its variables, in order
    evaluator: _Evaluator

    def __call__(self, values: Mapping[str, int]) -> int:
        """ValueError if it has no result."""
        try:
            result = self.evaluator(values)
        except ZeroDivisionError:
            raise ValueError("it divides by zero") from None
        if result.bit_length() > _WIDEST:
            raise ValueError("the result is too large")
        return result


@memoized(256)
def expression(text: str) -> Expression:
    """ValueError if the text is no integer expression."""
    try:
        tree = ast.parse(text.strip(), mode="eval").body
        evaluator = _compiled(tree)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError("expected an integer expression") from None
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in called]
    return Expression([node.id for node in sorted(names, key=lambda node: node.col_offset)], evaluator)


def _compiled(node: ast.expr) -> _Evaluator:
    match node:
        case ast.Constant(int(number)):
            return lambda names: number
        case ast.Name(name):
            return lambda names: names[name]
        case ast.UnaryOp(sign, operand) if type(sign) in _UNARY:
            only = _compiled(operand)
            return lambda names: _UNARY[type(sign)](only(names))
        case ast.BinOp(left, symbol, right) if type(symbol) in _BINARY:
            combine = _BINARY[type(symbol)]
        case ast.Call(ast.Name(name), [left, right], []) if name in _FUNCTIONS:
            combine = _FUNCTIONS[name]
        case _:
            raise SyntaxError
    first, second = _compiled(left), _compiled(right)
    return lambda names: combine(first(names), second(names))
