"""Vector types, rounding modes, fences, conditions and the commonest control registers."""

from mirparse.targets.meanings import ORDERING, Family, Role, Site, atomic_ordering, one_of

_GROUPS = {0: "m1", 1: "m2", 2: "m4", 3: "m8", 5: "mf8", 6: "mf4", 7: "mf2"}
_VECTOR_PSEUDO = r"Pseudo\w+_(M|MF|B)\d+(_\w+)?"
_FIXED_POINT = r"PseudoV(AADD|ASUB|SMUL|SSR[AL]|NCLIP)\w+"
_CONTROL_REGISTERS = {
    **{0x001: "fflags", 0x002: "frm", 0x003: "fcsr"},
    **{0x008: "vstart", 0x009: "vxsat", 0x00A: "vxrm", 0x00F: "vcsr"},
    **{0xC00: "cycle", 0xC01: "time", 0xC02: "instret", 0xC20: "vl", 0xC21: "vtype", 0xC22: "vlenb"},
    **{0x300: "mstatus", 0x304: "mie", 0x305: "mtvec", 0x341: "mepc", 0x342: "mcause", 0xF14: "mhartid"},
}

_float_rounding = one_of("rne rtz rdn rup rmm _ _ dyn")
_fixed_rounding = one_of("rnu rne rdn rod")


def _policy(bits: int) -> str:
    return f"{'ta' if bits & 1 else 'tu'}, {'ma' if bits & 2 else 'mu'}"


def _vector_type(site: Site) -> str | None:
    group, width, is_alternative = _GROUPS.get(site.bits(0, 3)), 8 << site.bits(3, 3), site.bits(8, 1)
    if group is None or site.value >> 9 or width > (16 if is_alternative else 64):
        return None
    return f"e{width}{'alt' * is_alternative}, {group}, {_policy(site.value >> 6)}"


def _vector_policy(site: Site) -> str | None:
    return _policy(site.value) if 0 <= site.value < 4 else None


def _vector_rounding(site: Site) -> str | None:
    return _fixed_rounding(site) if site.is_in(_FIXED_POINT) else _float_rounding(site)


def _fence(site: Site) -> str | None:
    accesses = "".join(letter for bit, letter in enumerate("iorw") if site.value & 8 >> bit)
    return accesses if 0 < site.value < 16 else None


_VECTOR_TYPE = Role(
    "vector type",
    r"e(\d+)(alt)?=\1-bit elements; e\d+alt=in the alternative format; m(\d)=registers in groups of \1;"
    r" mf(\d)=1/\1 of a register; ta=tail agnostic; tu=tail undisturbed; ma=mask agnostic;"
    " mu=mask undisturbed",
)
_ROUNDING = Role(
    "rounding",
    "rne=to nearest, ties to even; rmm=to nearest, ties away from zero; rnu=to nearest, ties up;"
    " rtz=toward zero; rdn=down; rup=up; rod=to odd; dyn=as frm says",
)
_ACCESSES = r"i\w*=device input; i?o\w*=device output; \w*rw?=reads; \w*w=writes"
_CONDITION = Role(
    "condition",
    "eq=equal; ne=not equal; lt=signed less; ge=signed greater or equal; ltu=unsigned less;"
    " geu=unsigned greater or equal",
)

FAMILIES = (
    Family(_VECTOR_TYPE, _vector_type, r"VTypeIOp\d*:.*", {"(Pseudo)?VSETI?VLI(X0)*": -1}),
    Family(
        _VECTOR_TYPE._replace(name="element width"),
        one_of("e8 _ _ e8 e16 e32 e64"),  # a mask's elements count as bytes
        r"\w+:sew",
        {_VECTOR_PSEUDO: ".*s(i)i?", r"Pseudo(VF?MV_((X|FPR\d+)_S|S_\w+)|RI_VEXTRACT_\w+)": -1},
    ),
    Family(
        _VECTOR_TYPE._replace(name="policy"),
        _vector_policy,
        r"(?!type)\w+:policy",
        {_VECTOR_PSEUDO: ".*si(i)"},
    ),
    Family(
        _ROUNDING,
        _vector_rounding,
        r"(vec_rm|ixlenimm):(rm|round|frm)",
        {rf"{_FIXED_POINT}|Pseudo(NDS_|SF_)?VF\w+": ".*(i)sii?", r"PseudoFROUND\w+": -1},
    ),
    Family(
        _ROUNDING,
        _float_rounding,
        r"(frmarg\w*|rtzarg|untyped_imm_0):(frm|funct3)",
        {r"F(ADD|SUB|MUL|DIV|SQRT|N?M(ADD|SUB)|CVT(MOD)?|ROUND(NX)?)_\w+|G_FCVT_\w+": ".*(i)"},
    ),
    Family(_ROUNDING, _float_rounding, "", {"(Write|Swap)FRMImm": -1}),
    Family(_ROUNDING, _fixed_rounding, "", {"WriteVXRMImm": -1}),
    Family(Role("earlier accesses", _ACCESSES), _fence, "fencearg:pred", {"FENCE": 0}),
    Family(Role("later accesses", _ACCESSES), _fence, "fencearg:.*", {"FENCE": 1}),
    Family(ORDERING, atomic_ordering, r"\w+:ordering", {r"Pseudo(Masked)?(Atomic|CmpXchg)\w+": -1}),
    Family(
        _CONDITION, one_of("eq ne lt ge ltu geu"), "cond_code:.*", {r"PseudoCC\w+|Select_\w+_Using_CC_\w+": 3}
    ),
    Family(
        Role("control register"),
        lambda site: _CONTROL_REGISTERS.get(site.value),
        "csr_sysreg:.*",
        {"CSRR[CSW]I?": 1},
    ),
    Family(
        Role("immediate"),
        one_of(
            "-1.0 min 1.52587890625e-05 3.0517578125e-05 0.00390625 0.0078125 0.0625 0.125 0.25 0.3125 0.375"
            " 0.4375 0.5 0.625 0.75 0.875 1.0 1.25 1.5 1.75 2.0 2.5 3.0 4.0 8.0 16.0 128.0 256.0 32768.0"
            " 65536.0 inf nan"
        ),
        "loadfpimm:.*",
        {"FLI_[HSDQ]": -1},
    ),
)
