"""Conditions, shifts and extends, logical and floating immediates, scaled offsets, barriers and patterns."""

import re

from mirparse.targets.meanings import Family, Role, Site, one_of
from mirparse.targets.meanings.arm import (
    BARRIER,
    CONDITION,
    CONDITIONS,
    IMMEDIATE,
    OFFSET,
    SHIFT,
    barrier,
    byte_mask,
    float_of_byte,
)

_SHIFTS = ("lsl", "lsr", "asr", "ror", "msl")
_EXTENDS = ("uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx")
_SIZES = {"B": 1, "H": 2, "W": 4, "S": 4, "X": 8, "D": 8, "Q": 16}
# In the name of a load or a store, the letter for the size of what it moves.
_ACCESS = re.compile(r"(?:LD|ST)(?:R|N?P|TN?P)(?:S(?=[BHW]))?([BHWSXDQ])")
_ARITHMETIC = "(ADD|SUB)S?"
_LOGICAL = "(ANDS?|BICS?|EON|EOR|ORN|ORR)"
_FLOAT_COMPARE = "F?CCM[NP]E?[WXHSD](i|r|rr)"


def _shift(site: Site) -> str | None:
    kind, amount = site.value >> 6, site.bits(0, 6)
    return f"{_SHIFTS[kind]} #{amount}" if site.value and 0 <= kind < len(_SHIFTS) else None


def _extend(site: Site) -> str | None:
    kind, amount = site.value >> 3, site.bits(0, 3)
    if not 0 <= kind < len(_EXTENDS) or amount > 4:
        return None
    stack_pointer = {"uxtx": "$sp", "uxtw": "$wsp"}.get(_EXTENDS[kind])
    if stack_pointer in (site.spelled(-3), site.spelled(-2)):
        return f"lsl #{amount}" if amount else None
    return f"{_EXTENDS[kind]} #{amount}" if amount else _EXTENDS[kind]


def _access_size(site: Site) -> int | None:
    access = _ACCESS.match(site.opcode.name)
    if access:
        return _SIZES[access[1]]
    return {"PRFM": 8, "LDTP": 8, "STTP": 8, "STGP": 16}.get(site.opcode.name[:4])


def _index_extend(site: Site) -> str | None:
    """Two flags end such an address: whether the index is signed, and whether it is scaled."""
    is_first = site.position == site.opcode.operand_count - 2
    is_signed, is_scaled = (site.value, site.number(1)) if is_first else (site.number(-1), site.value)
    if not (size := _access_size(site)) or not {is_signed, is_scaled} <= {0, 1}:
        return None
    extend = (("lsl", "sxtx"), ("uxtw", "sxtw"))[site.is_in(".*W")][bool(is_signed)]
    if is_scaled:
        return f"{extend} #{size.bit_length() - 1}"
    return extend if is_first and extend != "lsl" else None


def _scaled_offset(site: Site) -> str | None:
    size = _access_size(site)
    return f"#{site.value * size}" if size and site.value else None


def _logical(site: Site) -> str | None:
    """A run of ones, rotated within an element, which repeats to fill the register."""
    length = (site.bits(12, 1) << 6 | ~site.value & 63).bit_length() - 1
    size = 1 << max(length, 0)
    width = max(size, 8) if site.is_in(".*_ZI") else 32 if site.is_in(".*Wri") else 64  # SVE shows one lane
    ones, rotation = site.bits(0, 6) % size + 1, site.bits(6, 6) % size
    if site.value >> 13 or length < 1 or size > width or ones == size:
        return None
    run = (1 << ones) - 1
    element = (run >> rotation | run << size - rotation) & (1 << size) - 1
    return f"#{sum(element << at for at in range(0, width, size)):#x}"


def _float(site: Site) -> str | None:
    return f"#{float_of_byte(site.value)}" if 0 <= site.value < 256 else None


def _bytes(site: Site) -> str | None:
    return f"#{byte_mask(site.value):#x}" if 0 <= site.value < 256 else None


def _flags(site: Site) -> str | None:
    """The assembly has only the number, so these are spelled as debuggers do: in capitals where set."""
    letters = (name.upper() if site.value & 8 >> bit else name for bit, name in enumerate("nzcv"))
    return "".join(letters) if 0 <= site.value < 16 else None


def _prefetch(site: Site) -> str | None:
    kinds = ("pld", "pst") if site.is_in("PRF[BHWD]_.*") else ("pld", "pli", "pst")
    kind, level, policy = site.value >> 3, site.bits(1, 2), ("keep", "strm")[site.bits(0, 1)]
    return f"{kinds[kind]}l{level + 1}{policy}" if 0 <= kind < len(kinds) and level < 3 else None


def _pattern(site: Site) -> str | None:
    lengths = {number: f"vl{number if number <= 8 else 1 << number - 5}" for number in range(1, 14)}
    return {0: "pow2", **lengths, 29: "mul4", 30: "mul3", 31: "all"}.get(site.value)


def _either(opcodes: str, types: str, values: str) -> Family:
    """SVE's arithmetic with one of two constants."""
    return Family(IMMEDIATE, one_of(values, "#{}"), f"sve_fpimm_{types}:.*", {f"({opcodes})_ZP[mZ]I_.*": -1})


_FLAGS = Role(
    "flags if the condition fails", "N...=negative; .Z..=zero; ..C.=carry; ...V=overflow; nzcv=none"
)
_EXTEND = Role(
    "extension",
    "uxt[bhw]=unsigned; sxt[bhw]=signed; .xtb=from 8 bits; .xth=from 16 bits; .xtw=from 32 bits;"
    r" .xtx|lsl=all bits; #(\d)=shifted left by \1",
)
_PREFETCH = Role(
    "prefetch",
    r"pld\w+=for a load; pli\w+=for execution; pst\w+=for a store; p..l(\d)\w+=into level \1;"
    r" \w+keep=to be kept; \w+strm=to be used once",
)
_PATTERN = Role(
    "elements",
    r"pow2=the largest power of 2; vl(\d+)=\1, or none if fewer fit; mul(\d)=the largest multiple of \1;"
    " all=as many as fit",
)
_ROTATION = Role("rotation", r"#\d+=in degrees")

FAMILIES = (
    Family(
        CONDITION,
        one_of(f"{CONDITIONS} nv"),
        "ccode:.*",
        {
            "BC?cc|CB([WX]Pr[ir]|[BH]AssertExt)": 0,
            f"CS(EL|INC|INV|NEG)[WX]r|FCSEL[HSD]rrr|F128CSEL|{_FLOAT_COMPARE}": -1,
        },
    ),
    Family(_FLAGS, _flags, r"\w+:nzcv", {_FLOAT_COMPARE: -2}),
    Family(
        SHIFT,
        _shift,
        r"((arith|logical)_shifted_reg|addsub_shifted_imm|(addsub|cpy)_imm8_opt_lsl)\w+:\w+\.1"
        r"|(logical_vec\w*|move_vec|movimm\d+|lsl_imm3)_shift\w*:.*",
        {
            f"{_ARITHMETIC}[WX]r[is]|{_LOGICAL}[WX]rs|MOV[KNZ][WX]i|(ADD|SUB)PT_shift": -1,
            r"(BIC|ORR|MOVI|MVNI)v\d(i16|i32|s_msl)": -1,
            "(ADD|SUBR?|[SU]Q(ADD|SUB)|DUP)_ZI_[BHSD]|CPY_ZP[mz]I_[BHSD]": -1,
        },
    ),
    Family(
        _EXTEND,
        _extend,
        r"arith_extended_reg\w+:\w+\.1|arith_extend(lsl64|64)?:.*",
        {f"{_ARITHMETIC}[WX]rx(64)?": -1},
    ),
    Family(_EXTEND, _index_extend, r"ro_[WX]extend\d+:.*", {r"(LDR|STR|PRFM)\w*ro[WX]": ".*(i)(i)"}),
    Family(
        OFFSET,
        _scaled_offset,
        r"(uimm12|simm7)s\d+:.*",
        {r"(LDR|STR|PRFM)\w*ui|(LD|ST)[TG]?N?P(SW|[WSXDQ])?(i|pre|post)": -1},
    ),
    Family(Role("bit mask"), _logical, r"logical_imm\d+:.*", {f"{_LOGICAL}([WX]ri|_ZI)|DUPM_ZI": -1}),
    Family(IMMEDIATE, _float, r"fpimm\d+:.*", {r"FMOV([HSD]i|v\w+_ns)|(FDUP_ZI|FCPY_ZPmI)_[HSD]": -1}),
    _either("FADD|FSUBR?", "half_one", "0.5 1.0"),
    _either("FMUL", "half_two", "0.5 2.0"),
    _either("FM(AX|IN)(NM)?", "zero_one", "0.0 1.0"),
    Family(IMMEDIATE, _bytes, "simdimmtype10:.*", {"MOVID|MOVIv2d_ns": -1}),
    Family(BARRIER, barrier, "", {"DMB|DSB": 0}),
    Family(BARRIER, one_of("sy", first=15), "", {"ISB": 0}),
    Family(_PREFETCH, _prefetch, "(sve_)?prfop:.*", {r"PRFM(l|ro[WX]|ui)|PRFUMi|PRF[BHWD]_\w+": 0}),
    Family(
        _PATTERN,
        _pattern,
        "sve_pred_enum:.*",
        {r"(CNT|([SU]Q)?(INC|DEC))[BHWD]_[WXZ]Pi\w*": -2, "PTRUES?_[BHSD]": -1},
    ),
    Family(
        _ROTATION,
        one_of("0 90 180 270", "#{}"),
        "complexrotateop:.*",
        {r"(CDOT|F?CMLA|SQRDCMLAH)[_v]\w+": -1},
    ),
    Family(_ROTATION, one_of("90 270", "#{}"), "complexrotateopodd:.*", {r"(F|SQ)?CADD[_v]\w+": -1}),
)
