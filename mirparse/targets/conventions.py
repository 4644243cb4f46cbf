"""What only a target's C++ says of it, and so no generated table has. No other file names a target."""

from typing import NamedTuple


class JumpTableForm(NamedTuple):
    """A kind of jump table that is known by a target flag on its address."""

    kind: str
    flag: str
    entry_size: int
    triples: str = ""  # a regex


class Conventions(NamedTuple):
    """The defaults claim nothing, so they suit a target that we have never seen."""

    architectures: str = ""  # a regex for its names in a triple or in -march
    usual: str = ""  # the one of those to assume where only its opcodes are known
    variants: tuple[tuple[str, str], ...] = ()  # the same, with a regex for what only its dumps have
    code_shows_triple: bool = True  # not if the byte order or the sub-architecture is commonly another
    # Control flow
    jumps: tuple[tuple[str, str], ...] = ()  # a jump to the block `{}`, where some opcode matches the regex
    analysed_branches: str = ""  # a regex for the opcodes that its analyzeBranch always understands
    skipped_terminators: str = ""  # a regex for those that it passes over, before the first branch
    conditional_barriers: tuple[str, ...] = ()  # conditional branches that its tables mark as barriers
    # Addressing
    jump_table_kind: str = ""  # where all its tables are of one kind
    jump_table_forms: tuple[JumpTableForm, ...] = ()
    sizes_jump_table_entries: bool = False  # by itself, whatever their kind, and writes that to no .mir file
    pic_triples: str = ""  # a regex that is found in the triples whose code is always position-independent
    pic_marks: str = ""  # a regex for the target flags and opcodes that only position-independent code has
    tls_models: tuple[tuple[str, str], ...] = ()  # by opcode, where the relocations depend on the IR's model
    # Registers
    frame_pointers: tuple[str, ...] = ()  # as its prologues and their CFI name them
    frame_address_registers: tuple[str, ...] = ()  # which stand for it until there is a prologue
    base_pointer: str = ""  # reserved only where the stack moves
    # Where the frame pointer is reserved only on request, or for a stack that moves or needs more alignment.
    plain_frame_alignment: int = 0
    stack_pointers: tuple[str, ...] = ()  # which calls and their frames mention as a matter of course
    zero_registers: tuple[str, ...] = ()  # what is written to them is lost
    also_reserved: tuple[str, ...] = ()  # by some functions, though by none that the tables were made from
    feature_registers: tuple[str, str] = ("", "")  # regexes for a feature, and for the registers that need it
    least_register_bits: int = 0  # a narrower value takes a whole register all the same
    mixed_classes: str = ""  # a regex for those that have registers of two files
    reserves_tuples_with_parts: bool = False
    toc_pointer: tuple[str, ...] = ()  # the register and its parts, reserved where a function uses the TOC
    toc_triples: str = ""  # a regex for the triples that do so
    narrow_triples: str = ""  # a regex for its 32-bit triples, where those differ from the tables
    # Miscompiles
    copies: dict[str, str] = {}  # noqa: RUF012  # by opcode, the operands with which it copies the register `{0}`
    ignorable_uses: tuple[str, ...] = ()  # implicit ones, across whose defs LLVM moves code
    harmless: tuple[str, ...] = ()  # opcodes that leave each value, though they are said to write it
    frame_bases: tuple[
        str, ...
    ] = ()  # other registers by which slots are reached, and that are never spilled
    allocates_registers: bool = True  # or else they stay virtual, and there is no end to them
    reserving_keys: tuple[
        tuple[str, str], ...
    ] = ()  # of machineFunctionInfo, each with a regex for its register
    unwound: tuple[str, ...] = ()  # registers that the unwinder sets, though calls preserve them
    opaque_passes: tuple[str, ...] = ()  # which pass values on in ways that no operand shows
    spared_by_branches: tuple[str, ...] = ()  # a branch is said to write them, in case it has to reach far
    moved_indices: str = ""  # a regex for each 'class.index' that names other lanes in older releases
    # What llc's verifier lets pass
    usual_layout_triples: str = ""  # a regex for the triples that have the data layout of the tables
    registers_may_be_labels: bool = False
    banks_have_fixed_sizes: bool = True
    narrower_copies_below: int = 1 << 16  # bits of a type that a COPY may move from a wider physical register
    has_custom_memory_sources: bool = False
    vector_index_bits: int | None = None  # where that is not the size of a pointer
    # Frames and the IR
    return_address_bytes: int = 0  # that a call pushes
    stack_grows_up: bool = False
    reads_signatures: bool = False  # after instruction selection too
    # Other releases
    former_names: tuple[tuple[str, str], ...] = ()  # what earlier releases print, and what it has become


def _always(jump: str) -> tuple[tuple[str, str], ...]:
    return (("", jump),)


# The commonest first.
CONVENTIONS = {
    "X86": Conventions(
        "x86|x86_64h?|amd64|i[3-9]86",
        "x86_64",
        variants=(
            ("x86_64", r"\bgr64|\$r(?:ip|[a-ds][xip]|\d+)\b|\bRET(?:64|Q)\b|fi#-1:.*\[SP\+8\]"),
            ("i686-linux", r"RET(?<!\wRET)(?:32|L)\b|ADJCALLSTACKDOWN32|CALLpcrel32|fi#-1:.*\[SP\+4\]"),
        ),
        jumps=_always("JMP_1 {}"),
        analysed_branches="JMP_1|JCC_1",
        jump_table_forms=(JumpTableForm("custom32", "x86-gotoff", 4, r"i\d86|x86(?![-_]64)"),),
        pic_marks="x86-(got|gotoff|got-absolute-address|pic-base-offset|tlsgd|tlsldm?)",
        frame_pointers=("rbp", "ebp"),
        base_pointer="rbx",
        feature_registers=("egpr|apx", r"r(1[6-9]|[23]\d)[bwdh]*"),
        least_register_bits=16,
        harmless=("VZEROUPPER",),
        plain_frame_alignment=16,
        stack_pointers=("rsp", "esp", "ssp"),
        narrow_triples=r"i\d86|x86(?![-_]64)",
        usual_layout_triples="x86[-_]64",
        narrower_copies_below=0,
        return_address_bytes=8,
    ),
    "AArch64": Conventions(
        "aarch64.*|arm64.*",
        "aarch64",
        jumps=_always("B {}"),
        analysed_branches="B|Bcc|[CT]BN?Z[WX]",
        sizes_jump_table_entries=True,
        pic_triples="-(darwin|macos|ios|tvos|watchos|xros|driverkit|windows|win32|mingw32)",
        pic_marks="TLSDESC.*",
        tls_models=(
            ("TLSDESC.*", "thread_local"),
            ("LOADgot|ADRP|LDR[WX]l", "thread_local(initialexec)"),
            (".*", "thread_local(localexec)"),
        ),
        frame_pointers=("fp", "w29"),
        base_pointer="x19",
        stack_pointers=("sp",),
        zero_registers=("wzr", "xzr"),
        copies={
            "ORRWrs": "$wzr, {0}, 0",
            "ORRXrs": "$xzr, {0}, 0",
            "ORRWrr": "$wzr, {0}",
            "ORRXrr": "$xzr, {0}",
        },
        usual_layout_triples="(aarch64|arm64)(?!_32)",
        narrower_copies_below=0,
    ),
    "RISCV": Conventions(
        "riscv(32|64)(be)?",
        "riscv64",
        variants=(
            ("riscv64", r" (?:LD|SD|ADDI?W|SUBW|S[LR][LA]I?W|MULW) "),
            ("riscv32", r"SW killed \$x1, \$x2"),
        ),
        former_names=(("riscv-plt", "riscv-call"),),
        jumps=_always("PseudoBR {}"),
        analysed_branches="PseudoBR|B(EQ|NE|LTU?|GEU?)",
        jump_table_forms=(JumpTableForm("custom32", "riscv-hi", 4, "riscv64"),),
        pic_marks="PseudoLA_TLS_GD|riscv-tls-gd-hi",
        frame_pointers=("x8",),
        stack_pointers=("x2",),
        zero_registers=("x0", "x0_h", "x0_w", "x0_pair"),
        copies={"ADDI": "{0}, 0", **{f"FSGNJ_{each}": "{0}, {0}" for each in "HSD"}},
        usual_layout_triples="riscv64",
        banks_have_fixed_sizes=False,
    ),
    "AMDGPU": Conventions(
        r"amdgcn|amdgpu[\d.a-z]*",
        "amdgcn",
        jumps=_always("S_BRANCH {}"),
        analysed_branches="S_BRANCH|S_CBRANCH_(SCC[01]|VCCN?Z|EXECN?Z)",
        skipped_terminators="S_(MOV|X?OR|AND|ANDN2|AND_SAVEEXEC)_B(32|64)_term",
        zero_registers=("sgpr_null", "sgpr_null64"),
        also_reserved=("sgpr34",),
        ignorable_uses=("exec", "exec_lo"),
        copies={"V_ACCVGPR_WRITE_B32_e64": "{0}"},
        opaque_passes=("si-i1-copies", "amdgpu-preload-kern-arg-prolog"),
        reserving_keys=(
            ("scratchRSrcReg", r"sgpr\d+(_sgpr\d+){3}"),
            ("stackPtrOffsetReg", "sgpr32"),
            ("frameOffsetReg", "sgpr33"),
        ),
        frame_bases=("sgpr0_sgpr1_sgpr2_sgpr3", "sgpr32", "sgpr33"),
        reserves_tuples_with_parts=True,
        usual_layout_triples=".",
        narrower_copies_below=32,
        has_custom_memory_sources=True,
        vector_index_bits=32,
        stack_grows_up=True,
        reads_signatures=True,
    ),
    "ARM": Conventions(
        "arm(?!64).*|thumb.*|xscale.*",
        "arm",
        variants=(("thumb", r" t2?[A-Z]\w+ "),),
        code_shows_triple=False,
        jumps=(("t", "tB {}, 14, $noreg"), ("", "B {}")),
        analysed_branches="(t2?)?B(cc)?",
        jump_table_kind="inline",
        pic_marks="t?PIC(ADD|LDR).*",
        frame_pointers=("r7", "r11"),
        stack_pointers=("sp",),
        usual_layout_triples=".",
    ),
    "PowerPC": Conventions(
        "ppc.*|powerpc.*|ppu",
        "powerpc64",
        variants=(("powerpc64", r"\bBLR8\b"), ("powerpc", r"\bBLR\b")),
        code_shows_triple=False,
        jumps=_always("B {}"),
        analysed_branches="B|BCC|BCn?",
        frame_pointers=("x31", "r31"),
        frame_address_registers=("fp8", "fp"),
        mixed_classes="spilltovsrrc",
        ignorable_uses=("lr", "lr8"),
        copies={**dict.fromkeys(("OR", "OR8", "XXLOR", "VOR"), "{0}, {0}"), "FMR": "{0}"},
        toc_pointer=("x2", "r2"),
        toc_triples="p(ower)?pc64",
    ),
    "LoongArch": Conventions(
        "loongarch(32|64)",
        "loongarch64",
        variants=(
            ("loongarch64", r"\b(?:LD|ST|ADDI?|SLLI)_D\b"),
            ("loongarch32", r"\$r3 = frame-setup ADDI_W"),
        ),
        jumps=_always("PseudoBR {}"),
        analysed_branches="PseudoBR|B(EQ|NE|LTU?|GEU?|EQZ|NEZ)",
        frame_pointers=("r22",),
        zero_registers=("r0",),
    ),
    "Mips": Conventions(
        "mips.*",
        "mips64",
        variants=(("mips64", r"\bgpr64|\$\w+_64\b"), ("mips", r"PseudoReturn undef \$ra\b|csr_o32")),
        code_shows_triple=False,
        jumps=_always("B {}, implicit-def $at"),
        analysed_branches="B|J|BEQ|BNE",
        jump_table_forms=(
            JumpTableForm("gp-rel32-block-address", "mips-got", 4),
            JumpTableForm("gp-rel32-block-address", "mips-got-page", 4),
            JumpTableForm("gp-rel64-block-address", "mips-got-page", 8),
        ),
        pic_marks="mips-got(-call|-page|-disp)?",
        frame_pointers=("fp", "fp_64"),
        opaque_passes=("mips-branch-expansion",),
        spared_by_branches=("at", "at_64"),
        zero_registers=("zero", "zero_64"),
    ),
    "WebAssembly": Conventions(
        "wasm(32|64)",
        "wasm32",
        jumps=_always("BR {}, implicit-def $arguments"),
        ignorable_uses=("arguments", "value_stack"),
        allocates_registers=False,
        reads_signatures=True,
    ),
    "SPIRV": Conventions("spirv.*", "spirv64", reads_signatures=True, allocates_registers=False),
    "NVPTX": Conventions(
        "nvptx(64)?",
        "nvptx64",
        jumps=_always("GOTO {}"),
        jump_table_kind="inline",
        reads_signatures=True,
        allocates_registers=False,
    ),
    "AVR": Conventions("avr", "avr", jumps=_always("RJMPk {}"), return_address_bytes=2),
    "BPF": Conventions("bpf.*", "bpf", jumps=_always("JMP {}")),
    "Hexagon": Conventions(
        "hexagon", "hexagon", jumps=_always("J2_jump {}, implicit-def $pc"), analysed_branches="J2_jump[tf]?"
    ),
    "Lanai": Conventions("lanai", "lanai", analysed_branches="BT|BRCC", conditional_barriers=("BRCC",)),
    "M68k": Conventions("m68k", "m68k", registers_may_be_labels=True, return_address_bytes=4),
    "MSP430": Conventions("msp430", "msp430", jumps=_always("JMP {}"), return_address_bytes=2),
    "R600": Conventions("r600", "r600", opaque_passes=("packets", "r600cf"), reads_signatures=True),
    "Sparc": Conventions(
        "sparc.*", "sparc", code_shows_triple=False, zero_registers=("g0",), unwound=("i0", "i1")
    ),
    "SystemZ": Conventions(
        "s390x|systemz",
        "systemz",
        jumps=_always("J {}"),
        analysed_branches="J|BRC",
        frame_pointers=("r11d",),
        moved_indices=r"\w+128bit\.subreg_[hl]32",
    ),
    "VE": Conventions("ve", "ve"),
    "XCore": Conventions("xcore", "xcore", jump_table_kind="inline"),
    "Xtensa": Conventions("xtensa", "xtensa"),
}

SMALLEST = "Lanai"  # the quickest tables to load, for what all targets share
OTHER_LAYOUTS = "x32|ilp32|riscv32|i[36]86"  # in a RUN line or the IR, these choose 32-bit pointers
OTHER_CONVENTIONS = r"cc\b|cc \d|_pcs|interrupt|amdgpu_gfx|no_caller_saved"  # likewise, other callee saves
# For spills and for reloads: a regex for the pseudo and its bits, and the opcodes that move one lane for it.
LANE_SPILLS = (
    (r"SI_SPILL_S(\d+)_SAVE", ("SI_SPILL_S32_TO_VGPR", "V_WRITELANE_B32")),
    (r"SI_SPILL_S(\d+)_RESTORE", ("SI_RESTORE_S32_FROM_VGPR", "V_READLANE_B32")),
)
ISLAND_ENTRY = "CONSTPOOL_ENTRY"  # the opcode that puts a constant among the code
STACK_POSITION_KEYS = ("scavengeFI",)  # in machineFunctionInfo, `%stack.N` where llc reads N as a position
BLOCK_NUMBER_KEYS = frozenset({"wasmEHFuncInfo"})  # in machineFunctionInfo, maps of bare block numbers
