"""`diff`: no renumbering shows, and every change of meaning does."""

import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CORPUS, each_corpus_file, function, llc, mir, needs, read

import mirparse as m
from mirparse import alignment


def changes(old, new):
    return [f"{change.sign}{change.text.strip()}" for change in m.diff(old, new)]


def shuffled(items, rng):
    items = list(items)
    return dict(zip(items, rng.sample(items, len(items)), strict=True))


def renumbered(module, rng):
    module = module.copy()
    for f in module.functions:
        f.rename_registers(shuffled((r for r in f.virtual_registers() if isinstance(r.name, int)), rng))
        f.renumber_blocks(shuffled((block.number for block in f.blocks), rng))
        ids = shuffled((slot.id for slot in f.stack), rng)
        for slot in f.stack:
            slot.id += 1000
        for slot in f.stack:
            slot.id = ids[slot.id - 1000]
        f.stack.sort(key=lambda slot: slot.id)
    return m.parse(m.unparse(module, canonical=True))


@each_corpus_file
def test_no_renumbering_shows(path):
    module = m.parse_file(path)
    assert m.diff(module, renumbered(module, random.Random(path.name))) == []


def mutations(f, rng):
    """Single changes of meaning, each as a function that makes it."""
    instr, block = rng.choice(list(f.instructions())), rng.choice(f.blocks)
    yield instr.erase
    yield lambda: instr.flags.__ixor__({"exact"})
    yield lambda: instr.operands.append(1)
    yield lambda: instr.memory_operands.append("(load 1)")
    yield lambda: block.liveins.append("$other")
    yield lambda: setattr(block, "successors", [*(block.successors or ()), block])
    yield lambda: setattr(block, "alignment", 4096)
    yield lambda: setattr(f.frame_info, "stack_size", f.frame_info.stack_size + 8)
    for slot in f.stack[:1]:
        yield lambda slot=slot: setattr(slot, "offset", slot.offset + 1)
    registers = [r for r in f.virtual_registers() if f.unique_def(r) and f.has_uses(r)]
    if len(registers) > 1:
        one, other = rng.sample(registers, 2)
        yield lambda: f.set_class(one, "other")
        yield lambda: (use := f.uses(one)[0]).replace(replace(use.operand, register=other, type=None))


@pytest.mark.parametrize("path", sorted(CORPUS.glob("llc22/*.mir")), ids=lambda path: path.stem)
def test_every_change_of_meaning_shows(path):
    original = m.parse_file(path)
    for number in range(11):
        module = renumbered(original, rng := random.Random(number))
        for mutate in list(mutations(module.functions[0], rng))[number : number + 1]:
            mutate()
            assert m.diff(original.functions[0], module.functions[0])


@pytest.mark.parametrize("path", sorted(CORPUS.glob("llc22/*isel.mir")), ids=lambda path: path.stem)
def test_a_repeated_instruction_is_one_line(path):
    original = m.parse_file(path)
    for seed in range(5):
        module = renumbered(original, rng := random.Random(seed))
        f = module.functions[0]
        instr = rng.choice(
            [i for i in f.instructions() if len(i.defs) == 1 and f.register_info(i.defs[0]).class_or_bank]
        )
        twin = instr.insert_before(instr.copy())
        twin.operands[0] = f.new_register(f.register_info(instr.defs[0]).class_or_bank)
        assert [change.sign for change in m.diff(original, module)] == ["+"]


@needs("llc-22")
def test_one_inserted_instruction_after_llc_renumbers():
    text = read(CORPUS / "llc22/x86-loops-finalize-isel.mir")
    module = m.parse(text)
    m.simplify(module)
    next(module.functions[0].instructions()).insert_before("%99:gr8 = IMPLICIT_DEF")
    [change] = m.diff(m.parse(llc(text)), m.parse(llc(str(module))))
    assert (change.sign, change.function, change.block) == ("+", "sum_positive", "bb.0.entry")
    assert change.text.endswith(":gr8 = IMPLICIT_DEF")


def test_a_real_pass():
    before, after = (
        m.parse_file(CORPUS / f"llc22/amdgpu-kernel-{n}.mir") for n in ("finalize-isel", "si-fold-operands")
    )
    assert "-%30:sreg_32 = S_MOV_B32 56" in changes(before, after)


def test_swapped_uses():
    old, new = (function(f"%0:c = A\n%1:c = A\nSUB {uses}") for uses in ("%0, %1", "%1, %0"))
    assert changes(old, new) == ["-SUB %0, %1", "+SUB %1, %0"]


def test_spelling_and_defaults_do_not_show():
    old = function(
        "bb.0:\n  successors: %bb.1(7)\n  %0 = COPY _, 1 /* one */ :: (load 4, align 4) ; c\nbb.1 (align 1):",
        "registers: [ { id: 0, class: gr32 } ]\nlegalized: false\nisSSA: true",
        "x86_64",
    )
    assert (
        changes(old, function("bb.3:\n  %x:gr32 = COPY $noreg, 1 :: (load (s32))\nbb.2:", triple="x86_64"))
        == []
    )


def test_text_that_looks_like_a_name_is_not_renamed():
    old, new = (function(f'A &"%{n}"', f"constants: [ {{ id: 0, value: '%t{n} undef' }} ]") for n in (0, 1))
    assert len(changes(old, new)) == 4


def test_functions_and_ir():
    old, new = m.parse("--- |\n  @a = global i8 0 ; c\n" + mir("A")), m.parse("--- |\n  @a = global i8 1\n")
    assert changes(old, new) == ["-name: f", "-bb.0:", "-A", "-@a = global i8 0", "+@a = global i8 1"]


@given(
    st.lists(st.integers(0, 5), max_size=60),
    st.lists(st.integers(0, 5), max_size=60),
    st.sampled_from([1, 9]),
)
def test_alignment_pairs_equal_items_in_order(old, new, repeats):
    old, new = old * repeats, new * repeats
    pairs = alignment.matches(old, new)
    assert all(old[x] == new[y] for x, y in pairs)
    for side in zip(*pairs, strict=True):
        assert list(side) == sorted(set(side))
    assert bool(pairs) == bool(set(old) & set(new))


def test_a_reorder_is_no_swap_and_can_be_marked_as_a_move():
    one, two, rest = "%0:gr32 = A 1", "%1:gr32 = B", "C %0, %1"
    old, new = (function(f"{a}\nX\nY\n{b}\n{rest}") for a, b in ((one, two), (two, one)))
    assert {each.text.strip() for each in m.diff(old, new)} == {one, two}
    assert {each.sign for each in m.diff(old, new, moves=True)} == {"<", ">"}


def test_context_and_instructions_before_keys():
    old, new = function("A\nB\nC 1\nD\nE"), function("A\nB\nC 2\nD\nE", "alignment: 4")
    found = [each.sign + each.text.strip() for each in m.diff(old, new, context=1)]
    assert found == [" B", "-C 1", "+C 2", " D", "+alignment: 4"]


@pytest.mark.parametrize(
    ("what", "body", "keys"),
    [
        ("debug", "DBG_VALUE 1\n%0:gr32 = A $b, debug-location !1", ""),
        ("liveness", "liveins: $b\ndead %0:gr32 = A killed $b", ""),
        ("hints", "%0 = A $b", "registers: [ { id: 0, class: gr32, preferred-register: '$eax' } ]"),
        ("ir", "bb.0.entry:\n  %0:gr32 = A $b", ""),
    ],
)
def test_ignoring(what, body, keys):
    old, new = function("%0:gr32 = A $b"), function(body, keys)
    assert m.diff(old, new) and not m.diff(old, new, ignore=[what])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("%1:vreg_64 = REG_SEQUENCE %0, 3", "%1:vreg_64 = REG_SEQUENCE %0, %subreg.sub0"),
        ("A :: (load (s32) from %stack.0)", "A :: (load (s32) from %stack.0, addrspace 5)"),
        ("A implicit $exec, 1", "A 1, implicit $exec"),
        ('INLINEASM &"", 1, 13, 5', 'INLINEASM &"", sideeffect attdialect, imm, 5'),
    ],
)
def test_two_spellings_of_one_meaning(old, new):
    assert not m.diff(*(function(each, "stack: [ { id: 0, size: 4 } ]", "amdgcn") for each in (old, new)))


def test_a_stated_address_space_of_zero_overrides_the_pointers():
    ir = "--- |\n  define void @f(ptr addrspace(1) %p) {\n    ret void\n  }\n...\n"
    implied, one, zero = (
        m.parse(ir + mir(f"$eax = LOAD $rdi :: (load (s32) from %ir.p{more})"))
        for more in ("", ", addrspace 1", ", addrspace 0")
    )
    assert (m.diff(implied, one), len(m.diff(implied, zero))) == ([], 2)
    assert "addrspace 0" in m.unparse(zero, canonical=True)


def test_instruction_flags_can_be_ignored():
    old, new = (m.parse(mir(f"%0:gr32 = {flags}ADD32rr $eax, $ebx")) for flags in ("nsw nuw ", ""))
    assert (len(m.diff(old, new)), m.diff(old, new, ignore=["flags"])) == (2, [])


def test_a_line_that_two_functions_share_shows_each_ones_class():
    old, new = (
        m.parse(mir("%0 = COPY $eax", f"registers:\n  - {{ id: 0, class: {name} }}")) for name in ("a", "b")
    )
    assert [each.text.strip() for each in m.diff(old, new)] == ["%0:a = COPY $eax", "%0:b = COPY $eax"]
    old.functions[0].set_class("%0", "b")
    assert m.diff(old.functions[0], new.functions[0]) == []


def test_a_large_change_is_lined_up_exactly():
    old, new = (
        m.parse(mir("\n".join(f"$eax = A {n % 7 + (n % step == 0)}" for n in range(600))))
        for step in (50, 599)
    )
    assert len(m.diff(old, new)) <= 2 * 12
