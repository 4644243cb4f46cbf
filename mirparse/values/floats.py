"""Floating-point constants, held as their exact bits."""

import math
import struct
from dataclasses import field
from typing import NamedTuple, Self

from mirparse.values.base import value
from mirparse.values.operands import FlaggableOperand


class FloatFormat(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    hex_letter: str  # as in 0xH3C00; float and double have none

    @property
    def width(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1


FLOAT_FORMATS = {
    "half": FloatFormat(5, 10, "H"),
    "bfloat": FloatFormat(8, 7, "R"),
    "float": FloatFormat(8, 23, ""),
    "double": FloatFormat(11, 52, ""),
    "x86_fp80": FloatFormat(15, 64, "K"),  # the fraction includes the leading 1
    "fp128": FloatFormat(15, 112, "L"),
    "ppc_fp128": FloatFormat(11, 116, "M"),  # two doubles, the larger in the low 64 bits
}
_DOUBLE = FLOAT_FORMATS["double"]
_EXTENDED = FloatFormat(15, 63, "")  # x86_fp80 without its leading 1
_LOW_64 = (1 << 64) - 1


@value
class FloatImmediate(FlaggableOperand):
    """`float 1.5`. `bits` is the pattern in the type's own format, so NaNs and zeros stay apart."""

    type: str
    bits: int
    # The literal as it was read, if only trunk spells it so.
    trunk_literal: str = field(default="", init=False, compare=False, repr=False)

    @classmethod
    def of(cls, type: str, number: float) -> Self:
        """The constant that equals `number`. ValueError if `type` cannot hold it exactly."""
        return cls.from_double_bits(type, int.from_bytes(struct.pack(">d", number)))

    @classmethod
    def from_double_bits(cls, type: str, bits: int) -> Self:
        """The constant of this type that has the value of a double with these bits."""
        if type == "ppc_fp128":
            return cls(type, bits)
        if type == "x86_fp80":
            return cls(type, _with_leading_one(_convert(bits, _DOUBLE, _EXTENDED)))
        return cls(type, _convert(bits, _DOUBLE, FLOAT_FORMATS[type]))

    @property
    def value(self) -> float:
        """The number: exact up to `double`, and the nearest Python float for wider types."""
        if self.type == "ppc_fp128":
            larger, smaller = _as_double(self.bits & _LOW_64), _as_double(self.bits >> 64)
            return larger + smaller if smaller else larger  # adding zero would lose the sign of -0
        bits, format = self.bits, FLOAT_FORMATS[self.type]
        if self.type == "x86_fp80":
            bits, format = bits >> 64 << 63 | bits & _LOW_64 >> 1, _EXTENDED
        negative, significand, exponent = _unpack(bits, format)
        if exponent is None:
            magnitude = math.nan if significand else math.inf
        else:
            magnitude = _as_double(_nearest(*_ratio(significand, 2, exponent), _DOUBLE))
        return -magnitude if negative else magnitude

    @property
    def as_written(self) -> str:
        return (
            f"{self.type} {self.trunk_literal}" if self.trunk_literal and not self.target_flags else self.text
        )

    def _spell_unflagged(self) -> str:
        format = FLOAT_FORMATS[self.type]
        if format.hex_letter:
            bits = swap_halves(self.bits) if format.width == 128 else self.bits
            return f"{self.type} 0x{format.hex_letter}{bits:0{format.width // 4}X}"
        bits = _convert(self.bits, format, _DOUBLE)
        decimal = _six_digits(bits)
        exact = decimal is not None and float(decimal) == _as_double(bits)
        return f"{self.type} {decimal if exact else f'0x{bits:X}'}"


def nearest_bits(type: str, negative: bool, digits: int, base: int, power: int) -> int:
    """The bits of the `type` that is nearest to `digits` times `base` to the `power`."""
    # Far outside every type's range the result no longer changes, so no power need be larger.
    power = max(-17000 - digits.bit_length(), min(power, 17000))
    numerator, denominator = _ratio(digits, base, power)
    if type == "ppc_fp128":
        larger = _nearest(numerator, denominator, _DOUBLE)
        _, significand, exponent = _unpack(larger, _DOUBLE)
        top, bottom = (numerator, denominator) if exponent is None else _ratio(significand, 2, exponent)
        rest = numerator * bottom - top * denominator
        smaller = rest and _nearest(abs(rest), denominator * bottom, _DOUBLE) | ((rest < 0) != negative) << 63
        return smaller << 64 | negative << 63 | larger
    format = _plain_format(type)
    return _stored(type, negative << format.width - 1 | _nearest(numerator, denominator, format))


def nan_bits(type: str, negative: bool, quiet: bool, payload: int) -> int:
    """ValueError if the payload does not fit."""
    format = _plain_format(type)
    if payload >> format.fraction_bits - 1 or not (quiet or payload):
        raise ValueError("the type has no such NaN")
    top = negative << format.exponent_bits | 2 * format.bias + 1
    return _stored(type, top << format.fraction_bits | quiet << format.fraction_bits - 1 | payload)


def _plain_format(type: str) -> FloatFormat:
    return {"x86_fp80": _EXTENDED, "ppc_fp128": _DOUBLE}.get(type) or FLOAT_FORMATS[type]


def _stored(type: str, bits: int) -> int:
    return _with_leading_one(bits) if type == "x86_fp80" else bits


def _with_leading_one(bits: int) -> int:
    return bits >> 63 << 64 | bool(bits >> 63 & 0x7FFF) << 63 | bits & _LOW_64 >> 1


def _ratio(digits: int, base: int, power: int) -> tuple[int, int]:
    return digits * base ** max(power, 0), base ** max(-power, 0)


def _nearest(numerator: int, denominator: int, format: FloatFormat) -> int:
    """The bits of a ratio that is not negative, rounded to nearest and ties to even."""
    if not numerator:
        return 0
    exponent = numerator.bit_length() - denominator.bit_length()
    exponent -= numerator << max(-exponent, 0) < denominator << max(exponent, 0)
    biased = max(exponent + format.bias, 1)
    shift = format.fraction_bits - (biased - format.bias)
    numerator, denominator = numerator << max(shift, 0), denominator << max(-shift, 0)
    significand, rest = divmod(numerator, denominator)
    significand += 2 * rest + (significand & 1) > denominator
    # A significand that rounds up to the next power of two carries into the exponent.
    return min(
        (biased - 1 << format.fraction_bits) + significand, 2 * format.bias + 1 << format.fraction_bits
    )


def swap_halves(bits: int) -> int:
    """LLVM writes the low half of a 128-bit constant first."""
    return (bits & _LOW_64) << 64 | bits >> 64


def _six_digits(bits: int) -> str | None:
    """A finite double as LLVM writes it. It cuts digits off before it rounds, so 0.999 comes out inexact."""
    negative, significand, exponent = _unpack(bits, _DOUBLE)
    if exponent is None:
        return None
    numerator, denominator = math.ldexp(significand, exponent).as_integer_ratio()
    places = denominator.bit_length() - 1
    digits = numerator * 5**places
    cut = max(0, digits.bit_length() - 20) * 59 // 196
    text = str(digits // 10**cut)
    rounded = str(int(text[:6]) + (text[6:7] >= "5"))
    power = len(text) + cut - places - 1 + (len(rounded) > len(text[:6]))
    return f"{'-' * negative}{rounded[0]}.{rounded[1:]:0<6}e{power:+03}"


def _as_double(bits: int) -> float:
    number: float = struct.unpack(">d", bits.to_bytes(8))[0]
    return number


def _unpack(bits: int, format: FloatFormat) -> tuple[int, int, int | None]:
    """Sign, significand and power of two. An infinity or a NaN has no power, only its payload."""
    fraction = bits & (1 << format.fraction_bits) - 1
    biased = bits >> format.fraction_bits & (1 << format.exponent_bits) - 1
    sign = bits >> format.width - 1
    if biased == 2 * format.bias + 1:
        return sign, fraction, None
    significand = fraction | bool(biased) << format.fraction_bits
    return sign, significand, max(biased, 1) - format.bias - format.fraction_bits


def _convert(bits: int, source: FloatFormat, target: FloatFormat) -> int:
    sign, significand, exponent = _unpack(bits, source)
    top = 2 * target.bias + 1
    if exponent is None:
        biased, shift = top, target.fraction_bits - source.fraction_bits
    else:
        biased = max(0, significand.bit_length() - 1 + exponent + target.bias) if significand else 0
        shift = exponent - (max(biased, 1) - target.bias - target.fraction_bits)
    if (exponent is not None and biased >= top) or (shift < 0 and significand & (1 << -shift) - 1):
        raise ValueError("the type cannot hold this value exactly")
    fraction = (significand << shift if shift >= 0 else significand >> -shift) & (
        1 << target.fraction_bits
    ) - 1
    return sign << target.width - 1 | biased << target.fraction_bits | fraction
