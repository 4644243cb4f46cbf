"""Numbers in tokens, and their ranges."""

from mirparse import limits
from mirparse.diagnostics import invalid

SHORT = 10  # a number with fewer digits fits in 32 bits


def unbounded(token: str) -> int:
    if len(token) > limits.DIGITS:
        raise invalid(f"the number is longer than the limit of {limits.DIGITS} digits", code="limit")
    return int(token, 16 if token[1:2] in ("x", "X") else 10)


def unsigned(token: str, bits: int, what: str) -> int:
    number = int(token) if len(token) < SHORT and token.isdigit() else unbounded(token)
    if number < 0:
        raise invalid(f"{what} cannot be negative")
    if number >> bits:
        raise invalid(f"{what} does not fit in {bits} bits")
    return number


def signed(token: str, bits: int, what: str) -> int:
    number = unbounded(token)
    if not -(1 << bits - 1) <= number < 1 << bits - 1:
        raise invalid(f"{what} does not fit in {bits} signed bits")
    return number


def alignment(token: str) -> int:
    number = unsigned(token, 64, "an alignment")
    if number.bit_count() != 1:
        raise invalid("an alignment must be a power of two")
    return number
