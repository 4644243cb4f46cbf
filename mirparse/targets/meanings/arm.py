"""Conditions, shifts, the offsets of addressing modes, floating and vector immediates, and barriers."""

from mirparse.targets.meanings import Family, Role, Site, one_of

CONDITIONS = "eq ne hs lo mi pl vs vc hi ls ge lt gt le al"
CONDITION = Role(
    "condition",
    "eq=equal; ne=not equal; hs=unsigned higher or same; lo=unsigned lower; mi=negative; pl=not negative;"
    " vs=overflow, or unordered; vc=no overflow, or ordered; hi=unsigned higher; ls=unsigned lower or same;"
    " ge=signed greater or equal; lt=signed less; gt=signed greater; le=signed less or equal; al|nv=always",
)
SHIFT = Role(
    "shift",
    "lsl=shift left; lsr=logical shift right; asr=arithmetic shift right; ror=rotate right;"
    " rrx=rotate right through the carry; msl=shift ones in from the right; uxtw=zero-extend 32 bits",
)
BARRIER = Role(
    "barrier",
    r"osh\w*=outer shareable; ish\w*=inner shareable; nsh\w*=not shareable; sy|ld|st=full system;"
    r" \w*ld=after loads; \w*st=between stores",
)
OFFSET = Role("offset", rf"^#-?\d+=in bytes; -[$%]\w+=subtracted; {SHIFT.glossary}")
IMMEDIATE = Role("immediate")

_SHIFTS = dict(enumerate(("asr", "lsl", "lsr", "ror", "rrx", "uxtw"), 1))
_ALU = "(AD[CD]|AND|BIC|EOR|OR[NR]|RS[BC]|SBC|SUB|CM[NP]|TEQ|TST)S?z?r|MVN|MOV(CC)?"
_BEFORE_PREDICATE = ".*(i)pr.*"

barrier = one_of("_ oshld oshst osh _ nshld nshst nsh _ ishld ishst ish _ ld st sy")


def float_of_byte(byte: int) -> float:
    """A sign, three bits of exponent and four of fraction."""
    exponent = (byte >> 4 & 7 ^ 4) - 3
    return (-1 if byte & 128 else 1) * (1 + (byte & 15) / 16) * 2.0**exponent


def byte_mask(bits: int) -> int:
    """Each bit stands for a byte."""
    return sum(0xFF << 8 * bit for bit in range(8) if bits >> bit & 1)


def _shifted(kind: int, amount: int) -> str | None:
    name = _SHIFTS.get(kind)
    if name is None or (name == "lsl" and not amount) or not 0 <= amount <= 32:
        return None
    return name if name == "rrx" else f"{name} #{amount or 32}"


def _shift_by_immediate(site: Site) -> str | None:
    return _shifted(site.bits(0, 3), site.value >> 3)


def _shift_by_register(site: Site) -> str | None:
    return _SHIFTS.get(site.value)


def _saturating_shift(site: Site) -> str | None:
    return _shifted(1 if site.bits(5, 1) else 2, site.bits(0, 5))


def _offset(amount: int, is_subtracted: int) -> str | None:
    return f"#{'-' * is_subtracted}{amount}" if amount or is_subtracted else None


def _word_offset(site: Site) -> str | None:
    """Addressing mode 2: a number, or a register with a sign and a shift."""
    index, is_subtracted = site.spelled(-1), site.bits(12, 1)
    if index == "$noreg":
        return _offset(site.bits(0, 12), is_subtracted)
    shift = _shifted(site.bits(13, 3), site.bits(0, 12))
    return ", ".join(filter(None, [f"-{index}" * is_subtracted, shift]))


def _halfword_offset(site: Site) -> str | None:
    """Addressing mode 3: a number, or a register with a sign."""
    index, is_subtracted = site.spelled(-1), site.bits(8, 1)
    return _offset(site.bits(0, 8), is_subtracted) if index == "$noreg" else f"-{index}" * is_subtracted


def _float_offset(site: Site) -> str | None:
    """Addressing mode 5: a number of words, or of halfwords."""
    return _offset(site.bits(0, 8) * (2 if site.is_in("V...H") else 4), site.bits(8, 1))


def _thumb_offset(site: Site) -> str | None:
    size = 2 if site.is_in("t...Hi") else 4
    return f"#{site.value * size}" if site.value else None


def _float(site: Site) -> str | None:
    return f"#{float_of_byte(site.value):e}" if 0 <= site.value < 256 else None


def _vector_element(site: Site) -> str | None:
    """A byte, and five bits that say where it goes in each element."""
    mode, byte = site.value >> 8, site.bits(0, 8)
    if mode == 0b11110:
        return f"#{byte_mask(byte):#x}"
    if mode in (0b1100, 0b1101):  # with ones below it
        return f"#{(byte + 1 << 8 * (mode - 0b1011)) - 1:#x}"
    if 0 <= mode < 0b1100:
        return f"#{byte << 8 * (mode >> 1 & 3):#x}"
    return f"#{byte:#x}" if mode == 0b1110 else None


def _bit_field(site: Site) -> str | None:
    field = ~site.value & 0xFFFFFFFF
    low = (field & -field).bit_length() - 1
    width = field.bit_length() - low
    return f"#{low}, #{width}" if field and field == (1 << width) - 1 << low else None


def _block_mask(site: Site) -> str | None:
    """Then or else, for each instruction after the first. The lowest set bit ends them."""
    if not 0 < site.value < 16:
        return None
    letters = f"{site.value:04b}".rstrip("0")[:-1].replace("0", "t").replace("1", "e")
    return ("vpst" if site.is_in("MVE_VPST") else "vpt" if site.is_in("MVE.*") else "it") + letters


_BLOCK = Role("block", r"\w+=t for each instruction under the condition, e for each under its opposite")

FAMILIES = (
    Family(
        CONDITION,
        one_of(CONDITIONS),
        r"pred:\w+\.0|(it_pred|pred_(basic_\w+|noal)):.*|i32imm:cc",
        {
            ".*": "[^p]*(p)r.*",
            "t2IT|ITasm|BCCZ?i64": 0,
            "t2CS(EL|INC|INV|NEG)|t2BFic|MVE_VPTv.*": -1,
            "MVE_VCMP.*": 3,
        },
    ),
    Family(_BLOCK, _block_mask, "(it|vpt)_mask:.*", {"t2IT|ITasm": 1, "MVE_VPST|MVE_VPTv.*": 0}),
    Family(
        SHIFT,
        _shift_by_immediate,
        r"((shift_)?so_reg_imm|t2_so_reg):\w+\.1",
        {f"({_ALU})si|t2({_ALU})s|t2MOVS?si": _BEFORE_PREDICATE},
    ),
    Family(
        SHIFT, _shift_by_register, r"(shift_)?so_reg_reg:\w+\.2", {f"({_ALU})sr|t2MOVS?sr": _BEFORE_PREDICATE}
    ),
    Family(SHIFT, _saturating_shift, "(t2_)?shift_imm:.*", {"(t2)?[SU]SAT": -3}),
    Family(SHIFT, one_of("_ 8 16 24", "ror #{}"), "rot_imm:.*", {"(t2)?[SU]XTA?(B|B16|H)": -3}),
    Family(
        SHIFT,
        one_of("_ 1 2 3", "lsl #{}"),
        r"t2addrmode_so_reg:\w+\.(2|offsimm)",
        {"t2((LDRS?|STR)[BH]?|PLDW?|PLI)s": -3},
    ),
    Family(
        OFFSET,
        _word_offset,
        r"ldst_so_reg:\w+\.(2|shift)|am2offset_\w+:\w+\.1",
        {
            "(LDR|STR)B?(rs|_PRE_REG|T?_POST_(IMM|REG)|[ir]_preidx)": -3,
            "(PLDW?|PLI)rs": -1,
            "BR_JTm_rs": 2,
        },
    ),
    Family(
        OFFSET,
        _halfword_offset,
        r"addrmode3(_pre)?:\w+\.(2|offsimm)|am3offset:\w+\.1",
        {"(LDR|STR)(D|H|SB|SH)(_PRE|_POST|_preidx)?": -3, "(LOAD|STORE)DUAL": -1},
    ),
    Family(
        OFFSET,
        _float_offset,
        r"addrmode5\w*:\w+\.1",
        {"V(LDR|STR)[HSD]": -3, "(t2)?(LDC|STC)2?L?_(OFFSET|PRE)": 3},
    ),
    Family(
        OFFSET,
        _thumb_offset,
        r"t_addrmode_(is[24]|sp):\w+\.(1|offsimm)|t_imm0_(508|1020)s4:.*",
        {"t(LDR|STR)(H?|sp)i|t(ADD|SUB)spi|tADDrSPi": -3},
    ),
    Family(IMMEDIATE, _float, r"(vfp_f\d+imm|nImmVMOVF32):.*", {r"FCONST[HSD]|VMOVv\df32|MVE_VMOVimmf32": 1}),
    Family(
        Role("each element"),
        _vector_element,
        r"nImm(SplatI\d+|VMOVI32):.*",
        {r"V(MOV|MVN|BICi|ORRi)v\d+i\d+|MVE_V(MOV|MVN|BIC|ORR)immi\d+": "dr?(i).*"},
    ),
    Family(
        Role("bit field", r"#(\d+), #(\d+)=\2 wide, from bit \1"),
        _bit_field,
        "bf_inv_mask_imm:.*",
        {"(t2)?BF[CI]": -3},
    ),
    Family(BARRIER, barrier, "memb_opt:.*", {"(t2)?D[MS]B": 0}),
    Family(BARRIER, one_of("sy", first=15), "instsyncb_opt:.*", {"(t2)?ISB": 0}),
)
