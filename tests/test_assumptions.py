"""With no llc to ask, an edit says what it takes for granted."""

import pytest
from support import CHECKED, command, mir

import mirparse as m

TYPED = "%0:_(p0) = COPY $rdi\n%1:_(s32) = COPY $esi\n%2:_(s32) = COPY $edx\n"


def warned(text, edit):
    """Each warning's code and the line that it stands on, and the text afterwards."""
    module = m.parse(text)
    warnings = m.rewrite(module, edit) if isinstance(edit, str) else edit(module)
    return [(each.code, each.span.location.line_text.strip()) for each in warnings], str(module)


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (["--rewrite", "ADD32rr ... => ADC32rr ..."], "missing-implicit-operand"),
        (["--rewrite", "ADD32rr ?a, ?b => ADD32rr ?a"], "bad-operand"),
        (["--rename", "ADD32rr=ADD32rrr"], "unknown-opcode"),
        (["--rename", "$ecx=$edx"], None),
    ],
)
def test_what_the_named_llvm_would_refuse_gets_one(tmp_path, edit, code):
    (path := tmp_path / "t.mir").write_text(CHECKED + mir("$eax = ADD32rr $eax, $ecx, implicit-def $eflags"))
    said = command(path, *edit, "--llvm", "22").err
    assert ("LLVM 22 refuses the result" in said and f"[{code}]" in said) if code else "warning" not in said
    assert "refuses" not in command(path, *edit).err


def renaming(old, new):
    return lambda module: m.rename(module, {old: new})


@pytest.mark.parametrize(
    ("check", "edit", "is_warned"),
    [
        ("G_SUB %1, %2", "G_SUB ... => G_NEW ...", True),
        ("G_SUB %1, %2", "G_SUB ... => G_ADD ...", False),
        ("G_SUB %1, %2", renaming("G_SUB", "G_NEW"), False),
        ("successors: %bb.1", "G_SUB ... => G_NEW ...", False),
        ("successors: %bb.1", "NOOP => NEW", True),
        ("successors: %bb.1", renaming("NOOP", "NEW"), False),
        ("NOOP", "NOOP => NEW", False),
    ],
)
def test_an_opcode_that_the_tables_lack_gets_a_warning_where_it_matters(check, edit, is_warned):
    body = f"bb.0:\n; CHECK: {check}\n{TYPED}%3:_(s32) = G_SUB %1, %2\nNOOP\nbb.1:\nRET64"
    assert [code for code, _ in warned(CHECKED + mir(body), edit)[0]] == ["stale-directive"] * is_warned
