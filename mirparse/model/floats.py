"""Floating-point constants, held as their exact bits."""

import math
import struct
from typing import NamedTuple, Self

from mirparse.model.operands import FlaggableOperand
from mirparse.model.value import value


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
_LOW_64 = (1 << 64) - 1


@value
class FloatImmediate(FlaggableOperand):
    """`float 1.5`. `bits` is the pattern in the type's own format, so NaNs and zeros stay apart."""

    type: str
    bits: int

    @classmethod
    def of(cls, type: str, number: float) -> Self:
        """The constant that equals `number`. ValueError if `type` cannot hold it exactly."""
        return cls.from_double_bits(type, int.from_bytes(struct.pack(">d", number)))

    @classmethod
    def from_double_bits(cls, type: str, bits: int) -> Self:
        if type == "ppc_fp128":
            return cls(type, bits)
        if type == "x86_fp80":
            wide = _convert(bits, _DOUBLE, FloatFormat(15, 63, ""))
            leading_one = bool(wide >> 63 & 0x7FFF) << 63
            return cls(type, wide >> 63 << 64 | leading_one | wide & _LOW_64 >> 1)
        return cls(type, _convert(bits, _DOUBLE, FLOAT_FORMATS[type]))

    @property
    def value(self) -> float:
        """The number: exact up to `double`, and the nearest Python float for wider types."""
        if self.type == "ppc_fp128":
            return _as_double(self.bits & _LOW_64) + _as_double(self.bits >> 64)
        bits, format = self.bits, FLOAT_FORMATS[self.type]
        if self.type == "x86_fp80":
            bits, format = bits >> 64 << 63 | bits & _LOW_64 >> 1, FloatFormat(15, 63, "")
        negative, significand, exponent = _unpack(bits, format)
        if exponent is None:
            magnitude = math.nan if significand else math.inf
        else:
            too_large = significand.bit_length() + exponent > 1024
            magnitude = math.inf if too_large else math.ldexp(significand, exponent)
        return -magnitude if negative else magnitude

    def spell_unflagged(self) -> str:
        format = FLOAT_FORMATS[self.type]
        if format.hex_letter:
            bits = swap_halves(self.bits) if format.width == 128 else self.bits
            return f"{self.type} 0x{format.hex_letter}{bits:0{format.width // 4}X}"
        bits = _convert(self.bits, format, _DOUBLE)
        decimal = _six_digits(bits)
        exact = decimal is not None and float(decimal) == _as_double(bits)
        return f"{self.type} {decimal if exact else f'0x{bits:X}'}"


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
