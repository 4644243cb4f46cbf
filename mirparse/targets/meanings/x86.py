"""Conditions, comparisons, rounding and addresses."""

from mirparse.targets.meanings import Family, Role, Site, one_of

_condition = one_of("o no b ae e ne be a s ns p np l ge le g")
_apx_condition = one_of("o no b ae e ne be a s ns t f l ge le g")
_float_comparison = one_of(
    "eq lt le unord neq nlt nle ord eq_uq nge ngt false neq_oq ge gt true"
    " eq_os lt_oq le_oq unord_s neq_us nlt_uq nle_uq ord_s"
    " eq_us nge_uq ngt_uq false_os neq_os ge_oq gt_oq true_us"
)
_integer_comparison = one_of("eq lt le false neq nlt nle true")
_xop_comparison = one_of("lt le gt ge eq neq false true")
_CONDITIONAL_COMPARE = r"(CCMP|CTEST)\d.*"


def _condition_code(site: Site) -> str | None:
    return _apx_condition(site) if site.is_in(_CONDITIONAL_COMPARE) else _condition(site)


def _default_flags(site: Site) -> str | None:
    flags = [name for bit, name in ((8, "of"), (4, "sf"), (2, "zf"), (1, "cf")) if site.value & bit]
    return f"{{dfv={','.join(flags)}}}" if 0 <= site.value < 16 else None


def _comparison(site: Site) -> str | None:
    if site.is_in("VPCOM.*"):
        return _xop_comparison(site)
    if site.is_in("VPCMP.*"):
        return _integer_comparison(site)
    return _float_comparison(site) if site.value < 8 or site.is_in("V.*") else None


def _address(site: Site) -> str | None:
    base, scale, index, offset, segment = map(site.spelled, range(5))
    if not segment:
        return None
    terms = [base] if base != "$noreg" else []
    if index != "$noreg":
        terms.append(index if scale == "1" else f"{scale}*{index}")
    text = " + ".join(terms)
    if not terms:
        text = offset
    elif offset != "0":
        text += f" - {offset[1:]}" if offset[0] == "-" else f" + {offset}"
    return f"[{text}]" if segment == "$noreg" else f"{segment}:[{text}]"


_CONDITION = Role(
    "condition",
    "o=overflow; no=no overflow; b=unsigned below; ae=unsigned above or equal; e=equal; ne=not equal;"
    " be=unsigned below or equal; a=unsigned above; s=negative; ns=not negative; p=even parity, or unordered;"
    " np=odd parity, or ordered; l=signed less; ge=signed greater or equal; le=signed less or equal;"
    " g=signed greater; t=always; f=never",
)
_DEFAULT_FLAGS = Role(
    "flags if the condition fails", r"of=overflow; sf=sign; zf=zero; cf=carry; dfv\W\}=none"
)
_COMPARISON = Role(
    "comparison",
    r"eq\w*=equal; lt\w*=less; le\w*=less or equal; gt\w*=greater; ge\w*=greater or equal; neq\w*=not equal;"
    r" nlt\w*=not less; nle\w*=not less or equal; ngt\w*=not greater; nge\w*=not greater or equal;"
    r" ord\w*=no NaN; unord\w*=a NaN; false\w*=never; true\w*=always;"
    r" \w+_o[qs]=false for a NaN; \w+_u[qs]=true for a NaN; \w+_[ou]?q=quiet; \w+_[ou]?s=signalling",
)
_ROUNDING = Role("rounding", "rn=to nearest; rd=down; ru=up; rz=toward zero; sae=without exceptions")

FAMILIES = (
    Family(
        _CONDITION,
        _condition_code,
        r"ccode:.*|i(8|32)imm:cond",
        {
            r"JCC_\d|SET(ZU)?CC.*|(CF)?CMOV[\d_](?!.*Fp).*|CMPCCXADD.*|TAILJMPd.*_CC|TCRETURNdi.*cc": ".*(i)",
            _CONDITIONAL_COMPARE: -1,
        },
    ),
    Family(_DEFAULT_FLAGS, _default_flags, "cflags:.*", {_CONDITIONAL_COMPARE: -2}),
    Family(
        _COMPARISON,
        _comparison,
        "u8imm:cc",
        {r"V?CMP([PS][SDH]|BF16).*|VPCMPU?[BWDQ]Z.*|VPCOMU?[BWDQ][mr]i": -1},
    ),
    Family(
        _ROUNDING,
        one_of("rn rd ru rz", "{{{}-sae}}"),
        "AVX512RC:.*",
        {r"V(?!CVTPS2PHZ).*Zr?rb(kz?)?(_Int)?(kz?)?": ".*(i)"},
    ),
    Family(
        Role("address"),
        _address,
        r"\w*mem\w*:\w+\.0",
        {r"LEA\d.*": 1, ".*": "[^m]*(m)mmmm[^m]*"},
        is_number=False,
    ),
)
