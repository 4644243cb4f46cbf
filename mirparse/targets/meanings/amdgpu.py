"""Wait counts, cache policies, modifiers, SDWA and DPP controls, hardware registers and inline constants."""

import re
import struct

from mirparse.targets.meanings import ORDERING, Family, Role, Site, atomic_ordering, one_of

_CODE_NAMES = {
    6: "tahiti pitcairn verde oland hainan",
    7: "kaveri hawaii kabini mullins bonaire",
    8: "carrizo iceland tonga tongapro fiji polaris10 polaris11 stoney",
}
_GFX940 = re.compile(r"gfx9(4\w|5\w|-4-generic)")
_INLINE_FLOATS = {
    bits: {
        int.from_bytes(struct.pack(f">{code}", number)): str(number)
        for number in (0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0)
    }
    for bits, code in ((16, "e"), (32, "f"), (64, "d"))
}
# Each counter's name, lowest bit and width.
_DEPENDENCY_COUNTERS = (
    *(("hold_cnt", 7, 1), ("sa_sdst", 0, 1), ("va_vdst", 12, 4), ("va_sdst", 9, 3)),
    *(("va_ssrc", 8, 1), ("va_vcc", 1, 1), ("vm_vsrc", 2, 3)),
)
_SELECTS = "BYTE_0 BYTE_1 BYTE_2 BYTE_3 WORD_0 WORD_1 DWORD"
_PACKED = r"V_(PK_(?!FMAC)|DOT\d_|S?WMMA)(?!.*_e64).*"
_SDWA, _DPP = r"V_\w+_sdwa\w*", r"V_\w+(_dpp(_\w+)?|_DPP_PSEUDO)"
_SOURCES = "d*(?:i?[rs])+"  # each perhaps after its modifiers
_HALVES = r"\w+_(fake|t)16"  # on halves of registers, with op_sel last
# Where most opcodes have clamp and omod, these have op_sel or operands of their own.
_WITHOUT_CLAMP = (
    r"V_(S?MFMA|INTERP|PERMLANE|BITOP|ASHR_PK|DOT2_B?F16_)"
    r"|V_CVT_(SCALE|SR_|(PK_)?F16_[BF][FP]8|PK_[BF][FP]8|\w+_OP_SEL)"
)
_WITHOUT_OMOD = (
    rf"{_WITHOUT_CLAMP}|V_(CMP|PACK|ALIGNB|CVT_PKNORM_\w+_F16|CVT_F32_FP8_gfx|(?!CVT|FREXP)\w+_[BIU]16)"
)


def _generation(cpu: str) -> int:
    """0 for a CPU that is not stated, or is newer than the encodings here."""
    if numbered := re.fullmatch(r"gfx([6-9]|1[0-2])(\w\w|(-\d)?-generic)", cpu):
        return int(numbered[1])
    return next((generation for generation, names in _CODE_NAMES.items() if cpu in names.split()), 0)


def _counters(site: Site, counters: dict[str, tuple[int, int]]) -> str | None:
    """Each has a count and a width. One that is at its most does not wait, and is left out."""
    waiting = {name: each for name, each in counters.items() if each[0] < (1 << each[1]) - 1} or counters
    return " ".join(f"{name}({count})" for name, (count, _) in waiting.items())


def _wait_counts(site: Site) -> str | None:
    generation = _generation(site.cpu)
    if generation >= 11:
        memory, exports, other = (site.bits(10, 6), 6), (site.bits(0, 3), 3), (site.bits(4, 6), 6)
    else:
        high, width = (site.bits(14, 2) << 4, 6) if generation >= 9 else (0, 4)
        other_width = 6 if generation == 10 else 4
        memory, exports = (high | site.bits(0, 4), width), (site.bits(4, 3), 3)
        other = site.bits(8, other_width), other_width
    return _counters(site, {"vmcnt": memory, "expcnt": exports, "lgkmcnt": other}) if generation else None


def _paired_wait_counts(site: Site) -> str | None:
    first = "loadcnt" if site.is_in(".*LOADCNT.*") else "storecnt"
    return _counters(site, {first: (site.bits(8, 6), 6), "dscnt": (site.bits(0, 6), 6)})


def _dependency_counts(site: Site) -> str | None:
    generation = _generation(site.cpu)
    is_early = generation == 10 and not site.cpu.startswith(("gfx103", "gfx10-3"))
    fields = _DEPENDENCY_COUNTERS[is_early:]
    counters = {f"depctr_{name}": (site.bits(low, width), width) for name, low, width in fields}
    return _counters(site, counters) if generation >= 10 else None


def _cache_policy(site: Site) -> str | None:
    generation = _generation(site.cpu)
    if generation >= 12:
        return _hint_and_scope(site)
    names = {1: "glc", 2: "slc"} | ({4: "dlc"} if generation >= 10 else {})
    if _GFX940.fullmatch(site.cpu):
        names = {1: "glc" if site.is_in("S_.*") else "sc0", 2: "nt", 16: "sc1"}
    elif site.cpu == "gfx90a":
        names[16] = "scc"
    if not generation or site.value & ~sum(names):
        return None
    return " ".join(name for bit, name in names.items() if site.value & bit)


def _hint_and_scope(site: Site) -> str | None:
    hint, scope = site.bits(0, 3), site.bits(3, 2)
    if site.is_in(".*ATOMIC.*"):
        cascades = "CASCADE_RT CASCADE_RT CASCADE_NT CASCADE_NT" if scope >= 2 else "_ _ _ _"
        kind, hints = "ATOMIC", f"RT RETURN NT NT_RETURN {cascades}"
    elif site.is_in(".*STORE.*"):
        kind, hints = "STORE", f"RT NT HT {'BYPASS' if scope == 3 else 'WB'} NT_RT RT_NT NT_HT NT_WB"
    else:
        kind, hints = "LOAD", f"RT NT HT {'BYPASS' if scope == 3 else 'LU'} NT_RT RT_NT NT_HT _"
    name = hints.split()[hint]
    has_more_bits = site.cpu.startswith("gfx125")
    if name == "_" or site.value & ~(0x83F if has_more_bits else 0x1F):
        return None
    words = {
        "scale_offset": site.bits(11, 1),
        f"th:TH_{kind}_{name}": hint,
        f"scope:SCOPE_{('CU', 'SE', 'DEV', 'SYS')[scope]}": scope,
        "nv": site.bits(5, 1),
    }
    return " ".join(word for word, is_set in words.items() if is_set)


def _source_modifiers(site: Site) -> str | None:
    is_accumulator = site.position + 1 in dict(site.opcode.ties) and site.is_in(".*(MAC|DOT.C)_.*_e64.*")
    if site.value >> 5 or is_accumulator or site.is_in("V_MFMA_LD.*"):
        return None
    if site.is_in(_PACKED):
        names = ("neg_lo", "neg_hi", "op_sel", "op_sel_hi")
        return " ".join(name for bit, name in enumerate(names) if site.bits(bit, 1))
    if site.bits(0, 2) and not _takes_a_float(site):  # older releases have 'sext' there
        return None
    source = site.spelled(1)
    for bit, form in ((4, "sext({})"), (1, "|{}|"), (0, "-{}")):
        source = form.format(source) if site.bits(bit, 1) else source
    selects = ["op_sel"] * site.bits(2, 1)
    selects += ["op_sel_hi" if site.is_in(".*_MIX.*") else "dst_op_sel"] * site.bits(3, 1)
    return " ".join([source] * bool(site.value & 0b10011) + selects)


def _takes_a_float(site: Site) -> bool:
    """By the opcode's name, which ends in the type of its sources."""
    is_first = site.position <= site.opcode.def_count + (site.opcode.def_count and site.is_in(_DPP))
    if site.is_in(".*(CLASS|LDEXP|TRIG_PREOP|_U8_F32|CVT_SR_).*") and not is_first:
        return False
    return site.is_in(r"\w+_B?F(16|32|64)(_[a-z]\w*|_PSEUDO\w*)?|V_(CNDMASK|SET_INACTIVE|\w+_MIX)\w+")


def _lane_control(site: Site) -> str | None:
    group, amount = site.value >> 4, site.bits(0, 4)
    if 0 <= site.value < 0x100:
        return f"quad_perm:[{','.join(str(site.bits(low, 2)) for low in range(0, 8, 2))}]"
    if amount and (shift := {0x10: "row_shl", 0x11: "row_shr", 0x12: "row_ror"}.get(group)):
        return f"{shift}:{amount}"
    if group == 0x15 and (generation := _generation(site.cpu)) >= 9:
        return f"{'row_share' if generation >= 10 else 'row_newbcast'}:{amount}"
    if group == 0x16:
        return f"row_xmask:{amount}"
    return {
        **{0x130: "wave_shl:1", 0x134: "wave_rol:1", 0x138: "wave_shr:1", 0x13C: "wave_ror:1"},
        **{0x140: "row_mirror", 0x141: "row_half_mirror", 0x142: "row_bcast:15", 0x143: "row_bcast:31"},
    }.get(site.value)


def _hardware_register(site: Site) -> str | None:
    """The names of most differ by CPU and by release. The assembly takes their numbers too."""
    register, offset, width = site.bits(0, 6), site.bits(6, 5), site.bits(11, 5) + 1
    name = "HW_REG_MODE" if register == 1 else register
    return f"hwreg({name})" if (offset, width) == (0, 32) else f"hwreg({name}, {offset}, {width})"


def _inline_float(site: Site) -> str | None:
    """Only where the opcode's name gives all its operands one width, and the operand's class agrees."""
    widths = set(re.findall(r"_B?[FBIU](16|32|64)(?=_|$)", site.opcode.name))
    if len(widths) != 1 or site.is_in(".*_(PK|BF16|MIX|LDEXP|CLASS).*"):
        return None
    bits, its_class = int(widths.pop()), "".join(site.opcode.operands[site.position].classes[:1])
    if not (_takes_a_float(site) if bits == 16 else f"_{bits}" in its_class):
        return None
    return _INLINE_FLOATS[bits].get(site.bits(0, bits)) if site.value >> bits in (0, -1) else None


_WAIT = Role(
    "wait for",
    r"vmcnt\((\d+)\)=at most \1 vector memory accesses pending; expcnt\((\d+)\)=at most \1 exports pending;"
    r" lgkmcnt\((\d+)\)=at most \1 LDS, GDS, scalar memory or message operations pending;"
    r" (load|store)cnt\((\d+)\)=at most \2 vector \1s pending;"
    r" dscnt\((\d+)\)=at most \1 LDS accesses pending;"
    r" depctr_\w+=each counter of dependencies falls to its number",
)
_CACHE_POLICY = Role(
    "cache policy",
    r"glc=globally coherent (an atomic returns); slc=system-level coherent; dlc=device-level coherent;"
    r" scc=system-cache coherent; sc0=scope bit 0 (an atomic returns); sc1=scope bit 1;"
    r" nt|TH_[A-Z]+_(CASCADE_)?NT(_RETURN)?=non-temporal; TH_\w+RETURN=returns the old value;"
    r" TH_[A-Z]+_HT=high-priority temporal; TH_LOAD_LU=last use; TH_STORE_WB=write-back;"
    r" TH_\w+BYPASS=past the caches; TH_\w+CASCADE\w+=cascading;"
    r" TH_[A-Z]+_([NR]T)_([NRH]T|WB)=\1 in the near caches and \2 in the far ones;"
    " SCOPE_SE=coherent in the shader engine; SCOPE_DEV=coherent in the device;"
    " SCOPE_SYS=coherent in the system; nv=not volatile; scale_offset=the offset counts elements",
)
_OUTPUT = Role("output modifier", r"mul:(\d)=times \1; div:2=halved; clamp=the result saturates")
_SOURCE = Role(
    "source modifier",
    r"sext=sign-extended; \|.+\|=absolute value; ^-\S+=negated; neg_lo=low half negated;"
    " neg_hi=high half negated; op_sel=reads the high half; dst_op_sel=writes the high half;"
    " op_sel_hi=the high result reads the high half (in a mixed-precision opcode: the source has 16 bits)",
)
_PART = Role(
    "part",
    r"BYTE_(\d)=byte \1; WORD_0=the low half; WORD_1=the high half; DWORD=all 32 bits;"
    " UNUSED_PAD=other bits are zero; UNUSED_SEXT=higher bits take the sign;"
    " UNUSED_PRESERVE=other bits are kept",
)
_LANES = Role(
    "lane control",
    r"quad_perm=the lane that each of four reads; (row|wave)_shl:(\d+)=each \1 shifts left by \2;"
    r" (row|wave)_shr:(\d+)=each \1 shifts right by \2; (row|wave)_ror:(\d+)=each \1 rotates right by \2;"
    r" wave_rol=each wave rotates left by 1; row_(share|newbcast):(\d+)=each row reads its lane \2;"
    r" row_xmask:(\d+)=each lane reads its number xor \1; row_mirror=each row is reversed;"
    r" row_half_mirror=each half row is reversed; row_bcast:(\d+)=lane \1 goes to the next row",
)
_HARDWARE_REGISTER = Role("hardware register", r"\w+, (\d+), (\d+)=\2 wide, from bit \1; hwreg\(\w+\)=whole")

FAMILIES = (
    Family(
        _WAIT,
        _wait_counts,
        "S?Wait(Cnt|Flag):.*|WAIT_FLAG:.*",
        {"S_WAITCNT(_soft|_vi|_gfx.*)?": 0},
        needs_cpu=True,
    ),
    Family(_WAIT, _paired_wait_counts, "", {r"S_WAIT_(LOAD|STORE)CNT_DSCNT\w*": 0}),
    Family(_WAIT, _dependency_counts, "DepCtr:.*|DepCtrImm:.*", {r"S_WAITCNT_DEPCTR\w*": 0}, needs_cpu=True),
    Family(
        _CACHE_POLICY,
        _cache_policy,
        r"\w+:cpol",
        {
            r"BUFFER_(ATOMIC|INV|WBL2)\w*|(GLOBAL|FLAT|SCRATCH|CLUSTER|TENSOR)_\w+": ".*(i)r?",
            r"S_(BUFFER_|SCRATCH_)?(LOAD|STORE|ATOMIC)_\w+": ".*(i)",
            r"T?BUFFER_(LOAD|STORE)_\w+": ".*(i)ir?",
            r"IMAGE_\w+_gfx1[01]": "[dr]+iii(i)i+",
            r"IMAGE_\w+_gfx12": "[dr]+ii(i)iiii?",
            r"IMAGE_(SAMPLE|GATHER|GET_LOD|MSAA)\w+_gfx12": "[dr]+iii(i)iiiii?",
            r"IMAGE_(?!\w+_gfx1)\w+": "[dr]+ii(i)i+",
        },
        needs_cpu=True,
    ),
    Family(
        _OUTPUT,
        one_of("_ mul:2 mul:4 div:2"),
        r"\w+:omod",
        {
            rf"(?!{_WITHOUT_OMOD})\w+_e64": f"{_SOURCES}i(i)i{{0,2}}",
            rf"(?!{_WITHOUT_OMOD})\w+_e64_dpp": f"{_SOURCES}i(i)i?iiii",
            _SDWA: "d+i[rs]i(i)iii|d+i[rs]i[rs]r?i(i)iiii",
            "V_CVT_(PK_)?F32_[BF][FP]8_sdwa": -2,
            r"V_INTERP_(\w+_e64|P1L[LV]_F16)": -1,
        },
    ),
    Family(
        _OUTPUT,
        one_of("_ clamp"),
        r"\w+:clamp",
        {
            rf"(?!{_WITHOUT_CLAMP}|{_HALVES})\w+_e64": f"{_SOURCES}(i)i*",
            rf"(?!{_WITHOUT_CLAMP}|{_HALVES})\w+_e64_dpp": f"{_SOURCES}(i)i*iiii",
            rf"(?!{_WITHOUT_CLAMP}){_HALVES}\w*_e64": f"{_SOURCES}(i)i+",
            rf"(?!{_WITHOUT_CLAMP}){_HALVES}\w*_e64_dpp": f"{_SOURCES}(i)i+iiii",
            _SDWA: "d+(?:i[rs])+r?(i)i+",
            r"V_(PK_(?!FMAC)|(FMA|MAD)_MIX|DOT\d_([IU]32|F32_B?F16)(?!.*_e64))\w*": "dr?(?:i[rs]){2,3}(i).*",
            r"V_INTERP_(\w+_e64|P1L[LV]_F16)": -2,
        },
    ),
    Family(
        _SOURCE,
        _source_modifiers,
        r"(?!op_sel)\w+:src\d_modifiers",
        {r"V_(?!(FMA|MAD)MK)\w+|FPTRUNC_ROUND\w+_e64": "d*[rs]*(i)[rs](?:(i)[rs])?(?:(i)[rs])?.*"},
    ),
    Family(
        _PART,
        one_of(_SELECTS, "dst_sel:{}"),
        r"\w+:dst_sel",
        {_SDWA: "d+i[rs]ii?(i)ii|d+i[rs]i[rs]r?ii?(i)iii"},
    ),
    Family(
        _PART,
        one_of("PAD SEXT PRESERVE", "dst_unused:UNUSED_{}"),
        r"\w+:dst_unused",
        {_SDWA: "d+i[rs]ii?i(i)i|d+i[rs]i[rs]r?ii?i(i)ii"},
    ),
    Family(
        _PART, one_of(_SELECTS, "src0_sel:{}"), r"\w+:src0_sel", {_SDWA: "d*i[rs]i*(i)|d*i[rs]i[rs]r?i*(i)i"}
    ),
    Family(_PART, one_of(_SELECTS, "src1_sel:{}"), r"\w+:src1_sel", {_SDWA: "d*i[rs]i[rs]r?i*(i)"}),
    Family(_LANES, _lane_control, r"\w+:dpp_ctrl", {r"V_\w+(_dpp|_DPP_PSEUDO)": -4}, needs_cpu=True),
    Family(_HARDWARE_REGISTER, _hardware_register, "hwreg:.*|Hwreg:.*", {r"S_[GS]ETREG_\w+": -1}),
    Family(ORDERING, atomic_ordering, r"\w+:ordering", {"ATOMIC_FENCE": 0}),
    Family(
        Role("inline constant"),
        _inline_float,
        "",
        {r"[SV]_(?!MFMA_SCALE)\w+": "[^s]*(s)(?:[^s]*(s))?(?:[^s]*(s))?.*"},
    ),
)
