"""LLVM's dialect of YAML, and the typed keys."""

import pytest
import yaml
from support import CORPUS, each_corpus_file, function, llc, mir, needs, read

import mirparse as m
from mirparse.container import scalars
from mirparse.container.nodes import BlockScalar, Mapping, Scalar
from mirparse.container.reader import Reader


def as_plain(text, node, start):
    if isinstance(node, Scalar):
        return node.value
    if isinstance(node, BlockScalar):
        return scalars.block_value(text, start, node).strip()
    pairs = [(e.key, as_plain(text, e.value, start + at + e.value_offset)) for at, e in node.children]
    return dict(pairs) if isinstance(node, Mapping) else [value for _, value in pairs]


def stripped(tree):
    if isinstance(tree, dict):
        return {key: value.strip() if key == "body" else stripped(value) for key, value in tree.items()}
    return tree


def agrees_with_pyyaml(text):
    theirs = [
        each.strip() if isinstance(each, str) else stripped(each)
        for each in yaml.load_all(text, yaml.BaseLoader)
    ]
    return [as_plain(text, each.node, each.node_start) for each in Reader(text).documents()] == theirs


@each_corpus_file
def test_reads_as_pyyaml_does_or_more(path):
    text = read(path)
    try:
        assert agrees_with_pyyaml(text)
    except yaml.YAMLError:
        assert "fwdArgRegs: \n" in text or path.parent.name == "written"


@pytest.mark.parametrize(
    "text",
    [
        "a: 'it''s'\nb: \"\\x41\\u00e9\\n\\\\\"\n",
        "a: one\n  two\n\n  three # c\nb: x#y\n",
        "a: 'one\n  two'\nb: \"one\\\n  two\"\n",
        "a:\n- 1\n- b: 2\n  c: [ 3, { d: 4 } ]\n- - 5\n  - 6\ne:\n",
        "a: { b: c d, 'e': [], f: ,\n  g: h:i }\n",
        "%YAML 1.2\n---\n  a: &anchor 1\n  b: !!str 2\n",
    ],
)
def test_yaml_corners(text):
    assert agrees_with_pyyaml(text)


def test_a_lone_dash_is_a_value():
    assert function("A", "novel: { a: -, b: - }")["novel"] == {"a": "-", "b": "-"}


def test_what_only_llvm_reads():
    module = m.parse_file(CORPUS / "written/layout.mir")
    first, second, third = module.functions
    assert module.ir.splitlines()[0] == "define void @first() { ret void }"
    assert [(each.id, each.class_or_bank) for each in first.registers] == [(0, "gr32"), (1, "gr64")]
    assert (first.tracks_reg_liveness, first.constants) == (True, [])
    assert [str(instr) for instr in second.instructions()] == ["RET 0"]
    assert (third.name, third.alignment, third.blocks) == ("third", 16, [])


@pytest.mark.parametrize(
    "text", ["", "\n", "# only a comment", "---\n...\n", "\ufeff", "&anchor", "--- !!null\n"]
)
def test_a_file_may_be_empty(text):
    module = m.parse(text)
    assert (module.functions, module.ir, str(module)) == ([], None, text)


@pytest.mark.parametrize("name", ["010", "null", "true", "1.5", "a b", "it's", "é", "a\nb", "$x", "a,b", ""])
def test_the_key_decides_the_type(name):
    module = m.Module([m.MachineFunction(name)])
    assert m.parse(str(module)).functions[0].name == name


@pytest.mark.parametrize(
    ("spelling", "number"), [("0x10", 16), ("0b11", 3), ("0o17", 15), ("017", 15), ("'9'", 9)]
)
def test_integers(spelling, number):
    assert function("NOOP", f"frameInfo: {{ stackSize: {spelling} }}").frame_info.stack_size == number


def test_every_key_is_typed():
    f = m.parse_file(CORPUS / "written/operands.mir").function("operands")
    assert f.registers[1].preferred_register == m.VirtualRegister(0)
    assert (f.liveins[0].register.name, f.liveins[0].virtual_register.name) == ("rdi", 0)
    assert [each.name for each in f.callee_saved_registers] == ["rbx", "rbp"]
    assert f.resolve(f.frame_info.stack_protector) is f.stack[0]
    assert (f.frame_info.save_blocks, f.frame_info.restore_blocks) == ([m.BlockRef(0)], [m.BlockRef(1)])
    assert (f.fixed_stack[0].offset, f.fixed_stack[0].type) == (-16, "spill-slot")
    assert [(each.size, each.local_offset) for each in f.stack] == [(8, 0), (None, None)]
    assert f.entry_values[0].debug_entries[0].expression.elements == ("DW_OP_LLVM_entry_value", 1)
    assert [str(each.register) for each in f.call_sites[0].forwarded_arguments] == ["$edi", "$esi"]
    assert f.call_sites[0].instruction is f.called_globals[0].instruction is f.block(1).instructions[1]
    assert f.debug_value_substitutions[0].source_instruction == 2
    assert f.resolve(m.ConstantRef(0)).value == "double 2.500000e+00"
    assert f.resolve(m.JumpTableRef(0)).blocks == [m.BlockRef(1), m.BlockRef(2)]
    assert f.machine_metadata_nodes[0].node == m.MetadataTuple((m.MetadataRef(10), "domain"))


def test_absent_keys_have_llvms_defaults_and_stay_absent():
    f = function("NOOP")
    assert (f.alignment, f.legalized, f.is_ssa, f.callee_saved_registers) == (1, False, None, None)
    assert (f.frame_info.max_call_frame_size, f.stack, f.jump_table.entries) == (0xFFFFFFFF, [], [])
    assert str(f.module) == mir("NOOP")
    assert function("NOOP", "calleeSavedRegisters: []").callee_saved_registers == []


def test_unknown_keys_and_the_open_tree_are_kept():
    f = function("NOOP", "machineFunctionInfo:\n  mode: { ieee: true, bits: 3, reg: '$a' }\nnovel: [ 1, x ]")
    assert f.machine_function_info == {"mode": {"ieee": True, "bits": 3, "reg": "$a"}}
    assert f["novel"] == [1, "x"]
    assert "novel:           [ 1, x ]\n" in m.unparse(f, canonical=True)


def test_variables_that_share_a_stack_slot():
    keys = """stack:
      - { id: 0, size: 8, debug-info-variable: '!6!9', debug-info-location: '!8!10',
          debug-info-expression: '!DIExpression()!DIExpression(DW_OP_deref)' }"""
    entries = function("NOOP", keys).stack[0].debug_entries
    assert [tuple(map(str, each)) for each in entries] == [
        ("!6", "!DIExpression()", "!8"),
        ("!9", "!DIExpression(DW_OP_deref)", "!10"),
    ]


def test_the_old_shape_of_a_save_point_survives():
    f = function("NOOP", "frameInfo: { savePoint: '%bb.0' }")
    assert f.frame_info.save_blocks == [m.BlockRef(0)]
    assert "  savePoint:       '%bb.0'\n" in m.unparse(f, canonical=True)


SAVED_AS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "trailing spaces": lambda text: text.replace("\n", " \n").replace("   \n", "  \n"),
    "tabs": lambda text: text.replace(" = ", "\t=\t").replace("name:            ", "name:\t"),
    "non-ASCII": lambda text: "# größe ✓\n" + text.replace("RET 0, $eax", "RET 0, $eax ; 終\u2028"),
    "no final newline": lambda text: text.removesuffix("\n...\n"),
}
SAMPLE = CORPUS / "llc22/x86-loops-finalize-isel.mir"


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_files_as_people_save_them(save):
    clean, text = m.parse_file(SAMPLE), save(read(SAMPLE))
    module = m.parse(text)
    assert str(module) == text
    assert m.equal(module.functions[0], clean.functions[0])
    assert m.check(text, llvm=22) == []


@needs("llc-22")
@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_llc_reads_them_the_same(save):
    assert llc(save(read(SAMPLE))) == llc(read(SAMPLE))
