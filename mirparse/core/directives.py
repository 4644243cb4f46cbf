"""FileCheck's directives. One that spells an instruction edits like one."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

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
        self.kind: str = head[2] or ""  # such as 'NEXT'
        self.function = function
        self._module = module
        self._head = head[0], head.start()
        self._next: Directive | None = None  # of the same prefix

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
        """Take it out. A NEXT below it then takes over its kind, as it no longer has this line to follow."""
        if self.kind not in ("NEXT", "NOT", "DAG") and (heir := self._next) and heir.kind == "NEXT":
            heir._set_kind("")
        self.comment.erase()

    def _set_kind(self, kind: str) -> None:
        (head, start), text = self._head, self.comment.text
        new = f"{self.prefix}{kind and '-'}{kind}:"
        self.comment.text = text[:start] + new + text[start + len(head) :]
        self.kind, self._head = kind, (new, start)

    def __repr__(self) -> str:
        return f"<Directive {self.comment.text}>"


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
        if stop > start or directive.kind not in ("", "NEXT", "DAG"):
            raise ValueError("nothing can be put beside this directive for certain")
        [instr] = items
        kind = directive.kind if start == 0 or directive.kind == "DAG" else "NEXT"
        head = directive.comment.text[: directive._head[1]] + f"{directive.prefix}{kind and '-'}{kind}:"
        gap = directive.comment.text[directive._head[1] + len(directive._head[0]) : directive._start]
        insert = directive.comment.insert_after if start else directive.comment.insert_before
        comment = insert(f"{head}{gap}{instr}")
        if not start and not directive.kind:
            directive._set_kind("NEXT")
        [new] = directives_in(directive._module, [(comment, directive.function)])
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
    last: dict[str, Directive] = {}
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
            if previous := last.get(directive.prefix):
                previous._next = directive
            last[directive.prefix] = directive
            found.append(directive)
    return iter(found)


def _function_named(module: "Module", pattern: str) -> MachineFunction | None:
    words = re.sub(r"\{\{.*?\}\}", " ", pattern).replace("name:", " ").split()
    return module.functions.get(words[-1].strip("'\":")) if words else None
