"""A whole `.mir` file."""

import re
from collections.abc import Iterable, Iterator
from copy import deepcopy
from itertools import repeat
from typing import Any, Self

from mirparse import core, run_lines, targets
from mirparse.core import comments
from mirparse.core.comments import Comment, Trivia
from mirparse.core.function import MachineFunction
from mirparse.core.ir_text import IRText
from mirparse.core.sequences import KeyedList, as_node, slot_values
from mirparse.core.written import WrittenDocument
from mirparse.diagnostics import NO_SOURCE, Diagnostic, Span
from mirparse.files import StrPath, write_atomically
from mirparse.run_lines import CheckPrefixes, RunLine
from mirparse.suggestions import did_you_mean
from mirparse.targets.llvm import LLVM, LLVMLike, as_llvm

_STATED_TRIPLE = r'(?m)^[ \t]*target\s+triple\s*=\s*"([^"\n]+)"'


class Module:
    """The machine functions of a file, and its IR module as text (None if it has none)."""

    __slots__ = (
        "_errors",
        "_extent",
        "_footer",
        "_found",
        "_functions",
        "_given_triple",
        "_header",
        "_ir",
        "_llvm",
        "_part",
        "_skipped_functions",
        "_unread_documents",
        "_written",
    )

    def __init__(
        self,
        functions: Iterable[MachineFunction | str] = (),
        *,
        ir: str | None = None,
        triple: str | None = None,
        llvm: LLVMLike = None,
    ) -> None:
        self._ir = None if ir is None else IRText(ir)
        self._header: Trivia = ""
        self._footer: Trivia = ""
        self._written = WrittenDocument()  # of the IR module
        self._extent = 0, 0  # of the documents, which stand between the header and the footer
        self._part: tuple[Module, str] | None = None  # the file that split-file cuts it from, and its name
        self._errors: tuple[Diagnostic, ...] = ()  # that it was read with
        self._unread_documents: tuple[Span, ...] = ()
        self._skipped_functions: tuple[str, ...] = ()
        self._given_triple = triple
        self._llvm = as_llvm(llvm)
        self._found: dict[str, Any] = {}
        self._functions = FunctionList(self)
        if functions:
            self._functions[:] = functions

    @property
    def functions(self) -> "FunctionList":
        """The machine functions, as a list to edit."""
        return self._functions

    @functions.setter
    def functions(self, functions: Iterable[MachineFunction | str]) -> None:
        self._functions[:] = functions

    def function(self, name: str) -> MachineFunction:
        """The function with this name. KeyError if there is none."""
        found = self._functions.get(name)
        if found is None:
            raise KeyError(
                f"no function named '{name}'{did_you_mean(name, (f.name for f in self._functions))}"
            )
        return found

    @property
    def parts(self) -> list["Module"]:
        """The modules that split-file cuts the file into, each with its own IR and target; else only this."""
        return [self]

    @property
    def is_ir_test(self) -> bool:
        """Whether `parse_partial` read it from a `.ll` file. Its `ir` is then the whole file."""
        return False

    @property
    def part_name(self) -> str | None:
        """The name of the file that split-file cuts it into, if it is such a part."""
        return self._part and self._part[1]

    @property
    def filename(self) -> str | None:
        """The name of the file that was read, if any."""
        return self._written.source and self._written.source.filename

    @property
    def original_text(self) -> str | None:
        """The text that it was read from."""
        return self._written.source and self._written.source.text

    @property
    def unread_documents(self) -> tuple[Span, ...]:
        """Where `parse_partial` gave up on a document. Each prints back with the text that follows it."""
        return self._unread_documents

    @property
    def skipped_functions(self) -> tuple[str, ...]:
        """The names of those that `parse_partial` was told not to read."""
        return self._skipped_functions

    def unread_spans(self) -> list[Span]:
        """The lines of bodies, and then the documents, that `parse_partial` could not read."""
        source, at, found = self._written.source or NO_SOURCE, 0, []
        functions = (each for each in self._functions if each.is_partial)
        for block in (block for function in functions for block in function.blocks):
            for line in map(str.strip, block.unread_lines):
                if (start := source.text.find(line, max(at, block.span().start))) >= 0:
                    at = start + len(line)
                    found.append(Span(source, start, at))
        for fault in self._unread_documents:
            start, end = (
                source.text.rfind("\n---", 0, fault.start) + 1,
                source.text.find("\n---", fault.start),
            )
            found.append(Span(source, start, len(source.text) if end < 0 else end))
        return found

    def require_whole(self) -> None:
        """LookupError if `parse_partial` left out any part of the file."""
        if self._unread_documents:
            raise LookupError("a document could not be read, so this is unknown")
        if self._skipped_functions:
            raise LookupError(f"'{self._skipped_functions[0]}' was not read, so this is unknown")
        for function in self._functions:
            function._require_whole()

    def span(self) -> Span:
        """The start of the file."""
        return Span(self._written.source or NO_SOURCE)

    @property
    def ir(self) -> str | None:
        """The IR module's text; None if the file has none."""
        return self._ir.spelled() if self._ir else None

    @ir.setter
    def ir(self, ir: str | None) -> None:
        self._found["triple"] = self.triple  # the functions are still for the same target
        if ir != self.ir:
            old, self._ir = self._ir, None if ir is None else IRText(_text(ir))
            comments.hand_over((old,) if old else "", (self._ir,) if self._ir else "")

    @property
    def header(self) -> str:
        """The text above the first document: `#` comments, such as RUN lines."""
        return comments.spelled(self._header)

    @header.setter
    def header(self, header: str) -> None:
        old, self._header = self.header, _replaced(self._header, header)
        self._comment_changed(old + header)

    @property
    def footer(self) -> str:
        """The comments below the last function."""
        return comments.spelled(self._footer)

    @footer.setter
    def footer(self, footer: str) -> None:
        self._footer = _replaced(self._footer, footer)

    # The test

    def comments(self) -> Iterator[Comment]:
        """Every comment, in the file's order."""
        return (comment for comment, _ in self._comments())

    def directives(self) -> "Iterator[core.Directive]":
        """The comments that FileCheck reads, in the file's order."""
        return core.directives.directives_in(self, self._comments())

    @property
    def run_lines(self) -> list[RunLine]:
        """The test's RUN lines, with continued ones joined."""
        if self._part:
            return self._part[0].run_lines
        if "run_lines" not in self._found:
            self._found["run_lines"] = run_lines.read_run_lines(self._text_for_lit())
        return list(self._found["run_lines"])

    def _text_for_lit(self) -> str:
        return self.header + (self.original_text or "")[self._extent[0] :]

    @property
    def prefixes(self) -> list[str]:
        """The prefixes that the RUN lines give to FileCheck."""
        return list(self._prefixes.groups)

    @property
    def _prefixes(self) -> CheckPrefixes:
        if self._part:
            return self._part[0]._prefixes
        if "prefixes" not in self._found:
            self._found["prefixes"] = CheckPrefixes(self.run_lines)
        prefixes: CheckPrefixes = self._found["prefixes"]
        return prefixes

    def _labelled(self, name: str, prefix: str) -> MachineFunction | None:
        """The function that a directive means by this name."""
        return self._functions.get(name)

    def _comments(self) -> Iterator[tuple[Comment, MachineFunction | None]]:
        runs: list[Trivia] = [
            self._header,
            (self._ir,) if self._ir else "",
            *(run.trivia for run in self._written.comments),
        ]
        yield from ((comment, None) for run in runs for comment in comments.comments_in(run, self))
        for function in self._functions:
            yield from zip(function.comments(), repeat(function))
        yield from ((comment, None) for comment in comments.comments_in(self._footer, self))

    def _comment_changed(self, texts: str) -> None:
        if run_lines.has_keyword(texts):
            self._found = {"triple": self._found.get("triple"), "header_changed": True}

    # The target

    @property
    def triple(self) -> str | None:
        """A triple or `-march` name: as assigned, else from the RUN lines, else from the IR module."""
        if self._given_triple:
            return self._given_triple
        if self._found.pop("header_changed", False) or "triple" not in self._found:
            commands = run_lines.commands_reading(self.run_lines, self._part and self._part[1])
            stated = run_lines.triple_of(commands) or self._stated_triple()
            self._found["triple"] = stated or self._found.get("triple")
        triple: str | None = self._found["triple"]
        return triple

    @triple.setter
    def triple(self, triple: str | None) -> None:
        self._given_triple = triple
        self._found = {"triple": None}

    def _stated_triple(self) -> str | None:
        stated = re.search(_STATED_TRIPLE, self.ir or "")
        return stated[1] if stated else None

    @property
    def llvm(self) -> LLVM | None:
        """The LLVM that it is known to be for: 22 or a build. With None, 22's tables are only assumed."""
        return self._llvm

    @llvm.setter
    def llvm(self, llvm: LLVMLike) -> None:
        for module in (self, *self.parts):
            module._llvm = as_llvm(llvm)
            module._found.pop("target", None)
        for function in self._functions:
            function._usage.forget_analyses()

    @property
    def target(self) -> "targets.Target | None":
        """The tables of `llvm` for `triple`, loaded on first use; None if it has no such target."""
        if "target" not in self._found:
            find = self._llvm.find_target if self._llvm else targets.find_target
            self._found["target"] = find(triple) if (triple := self.triple) else None
        target: targets.Target | None = self._found["target"]
        return target

    # As a whole

    def write(self, path: StrPath) -> None:
        """Write it atomically, as `unparse` prints it. MirError, and no change, if that would not parse."""
        write_atomically(path, core.checked_text(self, str(path)).encode())

    def copy(self) -> Self:
        """An independent copy."""
        return deepcopy(self)

    def _watcher(self) -> None:
        return None

    def __copy__(self) -> Self:
        return self.copy()

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        return None, slot_values(self) | {"_found": {"triple": self.triple}}

    def __str__(self) -> str:
        return core.unparse(self)

    def __repr__(self) -> str:
        return f"<Module {self.filename or ''} with {len(self._functions)} functions>"


def _text(given: str) -> str:
    if not isinstance(given, str):
        raise TypeError(f"expected a string, not {type(given).__name__}")
    return given


def _replaced(old: Trivia, text: str) -> Trivia:
    if _text(text) == comments.spelled(old):
        return old
    comments.hand_over(old, new := comments.read(text, comments.IN_YAML))
    return new


class FunctionList(KeyedList[MachineFunction, str]):
    """A module's functions. `get(name)` finds one in constant time."""

    __slots__ = ()
    _parent: Module

    def _coerce(self, item: object) -> MachineFunction:
        return as_node(item, MachineFunction, MachineFunction.parse)

    def _key_of(self, item: MachineFunction) -> str:
        return item.name
