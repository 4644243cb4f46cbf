"""The layers, the builders against the grammar, and the public surface."""

import ast
import inspect
import pydoc
import re
import subprocess
import sys
import typing
from graphlib import TopologicalSorter

import pytest
from support import CORPUS, ROOT, memos_disabled, needs, read

import mirparse as m
from mirparse.diagnostics import Code
from mirparse.syntax import parser, plans
from mirparse.syntax.binding import BINDINGS
from mirparse.syntax.derivation import Part
from mirparse.syntax.grammar import tables
from mirparse.targets.conventions import CONVENTIONS

LAYERS = [
    "memo",
    "values",
    "limits diagnostics suggestions demangling files alignment arithmetic run_lines processes",
    "targets container syntax ir",
    "core",
    "analysis",
    "directives",
    "checks",
    "patterns lit comparing trimming logs reducing",
    "validating reviewing",
    "views",
    "cli __main__",
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
DOCUMENTED = ast.Module | ast.ClassDef | ast.FunctionDef
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(read(path))
    for path in (ROOT / "mirparse").rglob("*.py")
    if path != ROOT / "mirparse/__init__.py"
}


def imported(nodes):
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("mirparse"):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


def test_imports_run_down_the_layers():
    for name, tree in MODULES.items():
        for other in set(imported(ast.walk(tree))) - {"mirparse"}:
            assert LEVEL[other.split(".")[1]] <= LEVEL[name.split(".")[1]], f"{name} imports {other}"
        assert ".cli" in name or not re.search(r"(?:from|import) rich|import mirparse\b", ast.unparse(tree))


def test_no_function_imports_from_the_package():
    for name, tree in MODULES.items():
        inner = [n for f in ast.walk(tree) if isinstance(f, ast.FunctionDef) for n in ast.walk(f)]
        assert not list(imported(inner)), name


def test_the_core_has_one_front_door():
    for name, tree in MODULES.items():
        if not name.startswith("mirparse.core"):
            assert not [each for each in imported(ast.walk(tree)) if each.startswith("mirparse.core.")], name


def test_no_module_imports_itself_by_way_of_others():
    graph = {name: set(imported(tree.body)) for name, tree in MODULES.items()}
    assert list(TopologicalSorter(graph).static_order())


def test_only_the_targets_package_names_a_target():
    names = "|".join([*CONVENTIONS, *(each.usual for each in CONVENTIONS.values())])
    for name, tree in MODULES.items():
        strings = [
            n.value for n in ast.walk(tree) if isinstance(n, ast.Constant) and isinstance(n.value, str)
        ]
        docstrings = {ast.get_docstring(n, False) for n in ast.walk(tree) if isinstance(n, DOCUMENTED)}
        named = [each for each in strings if each not in docstrings and re.search(rf"\b({names})\b", each)]
        assert name.startswith("mirparse.targets") or not named, name


def test_tools_use_only_the_public_model():
    for name, tree in MODULES.items():
        if LEVEL[name.split(".")[1]] > LEVEL["core"]:
            used = [n for n in ast.walk(tree) if isinstance(n, ast.Attribute) and re.match("_[a-z]", n.attr)]
            own = {n.attr for n in used if ast.unparse(n.value) == "self"} | {
                "_replace",
                "_asdict",
                "_fields",
            }
            assert {n.attr for n in used} <= own, name


def parts_of(rule, seen=()):
    """For each alternative, the names of its parts, with inlined rules opened up."""
    found = set()
    for name, symbols in tables().rules:
        for symbol in symbols if name == rule else ():
            if not symbol.startswith("_") or symbol.startswith("__ANON"):
                found.add(symbol)
            elif symbol not in seen:
                found |= parts_of(symbol, (*seen, symbol))
    return found


@pytest.mark.parametrize("rule", BINDINGS)
def test_a_builder_takes_every_part_of_its_rule_and_no_other(rule):
    binding = BINDINGS[rule]
    quoted = {each.name for each in tables().terminals if not each.declared} | {"DOUBLE_COLON"}
    rules = [name for name, each in BINDINGS.items() if each.build is binding.build]
    assert parts_of(rule) - quoted <= {*binding.parameters, *binding.ignored}
    assert {*binding.parameters, *binding.ignored} <= set().union(*map(parts_of, rules))
    inspect.signature(binding.build).bind(*binding.counts)


def test_a_rule_without_a_builder_has_one_part():
    for name, symbols in tables().rules:
        if not name.startswith("_") and name not in BINDINGS:
            assert len(symbols) == 1 or sum(symbol.islower() for symbol in symbols) == 1, name


DIALECTS = [
    (parser.CHECK, "line", "[[A:%[0-9]+]]:_(s{{[0-9]+}}) = G {{.*}}, debug-location {{![0-9]+}}"),
    (parser.CHECK, "anchor", "{{$}}"),
    (parser.CHECK, "setting", "class: gr32"),
    (parser.PATTERN, "rewrite", "A (B ?x), n:=1 :: (load ?s from ?p + ?n), ?m => A ?(?x); B ..."),
    (parser.DUMP, "line", 'INLINEASM &"" [sideeffect], $0:[imm], 1, <regmask $a and 2 more...>, !"x"'),
    (parser.DUMP, "line", 'DBG_LABEL "x"'),
    (parser.FRAME, "frame_line", "fi#0: size=4, align=4"),
    (parser.FRAME, "frame_line", "cp#0: 1.0, align=4"),
    (parser.FRAME, "frame_line", "%jump-table.0: %bb.1"),
    (parser.FRAME, "frame_line", "Function Live Ins: $a in %0"),
]


def test_the_corpus_uses_every_rule_of_the_grammar(monkeypatch):
    used, derive = set(), plans.derive

    def note(part):
        used.add(part.name)
        for each in part.parts or ():
            note(each)

    def spy(*arguments):
        if isinstance(derivation := derive(*arguments), Part):
            note(derivation)
        return derivation

    monkeypatch.setattr(plans, "derive", spy)
    monkeypatch.setattr(parser, "derive", spy)
    with memos_disabled():
        for path in CORPUS.glob("written/*.mir"):
            m.parse_file(path)
        for dialect, rule, text in DIALECTS:
            dialect.parse(rule, text)
    assert {name for name, _ in tables().rules if not name.startswith("_")} - used == set()


def test_no_pattern_has_a_possessive_group():
    """Python before 3.11.5, such as Debian 12's, gets those wrong."""
    for path in [*(ROOT / "mirparse").rglob("*.py"), ROOT / "grammar/mir.lark"]:
        assert not re.search(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+", read(path)), path


@pytest.mark.parametrize("name", m.__all__)
def test_help_and_signature(name):
    public = getattr(m, name)
    assert name in pydoc.render_doc(public) or name == "NO_REGISTER"
    if callable(public) and not (isinstance(public, type) and issubclass(public, Exception | dict)):
        assert inspect.signature(public) is not None


def test_every_exported_name_and_every_code_is_in_the_manual():
    manual = "".join(map(read, ROOT.glob("docs/*.md")))
    spans = " ".join(re.findall(r"`[^`\n]+`", manual))
    assert [name for name in m.__all__ if not re.search(rf"\b{name}\b", spans)] == []
    assert [code for code in typing.get_args(Code) if f"`{code}`" not in spans] == []


SCRIPT = """\
import mirparse
from mirparse import StackObject

f = mirparse.parse("").functions[0]
instr = next(f.instructions())
instr.operands.append(5)
instr.operands[0] = "$eax"
f.blocks[0].successors = [f.blocks[1]]
f.frame_info.stack_size = 8
f.frame_info.stack_protector = "%stack.0"
f.stack.append(StackObject(id=0, size=4))
size: int = f.frame_info.stack_size
mirparse.prase("")  # wrong
f.frame_info.stack_size = "big"  # wrong
StackObject(idd=0)  # wrong
instr.operands.append(1.5)  # wrong
instr.opcod = "A"  # wrong
"""


@needs(f"{sys.prefix}/bin/mypy")
def test_a_users_script_under_mypy(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    mypy = [f"{sys.prefix}/bin/mypy", "--strict", tmp_path / "script.py"]
    said = subprocess.run(mypy, capture_output=True, text=True, cwd=ROOT, check=False).stdout
    wrong = [str(number) for number, line in enumerate(SCRIPT.split("\n"), 1) if line.endswith("# wrong")]
    assert re.findall(r"script.py:(\d+): error", said) == wrong
