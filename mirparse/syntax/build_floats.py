"""The builder for floating-point constants."""

from mirparse.diagnostics import MirError, invalid
from mirparse.syntax import numbers
from mirparse.syntax.binding import builds
from mirparse.values.floats import FLOAT_FORMATS, FloatImmediate, nan_bits, nearest_bits, swap_halves


@builds("FLOAT_TYPE", "float_literal")
def float_immediate(type: str, literal: str) -> FloatImmediate:
    try:
        if found := _as_llvm_22_reads(type, literal):
            return found
        return FloatImmediate(type, _as_trunk_reads(type, literal)).replace(trunk_literal=literal)
    except MirError:
        raise
    except ValueError:
        raise invalid(f"'{type}' cannot hold this constant exactly") from None


def _as_llvm_22_reads(type: str, literal: str) -> FloatImmediate | None:
    format = FLOAT_FORMATS[type]
    if literal[:2] not in ("0x", "0X") or "." in literal:
        if format.width > 64 or literal[0] in "+f" or not literal.lstrip("-")[0].isdigit() or "x" in literal:
            return None
        try:
            return FloatImmediate.of(type, float(literal))
        except ValueError:
            return None
    if literal[2] == format.hex_letter:
        digits = literal[3:]
        # LLVM fills the leading group of digits first, so a short literal is not simply a small number.
        group = {80: 4, 128: 16 * (len(digits) >= 16)}.get(format.width, 0)
        digits = digits[:group] + digits[group:].zfill(16) if group else digits
        bits = numbers.unsigned(f"0x{digits}", format.width, f"a {type}")
        return FloatImmediate(type, swap_halves(bits) if format.width == 128 else bits)
    if literal[2] in "HRKLM" or format.width > 64:
        raise invalid(f"this floating-point constant does not have type '{type}'")
    return FloatImmediate.from_double_bits(type, numbers.unsigned(literal, 64, "a double"))


def _as_trunk_reads(type: str, literal: str) -> int:
    negative, magnitude = literal[0] == "-", literal.lstrip("+-").lower()
    if magnitude.startswith("f0x"):
        return numbers.unsigned(magnitude[1:], FLOAT_FORMATS[type].width, f"a {type}")
    if magnitude == "inf":
        return FloatImmediate.of(type, float(literal)).bits
    if "nan" in magnitude:
        payload = magnitude.partition("(")[2][:-1]
        return nan_bits(type, negative, magnitude[0] != "s", numbers.unbounded(payload or "0"))
    is_hex = magnitude.startswith("0x")
    significand, _, exponent = magnitude.partition("p" if is_hex else "e")
    whole, _, fraction = significand.partition(".")
    power = numbers.unbounded(exponent or "0") - len(fraction) * (4 if is_hex else 1)
    return nearest_bits(type, negative, numbers.unbounded(whole + fraction), 2 if is_hex else 10, power)
