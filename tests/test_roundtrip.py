"""The corpus and generated models through both printers, with and without the caches."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import fuzz
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CORPUS, CORPUS_FILES, each_corpus_file, llc, memos_disabled, needs, read, run_llc

import mirparse as m
from mirparse.values.floats import FLOAT_FORMATS
from mirparse.values.statements import INSTRUCTION_FLAGS


def canonical(node):
    return m.unparse(node, canonical=True)


@each_corpus_file
def test_corpus(path):
    text = read(path)
    module = m.parse(text)
    assert m.unparse(module) == text
    for function in module.functions:  # so that it is printed line by line, as after any edit
        function.name = function.name
    assert m.unparse(module) == text
    again = m.parse(canonical(module))
    assert m.equal(module, again)
    assert canonical(again) == canonical(module)


@pytest.mark.parametrize("path", sorted(CORPUS.glob("llc22/*.mir")), ids=lambda path: path.stem)
def test_the_canonical_layout_is_llcs(path):
    text = read(path)
    ir, marker, functions = text.partition("\n...\n")
    functions = re.sub(r"(?m)^(\w+:) +", r"\1 ", functions.replace(" = ", "  =  ")).replace("\n  \n", "\n")
    assert canonical(m.parse(ir + marker + functions)) == re.sub(r" +\n", "\n", text)


@pytest.mark.parametrize("release", [pytest.param(n, marks=needs(f"llc-{n}")) for n in (19, 22)])
def test_llc_reads_the_canonical_print_as_it_reads_the_file(release):
    texts = [read(path) for path in CORPUS.glob(f"llc{release}/*.mir")]
    readable = [text for text in texts if run_llc(text, release=release).returncode == 0]
    assert len(readable) > len(texts) / 2
    for text in readable:
        ours, theirs = (llc(each, release=release) for each in (canonical(m.parse(text)), text))
        assert re.sub("<0x.*?>", "", ours) == re.sub("<0x.*?>", "", theirs)


def test_canonical_text_keeps_comments_in_order():
    text = read(CORPUS / "written/layout.mir")
    directives = re.compile(r"(?:RUN|CHECK[\w-]*):.*")
    assert directives.findall(canonical(m.parse(text))) == directives.findall(text)


def test_any_node_prints_by_itself():
    f = m.parse_file(CORPUS / "written/layout.mir").function("first")
    instr = f.block(0).instructions[0]
    assert (m.unparse(instr), canonical(instr)) == ("%0   =  COPY\t$edi  ; a tab", "%0 = COPY $edi ; a tab")
    assert m.unparse(f.block(7)).startswith("; The exit.\nbb.7: RET 0")
    assert canonical(f.block(7)).startswith("; The exit.\nbb.7:\n  RET 0")
    assert m.unparse(f).startswith("name: first   # no")
    assert m.unparse(f.registers[1]) == "{ id: 1, class: gr64 }"


def outcome(text):
    try:
        module = m.parse(text)
    except m.MirError as error:
        return str(error)
    return canonical(module), m.to_json(module)


def test_caches_change_neither_models_nor_errors():
    texts = [*map(read, CORPUS_FILES[::6]), *(fuzz.mutant(number)[0] for number in range(120))]
    remembered = list(map(outcome, texts))
    with memos_disabled():
        assert list(map(outcome, texts)) == remembered


def test_models_of_the_same_text_are_independent():
    text = read(CORPUS / "llc22/amdgpu-kernel-prologepilog.mir")
    f = m.parse(text).functions[0]
    f.frame_info.stack_size = 99
    f.machine_function_info["mode"]["ieee"] = False
    f.liveins[0].register = "$x"
    next(f.instructions()).operands.clear()
    assert canonical(m.parse(text)) == re.sub(r" +\n", "\n", text)


def test_threads():
    texts = list(map(read, CORPUS_FILES))
    expected = list(map(outcome, texts))
    with memos_disabled():  # leaves them empty
        pass
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(outcome, texts)) == expected


def test_mutants_give_an_error_or_a_model_that_round_trips():
    assert {fuzz.exercise(*fuzz.mutant(number)) for number in range(600)} == {True, False}


def test_mutants_of_logs_patterns_and_directives():
    outcomes = set()
    for number in range(200):
        with suppress(m.MirError):
            outcomes.add(fuzz.exercise_tools(number))
    assert outcomes == {True, False}


names = st.text(max_size=6)
words = st.from_regex(r"w[a-z0-9_]{0,5}", fullmatch=True)
offsets = st.integers(-(2**63), 2**63 - 1)
nodes = st.builds(m.MetadataRef, st.integers(0, 99))
elements = st.builds(m.ScalarType, st.integers(1, 65535)) | st.builds(m.PointerType, st.integers(0, 999))
types = elements | st.builds(m.VectorType, st.integers(1, 65535), elements, st.booleans())
physical = st.builds(m.PhysicalRegister, words)
flags = st.frozensets(st.sampled_from(["dead", "killed", "undef", "renamable"]))
virtual = st.builds(m.VirtualRegister, st.integers(0, 9) | words)
floats = st.sampled_from(list(FLOAT_FORMATS)).flatmap(
    lambda name: st.builds(
        m.FloatImmediate, st.just(name), st.integers(0, 2 ** FLOAT_FORMATS[name].width - 1)
    )
)
operands = st.one_of(
    st.builds(m.RegisterOperand, physical, st.booleans(), st.booleans(), flags),
    st.builds(m.RegisterOperand, virtual, st.booleans(), st.booleans(), flags, st.none() | words),
    st.builds(m.Immediate, offsets),
    st.builds(m.TypedImmediate, st.integers(1, 200), st.integers()),
    floats,
    st.builds(m.FloatImmediate.of, st.just("double"), st.floats()),
    st.builds(
        m.GlobalAddress,
        names | st.integers(0, 9),
        offsets,
        target_flags=st.lists(words, max_size=2).map(tuple),
    ),
    st.builds(m.ExternalSymbol, names, offsets),
    st.builds(m.MCSymbol, names, offsets),
    st.builds(m.BlockAddress, names, st.builds(m.IRBlock, names), offsets),
    st.builds(m.ShuffleMask, st.lists(st.none() | st.integers(0, 9), min_size=1).map(tuple)),
    st.just(m.BlockRef(0)),
    nodes,
)
accesses = st.builds(
    m.MemoryOperand,
    st.just(True),
    st.booleans(),
    st.none() | types | st.integers(0, 99),
    st.builds(m.IRValue, names) | st.just(m.StackRef(0)),
    offsets,
    sync_scope=st.none() | names,
    align=st.sampled_from([None, 1, 16]),
    tbaa=st.none() | nodes,
)
instructions = st.builds(
    m.MachineInstr,
    words.map(str.upper),
    st.lists(operands, max_size=5),
    flags=st.sets(st.sampled_from(INSTRUCTION_FLAGS), max_size=3),
    memory_operands=st.lists(accesses, max_size=2),
)
trees = st.recursive(
    st.booleans() | offsets | names,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)


@given(
    st.lists(st.tuples(names, st.lists(instructions, max_size=4)), min_size=1, max_size=3),
    names,
    trees,
    offsets,
)
def test_built_models_parse_back(blocks, name, tree, offset):
    f = m.MachineFunction(name, [m.MachineBasicBlock(number, *block) for number, block in enumerate(blocks)])
    f.new_stack_object(4, name=name, offset=offset)
    f.machine_function_info["tree"] = tree
    module = m.Module([f])
    assert m.equal(m.parse(str(module)), module)
