"""What makes large edits quick changes no result, and work grows with the edit."""

import pytest
from support import CORPUS_FILES, calls_made, function, mir, read

import mirparse as m
from mirparse.core import rewriting
from mirparse.core.printing import repairs
from mirparse.syntax import patching


def shuffled(module):
    for each in module.functions:
        each.blocks.reverse()
        instrs = list(each.instructions())
        for instr in instrs[::7]:
            instr.erase()
        for instr in instrs[1::5]:
            instr.operands.append("implicit $noreg")
        for instr in instrs[2::9]:
            instr.memory_operands.clear()
        registers = [register for register in each.virtual_registers() if isinstance(register.name, int)]
        each.rename_registers(dict(zip(registers, reversed(registers), strict=True)))
        each.renumber_blocks()
    m.simplify(module)
    return str(module), [str(block) for each in module.functions for block in each.blocks]


@pytest.mark.parametrize("path", CORPUS_FILES[::5] + CORPUS_FILES[-4:], ids=lambda path: path.stem)
def test_the_short_cuts_change_nothing(path, monkeypatch):
    quick = shuffled(m.parse(read(path)))
    monkeypatch.setattr(rewriting, "_SCANNED_PER_NAME", 0)
    monkeypatch.setattr(patching, "_swapped", lambda *_: None)
    monkeypatch.setattr(repairs, "_is_stated", lambda *_: False)
    assert shuffled(m.parse(read(path))) == quick


def test_classes_follow_registers_that_trade_names():
    f = function("%0:gr32 = A\n%1:gr64 = B %0\n%2:_(s8) = C %1\nD %0, %1, %2")
    f.rename_registers({"%0": "%1", "%1": "%2", "%2": "%0"})
    del f.blocks[0].instructions[:3]
    assert str(f.blocks[0]) == "bb.0:\n  D %1:gr32, %2:gr64, %0:_(s8)\n"


def test_printing_a_block_after_each_edit_is_linear():
    def cost(count):
        f = function("".join(f"bb.{n}:\n  %{n + 1}:gr32 = A %{n}\n" for n in range(count)))
        return calls_made(lambda: [(each.instructions[0].flags.add("nsw"), str(each)) for each in f.blocks])

    assert cost(400) < 12 * cost(50)


@pytest.mark.parametrize("piece", ["1 /* a\n  b */", "!DIExpression(DW_OP_deref,\n  DW_OP_deref)"])
def test_too_many_joined_lines_are_refused_at_once(piece):
    def joined(count):
        return mir(f"A {', '.join([piece] * count)}\nB")

    assert len(next(m.parse(joined(100)).functions[0].instructions()).operands) == 100
    module, [error] = m.parse_partial(text := joined(101))
    assert (
        (error.code, error.line) == ("limit", 5) and "limit of 100" in error.message and str(module) == text
    )
    assert calls_made(lambda: m.parse_partial(joined(2000))) < 2 * calls_made(lambda: m.parse_partial(text))


@pytest.mark.parametrize(
    "take", [lambda instr: instr, m.MachineInstr.copy, lambda instr: instr.erase() or instr]
)
def test_an_instruction_takes_its_registers_classes_to_another_function(take):
    old = function("%0:gr32 = A\n%1:_(s8) = B\n%2 = C %0, %1", "registers: [{id: 2, class: gr64}]")
    new = function("D")
    new.blocks[0].instructions.append(take(old.blocks[0].instructions[2]))
    assert "%2:gr64 = C %0:gr32, %1:_(s8)" in str(new)


def test_a_register_that_the_other_function_has_keeps_its_class_there():
    old, new = function("bb.5:\n  %0:gr32 = A\nbb.6:\n  B %0"), function("%0:gr8 = D")
    new.blocks.append(old.blocks[1])
    assert new.register_info("%0").class_or_bank == "gr8" and "B %0\n" in str(new)
