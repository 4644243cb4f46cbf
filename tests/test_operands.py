"""The value that each kind of operand is read as, and how it prints."""

import math
from dataclasses import FrozenInstanceError, replace

import pytest
from support import function, llc, mir, needs

import mirparse as m
from mirparse import MachineInstr

EAX, RBX = m.PhysicalRegister("eax"), m.PhysicalRegister("rbx")
S32 = m.ScalarType(32)


def operand(text, opcode="OP"):
    [found] = MachineInstr.parse(f"{opcode} {text}").operands
    return found


def virtual(name, **fields):
    return m.RegisterOperand(m.VirtualRegister(name), **fields)


OPERANDS = {
    "$eax": m.RegisterOperand(EAX),
    "$noreg": m.RegisterOperand(m.NO_REGISTER),
    "implicit-def dead $eax": m.RegisterOperand(EAX, True, True, frozenset({"dead"})),
    "killed undef %3.sub0:vreg_64": virtual(
        3, flags=frozenset({"killed", "undef"}), subregister="sub0", class_or_bank="vreg_64"
    ),
    "%sum:_(s32)": virtual("sum", class_or_bank="_", type=S32),
    "%stack.sub_8bit": virtual("stack", subregister="sub_8bit"),
    "%0:i32": virtual(0, class_or_bank="i32"),
    "%0(<vscale x 2 x p1>)": virtual(0, type=m.VectorType(2, m.PointerType(1), scalable=True)),
    "%0(<4 x bf16>)": virtual(0, type=m.VectorType(4, m.ScalarType(16, "bf"))),
    "-9223372036854775808": m.Immediate(-(2**63)),
    "target-flags(a, b) 3": m.FlaggedImmediate(3, target_flags=("a", "b")),
    "i128 18446744073709551616": m.TypedImmediate(128, 2**64),
    "i1 true": m.TypedImmediate(1, 1),
    "half 0xH3C00": m.FloatImmediate("half", 0x3C00),
    ".id0_VALU_DEP_1": m.Mnemonic("id0_VALU_DEP_1"),
    "%bb.4": m.BlockRef(4),
    "%stack.1.größe + 2": m.StackRef(1, offset=2),
    "%fixed-stack.0": m.FixedStackRef(0),
    "%const.2 - 8": m.ConstantRef(2, -8),
    "%jump-table.1": m.JumpTableRef(1),
    "@g-8": m.GlobalAddress("g-8"),
    "@7 + 4": m.GlobalAddress(7, 4),
    '@"7"': m.GlobalAddress("7"),
    r'@"caf\C3\A9 \22\\"': m.GlobalAddress('café "\\'),
    "target-flags(<unknown target flag>) @far": m.GlobalAddress(
        "far", target_flags=("<unknown target flag>",)
    ),
    r'&"a ; /* b */, \22c\22 :: d"': m.ExternalSymbol('a ; /* b */, "c" :: d'),
    "<mcsymbol .L1> + 1": m.MCSymbol(".L1", 1),
    "<mcsymbol a b>": m.MCSymbol("a b"),
    '<mcsymbol "a b">': m.MCSymbol("a b"),
    "<mcsymbol ?f@<lambda_1>@@>": m.MCSymbol("?f@<lambda_1>@@"),
    "blockaddress(@f, %ir-block.3) + 2": m.BlockAddress("f", m.IRBlock(3), 2),
    "target-index(start) + 1": m.TargetIndex("start", 1),
    "%subreg.sub_32": m.SubregisterIndex("sub_32"),
    "csr_64": m.RegisterMask("csr_64"),
    "clobber": m.RegisterMask("clobber"),
    "CustomRegMask($eax,$rbx)": m.CustomRegisterMask((EAX, RBX)),
    "liveout($eax, $rbx)": m.LiveOut((EAX, RBX)),
    "intrinsic(@llvm.trap)": m.Intrinsic("llvm.trap"),
    "floatpred(ugt)": m.Predicate("ugt", is_float=True),
    "shufflemask(0, undef)": m.ShuffleMask((0, None)),
    "dbg-instr-ref(3, 1)": m.InstructionRef(3, 1),
    "lanemask(0x0000000000000003)": m.LaneMask(3),
    "!12": m.MetadataRef(12),
    "!DIExpression(DW_OP_plus_uconst, 8)": m.DIExpression(("DW_OP_plus_uconst", 8)),
    "<badreg>": m.Placeholder("<badreg>"),
    "window_save": m.CFIDirective("window_save"),
    "offset $rbx, -16": m.CFIDirective("offset", (RBX, -16)),
    "def_cfa_offset <mcsymbol >32": m.CFIDirective("def_cfa_offset", (32,), m.MCSymbol("")),
    "register $rbx, $eax": m.CFIDirective("register", (RBX, EAX)),
    "escape 0x0f, 0x9c": m.CFIDirective("escape", (15, 156)),
    "llvm_vector_registers $eax, $rbx, 1, 32": m.CFIDirective("llvm_vector_registers", (EAX, RBX, 1, 32)),
}


@pytest.mark.parametrize(("text", "value"), OPERANDS.items(), ids=OPERANDS)
def test_operand(text, value):
    found = operand(text)
    assert found == value
    assert hash(found) == hash(value)
    assert m.unparse(found) == text


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("_", "$noreg"),
        ("18446744073709551615", "-1"),
        ("007", "7"),
        ("i8 255", "i8 -1"),
        ("i1 3", "i1 true"),
        ("@g + -8", "@g - 8"),
        ("dead def implicit $eax", "implicit-def dead $eax"),
        ("%0 . sub0 : gpr ( s32 )", "%0.sub0:gpr(s32)"),
        ("%bb.1.exit", "%bb.1"),
        ("shufflemask(-1, 2)", "shufflemask(undef, 2)"),
        ("! 3", "!3"),
        ("/*/ $eax", "$eax"),
    ],
)
def test_other_spellings(text, printed):
    assert str(operand(text)) == printed


FLOATS = [
    ("float 1.5", 1.5, "float 1.500000e+00"),
    ("float 0x3FB99999A0000000", 0.10000000149011612, "float 0x3FB99999A0000000"),
    ("float 0x36A0000000000000", 2.0**-149, "float 0x36A0000000000000"),
    ("double 0.1", 0.1, "double 1.000000e-01"),
    ("double 0.999", 0.999, "double 0x3FEFF7CED916872B"),
    ("double -0.0", -0.0, "double -0.000000e+00"),
    ("double 0x1", 5e-324, "double 4.940660e-324"),
    ("half -0.5", -0.5, "half 0xHB800"),
    ("bfloat 0xRBF80", -1.0, "bfloat 0xRBF80"),
    ("x86_fp80 0xK4000C000000000000000", 3.0, "x86_fp80 0xK4000C000000000000000"),
    ("fp128 0xL00000000000000004000000000000000", 2.0, "fp128 0xL00000000000000004000000000000000"),
    ("ppc_fp128 0xM40080000000000000000000000000000", 3.0, "ppc_fp128 0xM40080000000000000000000000000000"),
]
TRUNK_FLOATS = [
    ("double -inf", -math.inf, "double 0xFFF0000000000000"),
    ("double +inf", math.inf, "double 0x7FF0000000000000"),
    ("float f0x3FC00000", 1.5, "float 1.500000e+00"),
]


@pytest.mark.parametrize(("text", "number", "printed"), FLOATS + TRUNK_FLOATS)
def test_floats_are_exact(text, number, printed):
    found = operand(text)
    assert (repr(found.value), str(found)) == (repr(number), printed)
    assert m.FloatImmediate.of(found.type, number) == found


@needs("llc-22")
def test_floats_print_as_llc_prints_them():
    numbers = [f"double {n * 10.0**power:.6e}" for n in range(1, 1000, 7) for power in (-9, -3, 0, 12)]
    texts = [*(text for text, *_ in FLOATS), *numbers, "float 0x7FF8000020000000"]
    body = "\n".join(f"KILL {text}" for text in texts)
    theirs = [line.strip() for line in llc(mir(body), "-mtriple=x86_64").split("\n") if "KILL" in line]
    assert [str(instr) for instr in function(body).instructions()] == theirs


def test_an_immediate_keeps_its_comment_but_not_for_another_value():
    noted = operand("14 /* CC::al */")
    assert (noted, noted.comment, str(noted)) == (m.Immediate(14), "CC::al", "14 /* CC::al */")
    assert str(replace(noted, value=0)) == "0"


def test_values_are_frozen_and_match():
    with pytest.raises(FrozenInstanceError):
        operand("1").value = 2
    match MachineInstr.parse("%1 = ADD %0, 16, implicit $x"):
        case MachineInstr("ADD", [_, m.RegisterOperand(m.VirtualRegister(name)), m.Immediate(stride), *_]):
            found = name, stride
    assert found == (0, 16)
    assert m.Immediate(1) != m.BlockRef(1)
    assert repr(operand("@g + 4")) == "GlobalAddress(name='g', offset=4)"


def test_inline_assembly_in_words():
    instr = MachineInstr.parse(
        'INLINEASM &"", sideeffect attdialect, regdef:GR32, def %1, reguse tiedto:$0, %0(tied-def 3)'
    )
    assert instr.operands[1:] == [
        m.AsmExtraInfo(("sideeffect", "attdialect")),
        m.AsmOperandKind("regdef", "GR32"),
        virtual(1, is_def=True),
        m.AsmOperandKind("reguse", tied_to_group=0),
        virtual(0, tied_to=3),
    ]
    assert instr.ties == {5: 3}


def test_flags_and_attributes():
    instr = MachineInstr.parse(
        "$a, dead $b = nsw frame-setup nsw OP 1, pre-instr-symbol <mcsymbol p>, pcsections !2, cfi-type 7 "
        "debug-instr-number 0, debug-location !DILocation(scope: !3, line: 4, inlinedAt: !9)"
    )
    assert [each.register.name for each in instr.defs] == ["a", "b"]
    assert list(instr.flags) == ["frame-setup", "nsw"]
    assert (instr.pre_instr_symbol, instr.pcsections) == (m.MCSymbol("p"), m.MetadataRef(2))
    assert (instr.cfi_type, instr.debug_instr_number) == (7, None)
    assert instr.debug_location == m.DILocation(4, m.MetadataRef(3), inlined_at=m.MetadataRef(9))


def access(text):
    [found] = MachineInstr.parse(f"OP :: {text}").memory_operands
    return found


def test_every_part_of_a_memory_operand():
    text = (
        '(volatile invariant "no-clobber" load store syncscope("agent") acq_rel monotonic (s32) '
        "on %ir.p + 4, align 4, basealign 16, !tbaa !1, !alias.scope !2, !noalias !3, !range !4, addrspace 5)"
    )
    one, two, three, four = map(m.MetadataRef, range(1, 5))
    assert access(text) == m.MemoryOperand(
        *(True, True, S32, m.IRValue("p"), 4, frozenset({"volatile", "invariant"}), ("no-clobber",)),
        *("agent", "acq_rel", "monotonic", 4, 16, one, two, three),
        range=four,
        address_space=5,
    )
    assert str(access(text)) == text


@pytest.mark.parametrize(
    ("text", "pointer"),
    [
        ("%ir.3", m.IRValue(3)),
        ("`ptr null`", m.IRConstant("ptr null")),
        ("@g", m.GlobalAddress("g")),
        ("%stack.0", m.StackRef(0)),
        ("got", m.PseudoSource("got")),
        ("call-entry &f", m.CallEntry(m.ExternalSymbol("f"))),
        ('custom "GWSResource"', m.CustomSource("GWSResource")),
    ],
)
def test_pointers(text, pointer):
    found = access(f"(load 4 from {text} - 8)")
    assert (found.pointer, found.offset) == (pointer, -8)


@pytest.mark.parametrize(
    ("text", "size", "alignment"),
    [
        ("(load 3)", 3, 4),
        ("(load (<3 x s32>))", 12, 16),
        ("(load unknown-size)", None, 1),
        ("(load (p0))", None, None),
        ("(load (s64) from got + 2)", 8, 2),
        ("(load (s8), basealign 16, align 2)", 1, 2),
    ],
)
def test_size_and_alignment(text, size, alignment):
    assert (access(text).byte_size, access(text).alignment) == (size, alignment)
