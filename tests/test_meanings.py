"""Magic numbers mean what llc's assembly says. MEANINGS_EVERY=1 tries every opcode and not only a sample."""

import json
import os
import random
import re

import pytest
from assembling import assembly, instruction, module
from support import command, function, mir, needs, toy_build

import mirparse as m
from mirparse.targets.meanings import Site, meanings_of

SAMPLE = 1 << 30 if os.environ.get("MEANINGS_EVERY") else 12
X86, A64, RV = (
    "-mtriple=x86_64",
    "-mtriple=aarch64 -mattr=+all",
    "-mtriple=riscv64 -mattr=+v,+zfh,+zfa,+q,+experimental-zvfbfa",
)
ARM = "-mtriple=armv8.2a -mattr=+neon,+fullfp16"
THUMB = "-mtriple=thumbv8.1m.main -mattr=+mve.fp,+fp64"
RV += " -riscv-no-aliases"
GFX = {
    cpu: f"-mtriple=amdgcn -mcpu=gfx{cpu}"
    for cpu in ["600", "803", "900", "90a", "942", "1010", "1030", "1100", "1200", "1250"]
}
BYTE = range(256)

# An opcode and a position that stand for their family, and the numbers to try. The first two are tried on
# the family's other opcodes too.
FAMILIES = [
    (X86, "SETCCr", 1, [4, 15, *range(16)]),
    (X86, "CCMP32rr", 3, [4, 15, *range(16)]),
    (X86, "CCMP32rr", 2, [1, 10, *range(16)]),
    (X86, "VCMPPSrri", 3, [1, 5, *range(32)]),
    (X86, "VADDPSZrrb", 3, range(4)),
    (A64, "CSELWr", 3, range(16)),
    (A64, "ADDXrs", 3, [8, 12, 64, 65, 191]),
    (A64, "ANDXrs", 3, [8, 12, 193]),
    (A64, "MOVKXi", 3, [16, 48]),
    (A64, "MOVIv4s_msl", 2, [264, 272]),
    (A64, "ADDXrx", 3, [25, 58, *range(0, 21, 2), 33, 44, 48]),
    (A64, "LDRXroW", 3, [1, 0]),
    (A64, "LDRXui", 2, [1, 3]),
    (A64, "ANDXri", 2, [3, 71, *range(0, 8192, 37)]),
    (A64, "ANDWri", 2, [3, 71, *range(0, 4096, 37)]),
    (A64, "FMOVDi", 1, [112, 136, *BYTE]),
    (A64, "FADD_ZPmI_S", 3, [0, 1]),
    (A64, "FMUL_ZPmI_S", 3, [0, 1]),
    (A64, "FMAX_ZPmI_S", 3, [0, 1]),
    (A64, "MOVID", 1, [128, 165, 255]),
    (A64, "DMB", 0, [11, 9, *range(16)]),
    (A64, "PRFMui", 0, [1, 2, *range(32)]),
    (A64, "PRFB_PRI", 0, [1, 2, *range(16)]),
    (A64, "CNTB_XPiI", 1, range(31)),
    (A64, "FCMLAv4f32", 4, range(4)),
    (A64, "FCADDv4f32", 3, range(2)),
    (ARM, "ADDrr", 3, range(14)),
    (THUMB, "t2ADDrr", 3, range(14)),
    (THUMB, "t2IT", 1, [4, 6, *range(16)]),
    (ARM, "ADDrsi", 3, [9, 27, 1, 3, 5, 18, 252]),
    (THUMB, "t2ADDrs", 3, [9, 27, 5, 18]),
    (ARM, "ADDrsr", 4, range(1, 5)),
    (ARM, "SSAT", 3, [3, 35, 32]),
    (ARM, "SXTB", 2, range(1, 4)),
    (THUMB, "t2LDRs", 3, range(1, 4)),
    (ARM, "LDRrs", 3, [2 << 13 | 2, 3 << 13 | 5, 4 << 13 | 1]),
    (ARM, "VLDRD", 2, [3, 260]),
    (THUMB, "tLDRi", 2, [3, 5]),
    (ARM, "FCONSTD", 1, [112, 136, *BYTE]),
    (ARM, "VMOVv4i32", 1, [0x0A5, 0x2C3, *range(0x11, 0xE00, 0x100)]),
    (THUMB, "MVE_VMOVimmi64", 1, [0x1E81, 0x1EA5]),
    (ARM, "BFC", 2, [-4081, -2, 0x7FFFFFFF]),
    (ARM, "DMB", 0, [11, 9, *range(16)]),
    (RV, "VSETVLI", 2, [8, 209, *range(512)]),
    (RV, "FADD_S", 3, [1, 2, *range(5), 7]),
    (RV, "FENCE", 0, range(1, 16)),
    (RV, "CSRRW", 1, [*range(1, 16), *range(0x300, 0x350), *range(0xC00, 0xC30), 0xF14]),
    (RV, "FLI_D", 1, [16, 20, *range(32)]),
    ("-mtriple=powerpc64le", "BCCLR", 0, [12, 68, *range(0, 128, 4)]),
    ("-mtriple=s390x -mcpu=z15", "LOCGR", 4, [8, 6, *range(1, 15)]),
    *((flags, "S_WAITCNT", 0, [0, 3953, *range(0, 65536, 331), 65535]) for flags in GFX.values()),
    *((flags, "BUFFER_LOAD_DWORD_OFFSET", 4, [1, 3, *range(32)]) for flags in list(GFX.values())[:8]),
    *((GFX[cpu], "GLOBAL_LOAD_DWORD", 3, [9, 19, *range(64), 2049]) for cpu in ("1200", "1250")),
    (GFX["1200"], "GLOBAL_STORE_DWORD", 3, [9, 19, *range(32)]),
    (GFX["1200"], "GLOBAL_ATOMIC_ADD_RTN", 4, [9, 19, *range(32)]),
    *((GFX[cpu], "S_WAITCNT_DEPCTR", 0, [0x0F1F, 0xFF1E, 0xFF1F, 7]) for cpu in ("1010", "1030", "1200")),
    *((GFX[cpu], "V_ADD_F32_e64", 6, [1, 3, 2]) for cpu in ("900", "1100", "1250")),
    *((GFX[cpu], "V_ADD_F32_e64", 5, [1]) for cpu in ("900", "1100", "1250")),
    *((GFX[cpu], "V_ADD_F32_e64", 1, [1, 2, 3]) for cpu in ("900", "1100")),
    *((GFX["900"], "V_ADD_F32_sdwa", position, range(7)) for position in (7, 9, 10)),
    (GFX["900"], "V_ADD_F32_sdwa", 8, range(3)),
    *((GFX[cpu], "V_MOV_B32_dpp", 3, [27, 257, *range(256, 368)]) for cpu in ("900", "90a", "1100")),
    (GFX["900"], "S_GETREG_B32", 1, [1 | 3 << 11, 1 | 4 << 6, 1 | 31 << 11, 60]),
    (GFX["900"], "V_ADD_F32_e32", 1, [0x3F800000, -0x40000000, 0xC0800000]),
    (GFX["900"], "V_ADD_F16_e32", 1, [0x3C00, 0xC000, -0x4000]),
    (GFX["900"], "V_ADD_F64_e64", 2, [0x3FF << 52, -(1 << 62)]),
]


def plain(text):
    """However a number, a register or a space is spelled."""
    text = re.sub(r"\$(?:(v)gpr|(s)gpr)(\d+)(?:\w*gpr(\d+))?", _register, text).replace("$", "")
    text = re.sub(r"(?<=\d\.\d)(\d*?)0+\b(?!e)", r"\1", re.sub(r"0x0+(?=\w)", "0x", text))
    text = re.sub(r"_([lh])[oi]16", r".\1", re.sub(r"\.?L?BB0_\d+", "label", text))
    return " ".join(text.lower().split())


def _register(match):
    kind = match[1] or match[2]
    return f"{kind}[{match[3]}:{match[4]}]" if match[4] else f"{kind}{match[3]}"


def compared(flags, cases):
    """For each opcode, position and number that has a meaning and that llc takes: both their spellings."""
    target = m.parse(module([], flags)).target
    lines = {case: instruction(target, target.opcode(case[0]), {case[1]: case[2]}) for case in cases}
    blocks = m.parse(module(list(lines.values()), flags)).functions[0].blocks
    meant = {case: block.instructions[0].meaning(case[1]) for case, block in zip(lines, blocks, strict=False)}
    printed = assembly([lines[case] for case in lines if meant[case]], flags)
    both = {case: (meant[case], printed[lines[case]]) for case in lines if meant[case]}
    return {case: (plain(ours), plain(theirs)) for case, (ours, theirs) in both.items() if theirs}


def disagreements(found):
    """Each meaning is in its assembly, and two of one operand's differ just as their assemblies do."""
    firsts, wrong = {}, {}
    for case, (ours, theirs) in found.items():
        first, its_text = firsts.setdefault(case[:2], (ours, theirs))
        starts = [at for at in range(len(theirs)) if theirs.startswith(ours, at)]
        if its_text not in [theirs[:at] + first + theirs[at + len(ours) :] for at in starts]:
            wrong[case] = ours, theirs, its_text
    return wrong


each_family = pytest.mark.parametrize(
    ("flags", "name", "position", "numbers"),
    FAMILIES,
    ids=[f"{name}-{position}-{flags.split('=')[-1]}" for flags, name, position, _ in FAMILIES],
)


@needs("llc-22")
@each_family
def test_each_number_of_a_family(flags, name, position, numbers):
    found = compared(flags, [(name, position, number) for number in numbers])
    assert {(name, position, number) for number in numbers[:2]} <= found.keys()
    assert disagreements(found) == {}


def has_assembly(target, opcode, flags):
    if target.name != "AMDGPU":
        # These print as an alias, leave out their predicate, or print a label that differs each time.
        is_odd = re.fullmatch(r"MOVsi|DUPM_ZI|t2TSB|VL(LD|ST)M.*|t2BF(?![CI]).*", opcode.name)
        return "pseudo" not in opcode.properties and not is_odd
    suffix = {"6": "si", "8": "vi", "9": "vi"}.get(generation := flags.rpartition("gfx")[2][:-2])
    is_real = "pseudo" not in opcode.properties and opcode.name.startswith("IMAGE")
    if is_real:
        return opcode.name.endswith(f"_gfx{generation}") or (suffix and "_gfx" not in opcode.name)
    return f"{opcode.name}_{suffix or 'gfx' + generation}" in target.opcodes


@needs("llc-22")
@each_family
def test_each_opcode_of_a_family(flags, name, position, numbers):
    target = m.parse(module([], flags)).target
    families = meanings_of(target).families
    family = families(target.opcode(name))[position]
    opcodes = [each for each in map(target.opcode, target.opcodes) if has_assembly(target, each, flags)]
    places = [(each.name, at) for each in opcodes for at, its in families(each).items() if its is family]
    places = [(name, position), *random.Random(0).sample(places, min(SAMPLE, len(places)))]
    found = compared(flags, [(*place, number) for place in places for number in numbers[:2]])
    assert found and disagreements(found) == {}


def meanings(line, triple, header="", llvm=None):
    return next(m.parse(header + mir(line, triple=triple), llvm=llvm).functions[0].instructions()).meanings()


@pytest.mark.parametrize(
    ("triple", "line", "meant"),
    [
        ("x86_64", "%0:gr32 = MOV32rm killed %3:gr64, 4, %5:gr64_nosp, 8, $noreg", {1: "[%3 + 4*%5 + 8]"}),
        ("x86_64", "$rax = LEA64r $rbp, 1, $rcx, -8, $noreg", {1: "[$rbp + $rcx - 8]"}),
        ("x86_64", "MOV32mi $noreg, 1, $noreg, 40, $fs, 7", {0: "$fs:[40]"}),
        ("x86_64", "SETCCm $rip, 1, $noreg, @g, $noreg, 5", {0: "[$rip + @g]", 5: "ne"}),
        ("x86_64", "%0:gr32 = CMOV_GR32 %1:gr32, %1, 12", {3: "l"}),
        ("x86_64", "$al = SETCCr 16", {}),
        ("x86_64", "$al = SETCCr -1", {}),
        ("x86_64", "$al = SETCCr 0, 4", {}),
        ("x86_64", "$eax = MOV32ri 4", {}),
        ("x86_64", "%0:gr64 = SUBREG_TO_REG 0, %1:gr32, 6", {3: "%subreg.sub_32bit"}),
        ("aarch64", "CCMPWi $w0, 1, 6, 11", {2: "nZCv", 3: "lt"}),
        ("aarch64", "$sp = ADDXrx64 $sp, $x1, 26", {3: "lsl #2"}),
        ("aarch64", "$x0 = ADDXri $x1, 1, 0", {}),
        ("aarch64", "$w0 = ANDWri $w1, 4096", {}),
        ("arm", "$r0 = LDRrs $r1, $r2, 20482, 14, $noreg", {3: "-$r2, lsl #2", 4: "al"}),
        ("arm", "$r0 = LDRH $r1, $noreg, 260, 14, $noreg", {3: "#-4", 4: "al"}),
        (
            "riscv64",
            "$v8 = PseudoVFADD_VV_M1_E32 $v8, $v8, $v9, 1, 4, 5, 1",
            {4: "rtz", 6: "e32", 7: "ta, mu"},
        ),
        ("riscv64", "$v8 = PseudoVSSRL_VI_M1 $v8, $v8, 2, 1, 4, 3, 2", {4: "rne", 6: "e8", 7: "tu, ma"}),
        ("riscv64", "$v8 = PseudoVADD_VV_M1 $v8, $v9, 4, 5", {}),  # of an older release
        (
            "amdgcn",
            "$vgpr0 = V_PK_ADD_F16 11, $vgpr1, 0, $vgpr2, 0, 0, 0, 0, 0",
            {1: "neg_lo neg_hi op_sel_hi"},
        ),
        ("amdgcn", "S_WAIT_LOADCNT_DSCNT 319", {0: "loadcnt(1)"}),
        ("amdgcn", "ATOMIC_FENCE 4, 1", {0: "acquire"}),
        ("lanai", "$r3 = ADD_I_LO $r4, 4", {}),
        (None, "$al = SETCCr 4", {}),
    ],
)
def test_meanings_by_position(triple, line, meant):
    assert meanings(line, triple) == meant


@each_family
def test_each_spelling_of_a_family_has_a_sense(flags, name, position, numbers):
    target = m.parse(module([], flags)).target
    role = meanings_of(target).families(target.opcode(name))[position].role
    lines = [instruction(target, target.opcode(name), {position: number}) for number in numbers]
    instrs = [
        block.instructions[0] for block in m.parse(module(lines, flags)).functions[0].blocks[: len(lines)]
    ]
    told = {each.meaning(position): each.senses()[position] for each in instrs if each.meaning(position)}
    starts = {spelling: f"{role.name} {spelling}{': ' * bool(role.glossary)}" for spelling in told}
    assert told and [each for spelling, each in told.items() if not each.startswith(starts[spelling])] == []


@pytest.mark.parametrize(
    ("triple", "line", "position", "sense"),
    [
        ("x86_64", "JCC_1 %bb.0, 7", 1, "condition a: unsigned above"),
        ("x86_64", "$rax = LEA64r $rbp, 1, $rcx, -8, $noreg", 1, "address [$rbp + $rcx - 8]"),
        (
            "x86_64",
            "$xmm0 = VCMPPSrri $xmm0, $xmm1, 21",
            3,
            "comparison nlt_uq: not less, true for a NaN, quiet",
        ),
        ("x86_64", 'INLINEASM &"", 1, 12, implicit-def $eax', 2, "operand group clobber: overwritten"),
        ("aarch64", "CCMPWi $w0, 1, 6, 11", 2, "flags if the condition fails nZCv: zero, carry"),
        (
            "aarch64",
            "$x0 = ADDXrx $x0, $w1, 50",
            3,
            "extension sxtw #2: signed, from 32 bits, shifted left by 2",
        ),
        ("aarch64", "$x0 = LDRXui $x1, 2", 2, "offset #16: in bytes"),
        ("arm", "$r0 = LDRrs $r1, $r2, 20482, 14, $noreg", 3, "offset -$r2, lsl #2: subtracted, shift left"),
        ("riscv64", "FENCE 3, 1", 0, "earlier accesses rw: reads, writes"),
        ("amdgcn", "S_WAIT_LOADCNT_DSCNT 319", 0, "wait for loadcnt(1): at most 1 vector loads pending"),
        ("powerpc64", "BCC 70, $cr0, %bb.0", 0, "condition ne-: not equal, unlikely"),
        ("s390x", "BRC 14, 12, %bb.0", 1, "condition le: CC 0 (equal), CC 1 (low)"),
    ],
)
def test_a_number_has_a_role_and_a_sense(triple, line, position, sense):
    assert next(function(line, triple=triple).instructions()).senses()[position] == sense


def test_a_systemz_condition_names_the_codes_in_its_mask():
    for mask in range(1, 15):
        sense = next(function(f"BRC 15, {mask}, %bb.0", triple="s390x").instructions()).senses()[1]
        assert sum(8 >> int(code) for code in re.findall(r"CC (\d)", sense)) == mask


def test_a_position_counts_as_in_a_list():
    instr = next(function("$w0 = CSELWr $w1, $w2, 11", triple="aarch64").instructions())
    assert [instr.meaning(at) for at in (0, 3, -1)] == [None, "lt", "lt"]
    with pytest.raises(IndexError):
        instr.meaning(4)
    instr.operands[3] = 0
    assert instr.meaning(3) == "eq" and instr.copy().meaning(3) is None


OWN_CPU = '--- |\n  define void @f() #1 { ret void }\n  attributes #1 = { "target-cpu"="gfx1100" }\n...\n'


@pytest.mark.parametrize(
    ("runs", "ir", "meant"),
    [
        (["-mcpu=gfx900"], "", "vmcnt(7) lgkmcnt(3)"),
        (["-mcpu=gfx900", "-mcpu=fiji"], "", "vmcnt(7) lgkmcnt(3)"),
        (["-mcpu=gfx900", "-mcpu=gfx1100"], "", None),
        (["-mcpu=gfx900", ""], "", None),
        (["-mcpu=gfx9900"], "", None),
        ([""], "", None),
        (["-mcpu=gfx900"], OWN_CPU, "vmcnt(0)"),
    ],
)
def test_the_cpu_must_be_stated(runs, ir, meant):
    header = "".join(f"# RUN: llc -mtriple=amdgcn {each} %s\n" for each in runs)
    assert meanings("S_WAITCNT 1015", None, header + ir).get(0) == meant


def test_with_a_build_the_operands_type_decides(tmp_path):
    build, folder = toy_build(tmp_path), tmp_path / "llvm/lib/Target"
    source = (folder / "Toy/Toy.td").read_text()
    source += "def ccode : Operand<i32>;\ndef OF_A_FORK : Op<(outs), (ins i32imm:$a, ccode:$b)>;\n"
    (folder / "AArch64").mkdir()
    (folder / "AArch64/AArch64.td").write_text(source + "def Bcc : Op<(outs), (ins i32imm:$a, label:$b)>;\n")
    llvm = m.load_llvm(build)
    assert meanings("OF_A_FORK 1, 11", "aarch64", llvm=llvm) == {1: "lt"}
    assert meanings("Bcc 11, %bb.0", "aarch64", llvm=llvm) == {}


def test_the_modes_show_meanings():
    text = mir("$w0 = CSELWr $w1, $w2, 11\nRET_ReallyLR", triple="aarch64").encode()
    assert "3: 11  condition lt: signed less\n" in command("-", "--dump", input=text).out
    select, leave = json.loads(command("-", "--json", input=text).out)["functions"][0]["blocks"][0][
        "instructions"
    ]
    assert select["meanings"] == [{"position": 3, "text": "lt"}] and "meanings" not in leave


def test_json_gives_one_line_its_meaning_in_each_function():
    ir = OWN_CPU.replace("  attributes", "  define void @g() { ret void }\n  attributes")
    first = mir("S_WAITCNT 887")
    run = "# RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s\n"
    module = m.parse(run + ir + first + first.replace("name: f", "name: g"))
    meant = [instr.meaning(0) for each in module.functions for instr in each.instructions()]
    blocks = [each["blocks"][0] for each in json.loads(m.to_json(module))["functions"]]
    assert [block["instructions"][0]["meanings"][0]["text"] for block in blocks] == meant
    assert meant[0] != meant[1]


@pytest.mark.parametrize("triple", ["x86_64", "aarch64", "arm", "riscv64", "amdgcn", "powerpc64", "s390x"])
def test_no_number_in_no_place_trips_a_decoder(triple):
    target, dice = m.find_target(triple), random.Random(0)
    numbers = [*range(-2, 70), *(dice.getrandbits(dice.randrange(64)) * dice.choice((1, -1)) for _ in BYTE)]
    opcode = target.opcode("COPY")
    for family in meanings_of(target).all:
        for number in numbers:
            site = Site(number, opcode, [m.Immediate(number)], 0, dice.choice(["", "gfx900", "gfx1250"]))
            assert isinstance(family.decode(site), str | None)
