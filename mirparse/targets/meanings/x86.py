"""Conditions, comparisons, rounding and addresses."""

from mirparse.targets.meanings import Family, Site, one_of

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


FAMILIES = (
    Family(
        _condition_code,
        r"ccode:.*|i(8|32)imm:cond",
        {
            r"JCC_\d|SET(ZU)?CC.*|(CF)?CMOV[\d_](?!.*Fp).*|CMPCCXADD.*|TAILJMPd.*_CC|TCRETURNdi.*cc": ".*(i)",
            _CONDITIONAL_COMPARE: -1,
        },
    ),
    Family(_default_flags, "cflags:.*", {_CONDITIONAL_COMPARE: -2}),
    Family(_comparison, "u8imm:cc", {r"V?CMP([PS][SDH]|BF16).*|VPCMPU?[BWDQ]Z.*|VPCOMU?[BWDQ][mr]i": -1}),
    Family(
        one_of("rn rd ru rz", "{{{}-sae}}"),
        "AVX512RC:.*",
        {r"V(?!CVTPS2PHZ).*Zr?rb(kz?)?(_Int)?(kz?)?": ".*(i)"},
    ),
    Family(_address, r"\w*mem\w*:\w+\.0", {r"LEA\d.*": 1, ".*": "[^m]*(m)mmmm[^m]*"}, is_number=False),
)
