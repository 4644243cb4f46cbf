"""FileCheck's directives. One that spells an instruction edits like one."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from mirparse import run_lines
from mirparse.core.comments import Comment
from mirparse.core.function import MachineFunction
from mirparse.core.instruction import MachineInstr
from mirparse.core.sequences import Node, NodeList
from mirparse.diagnostics import Location
from mirparse.syntax import fragments
from mirparse.syntax.checks import SpelledInstruction, spelled_instruction, values_in, with_values_rewritten
from mirparse.syntax.parser import CHECK
from mirparse.values.base import Change, Value, amended
from mirparse.values.holes import RegisterHole
from mirparse.values.registers import RegisterOperand

if TYPE_CHECKING:
    from mirparse.core.module import Module
    from mirparse.targets import Target

_KINDS = r"(?:-(NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?(\{LITERAL\})?:"
_DISARMED = re.compile("COM:|RUN:")  # FileCheck skips the rest of such a line
_UNSEEN_DEF = RegisterOperand(RegisterHole("{{.*}}"), is_def=True)


class Directive:
    """A comment that FileCheck reads. `Module.directives()` lists them.

    `function` is the one that the last LABEL of its prefix names, or else the one that it stands in.
    """

    def __init__(
        self, module: "Module", comment: Comment, head: re.Match[str], function: MachineFunction | None
    ) -> None:
        self.comment = comment
        self.prefix: str = head[1]
        self.is_literal = bool(head[3])  # as in `CHECK{LITERAL}:`
        self.function = function
        self._kind: str = head[2] or ""
        self._module = module
        self._head = head[0], head.start()
        self._above: Directive | None = None  # in the file, whatever its prefix
        self._below: Directive | None = None

    @property
    def kind(self) -> str:
        """Such as 'NEXT' or 'COUNT-2'; '' for a plain directive."""
        return self._kind

    @kind.setter
    def kind(self, kind: str) -> None:
        (head, start), text, new = self._head, self.comment.text, self._head_of(kind)
        self.comment.text = text[:start] + new + text[start + len(head) :]
        self._kind, self._head = kind, (new, start)

    def _head_of(self, kind: str) -> str:
        ending = f"{kind and '-'}{kind}{'{LITERAL}' * self.is_literal}:"
        if not re.fullmatch(_KINDS, ending):
            raise ValueError(f"FileCheck has no directive of the kind {kind!r}")
        return self.prefix + ending

    @property
    def _start(self) -> int:
        rest = self.comment.text[self._head[1] + len(self._head[0]) :]
        return len(self.comment.text) - len(rest.lstrip(" \t"))

    @property
    def pattern(self) -> str:
        """What follows the colon."""
        return self.comment.text[self._start :]

    @pattern.setter
    def pattern(self, pattern: str) -> None:
        self._respell(pattern)
        vars(self).pop("_line", None)

    def _respell(self, pattern: str) -> None:
        head = self.comment.text[: self._start]
        self.comment.text = head + " " * head.endswith(":") + pattern

    @property
    def location(self) -> Location | None:
        return self.comment.location

    @property
    def line(self) -> int | None:
        """The line of `location`, which is quicker to ask for."""
        place = self.comment._place
        return place and place[0].line_number(place[1])

    @cached_property
    def _line(self) -> "_Line | None":
        spelled = spelled_instruction(self.pattern) if self.kind != "SAME" else None
        return _Line(self, spelled) if spelled else None

    @property
    def instruction(self) -> MachineInstr | None:
        """The instruction that the pattern spells, if any. Editing it edits the comment.

        A def that the pattern leaves out stands as `{{.*}}`, so that operands have their usual indices.
        """
        return self._line.instr if self._line and self._line.instr in self._line else None

    @property
    def is_complete(self) -> bool:
        """Whether it is certain that no explicit operand follows the last that the instruction shows."""
        return bool(self._line and self._line.spelled.is_complete)

    @property
    def ends_with_instruction(self) -> bool:
        """Whether nothing that could hide operands follows the instruction."""
        return bool(self._line and "." not in self._line.spelled.after and not self.pattern.endswith(","))

    def walk(self) -> Iterator[Value]:
        """Every value that the pattern spells, whether or not in a whole instruction."""
        return (each for value in values_in(self.pattern) for each in value.walk())

    def rewrite(self, change: Change) -> None:
        """Replace each value that `walk` gives with what `change` returns for it."""
        if (pattern := with_values_rewritten(self.pattern, change)) != self.pattern:
            self.pattern = pattern

    def erase(self) -> None:
        """Take it out, with each SAME that continues it. A NEXT that loses its line becomes plain."""
        runs = run_lines.check_runs(self._module.run_lines) if self.kind not in ("NOT", "DAG", "SAME") else []
        for prefixes in {frozenset(run.filecheck.prefixes) for run in runs}:
            for heir in self._followers(prefixes) if self.prefix in prefixes else ():
                if heir.kind == "SAME":
                    heir.comment.erase()
                    continue
                if heir.kind == "NEXT" and self.kind != "NEXT":
                    heir.kind = ""
                break
        self.comment.erase()

    def _followers(self, prefixes: frozenset[str]) -> Iterator["Directive"]:
        other = self._below
        while other:
            if other.prefix in prefixes and other.comment.text and other.kind != "NOT":
                yield other
            other = other._below

    def insert_before(self, pattern: str) -> "Directive":
        """A new directive for the line above this one's."""
        new = self._sibling(self.comment.insert_before, self.kind, pattern)
        self.kind = self.kind or "NEXT"
        _link(self._above, new, self)
        return new

    def insert_after(self, pattern: str) -> "Directive":
        """A new directive for the line below this one's."""
        new = self._sibling(self.comment.insert_after, "DAG" if self.kind == "DAG" else "NEXT", pattern)
        _link(self, new, self._below)
        return new

    def _sibling(self, insert: Callable[[str], Comment], kind: str, pattern: str) -> "Directive":
        if self.kind not in ("", "NEXT", "DAG") or self.is_literal:
            raise ValueError("nothing can be put beside this directive for certain")
        (head, start), text = self._head, self.comment.text
        gap = text[start + len(head) : self._start]
        comment = insert(f"{text[:start]}{self._head_of(kind)}{gap}{pattern}")
        [new] = directives_in(self._module, [(comment, self.function)])
        return new

    def __repr__(self) -> str:
        return f"<Directive {self.comment.text}>"


def _link(*chain: Directive | None) -> None:
    for above, below in pairwise(chain):
        if above and below:
            above._below, below._above = below, above


class _Line(NodeList[MachineInstr, str]):
    """Holds a directive's instruction as a block would, and writes each edit back to the comment."""

    __slots__ = ("directive", "instr", "spelled", "unseen_defs")
    _parser = CHECK

    def __init__(self, directive: Directive, spelled: SpelledInstruction) -> None:
        super().__init__(None)
        self.directive, self.spelled = directive, spelled
        content = spelled.instruction
        self.unseen_defs = 0 if content.leading_defs() else _def_count(directive, content.opcode)
        padded = amended(content, operands=(_UNSEEN_DEF,) * self.unseen_defs + content.operands)
        self.instr = object.__new__(MachineInstr)._start(padded)
        self._load([self.instr])

    @property
    def _target(self) -> "Target | None":
        return (self.directive.function or self.directive._module).target

    def _watcher(self) -> "_Line":
        return self

    def _leaving(self, node: Node) -> None:
        pass

    def _reordered(self) -> None:
        pass

    def _arrived(self, node: Node) -> None:
        instr = self.instr
        content = instr.content
        if self.unseen_defs:
            shown = tuple(operand for operand in content.operands if operand is not _UNSEEN_DEF)
            content = amended(content, operands=shown)
            if content.leading_defs() or instr.content.leading_defs() != self.unseen_defs:
                raise ValueError("the directive does not show the defs that this edit changes")
        self.directive._respell(self.spelled.patched(content))

    def _coerce(self, item: object) -> MachineInstr:
        if isinstance(item, MachineInstr):
            return item if item._owner is None else item.copy()
        content = fragments.read_instruction(str(item), CHECK).instruction
        assert content
        return object.__new__(MachineInstr)._start(content)

    def _splice(self, start: int, stop: int, items: list[MachineInstr]) -> None:
        directive = self.directive
        if stop > start and not items:
            self._items.pop()._owner = None
            directive.erase()
            return
        if stop > start:
            raise ValueError("nothing can be put in the place of this directive for certain")
        [instr] = items
        new = (directive.insert_after if start else directive.insert_before)(str(instr))
        if new._line:  # so that the caller can go on editing what it inserted
            new._line.instr = instr._start(new._line.instr.content)
            new._line._load([instr])


def _def_count(directive: Directive, opcode: str) -> int:
    module = directive._module
    counts: dict[str, int] = module._found.setdefault("def_counts", {})
    if opcode not in counts:
        instrs = (instr for function in module.functions for instr in function.instructions())
        like = next((instr for instr in instrs if instr.opcode == opcode), None)
        target = None if like else (directive.function or module).target
        description = target.opcode(opcode) if target else None
        counts[opcode] = like.content.leading_defs() if like else description.def_count if description else 0
    return counts[opcode]


def directives_in(
    module: "Module", comments: Iterable[tuple[Comment, MachineFunction | None]]
) -> Iterator[Directive]:
    if not (prefixes := module.prefixes):
        return iter(())
    head = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, prefixes))}){_KINDS}")
    found: list[Directive] = []
    labelled: MachineFunction | None = None
    for comment, home in comments:
        text = comment.text
        if (match := head.search(text)) and not (
            match.start() > 3 and _DISARMED.search(text, 0, match.start())
        ):
            directive = Directive(module, comment, match, home)
            named = (
                _function_named(module, directive.pattern) if "name:" in text or match[2] == "LABEL" else None
            )
            is_in_body = home is not None and text.startswith(";")
            labelled = named or (labelled if not is_in_body or labelled is home else None)
            directive.function = labelled or home
            found.append(directive)
    _link(*found)
    return iter(found)


def _function_named(module: "Module", pattern: str) -> MachineFunction | None:
    words = re.sub(r"\{\{.*?\}\}", " ", pattern).replace("name:", " ").split()
    return module._labelled(words[-1].strip("'\":")) if words else None
