"""Integer expressions, as in patterns and in FileCheck's numeric variables. They are never run as code."""

import ast
import operator
from collections.abc import Callable, Mapping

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

Expression = Callable[[Mapping[str, int]], int]


def expression(text: str) -> Expression:
    """A function from the values of the names in `text` to its own.

    ValueError if the text is no such expression, and from the function if it has no result.
    """
    try:
        evaluate = _compiled(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError("expected an integer expression") from None

    def checked(names: Mapping[str, int]) -> int:
        try:
            result = evaluate(names)
        except ZeroDivisionError:
            raise ValueError("it divides by zero") from None
        if result.bit_length() > _WIDEST:
            raise ValueError("the result is too large")
        return result

    return checked


def _compiled(node: ast.expr) -> Expression:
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
