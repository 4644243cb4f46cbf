"""Reads a test's directives as FileCheck does: from any line, whether or not the file is valid MIR."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mirparse.diagnostics import Diagnostic, MirError, Source, Span
from mirparse.directives.pieces import is_valid_regex, pieces_of
from mirparse.run_lines import COMMENT_PREFIXES, Command, directive_head

_KINDS = "NEXT|SAME|NOT|DAG|LABEL|EMPTY"
_REFUSED_END = (
    rf"(?:_(?:{_KINDS}|COUNT-\d+):|-(?:NOT-(?:DAG|NEXT|SAME|EMPTY)|(?:DAG|NEXT|SAME|EMPTY)-NOT):"
    r"|-COUNT-(?!0*[1-9]\d*[:{]))"
)
_REGEX = re.compile(r"\{\{(.*?)\}\}")
_REST_OF_LINE = r"([^\r\n]*)"


@dataclass(eq=False, slots=True)
class WrittenCheck:
    """A directive, and where it stands."""

    prefix: str
    kind: str
    is_literal: bool
    pattern: str
    span: Span

    @property
    def line(self) -> int:
        return self.span.source.line_number(self.span.start)


def checks_in(source: Source, filecheck: Command) -> list[WrittenCheck]:
    """MirError where FileCheck would refuse the file."""
    prefixes = filecheck.prefixes
    comments = [each for given in filecheck.option("comment-prefixes") for each in given.split(",")]
    head = directive_head(prefixes, comments or COMMENT_PREFIXES).pattern
    misspelled = rf"(?<![\w-])((?:{'|'.join(map(re.escape, prefixes))}){_REFUSED_END})"
    keeps_spaces = filecheck.is_on("strict-whitespace") and filecheck.is_on("match-full-lines")
    found = []
    are_numeric: dict[str, bool] = {}  # by each variable's name
    for match in _at_lines_with([*prefixes], f"(?:{misspelled}|{head}){_REST_OF_LINE}", source.text):
        wrong, prefix, kind, literal, rest = match.groups("")
        span = Span(source, *match.span())
        if wrong:
            raise _refused(f"FileCheck has no directive '{wrong}'", span)
        if prefix:
            found.append(
                WrittenCheck(prefix, kind, bool(literal), rest if keeps_spaces else rest.strip(" \t"), span)
            )
            is_first = kind in ("NEXT", "SAME", "EMPTY") and _none_matches(found)
            if problem := _problem(found[-1], is_first) or _misused_variable(found[-1], are_numeric):
                raise _refused(problem, span)
    return found


def _at_lines_with(prefixes: list[str], pattern: str, text: str) -> Iterator[re.Match[str]]:
    """Like `finditer`, but several times as quick, as a search that starts with a literal is."""
    hint, whole, at = re.compile("|".join(map(re.escape, prefixes))), re.compile(pattern, re.ASCII), 0
    while seen := hint.search(text, at):
        start, end = text.rfind("\n", 0, seen.start()) + 1, text.find("\n", seen.end()) % (len(text) + 1)
        yield from whole.finditer(text, start, end)
        at = end + 1


def _none_matches(checks: list[WrittenCheck]) -> bool:
    """Whether no directive before the last gives it a line to go on from."""
    return all(each.kind in ("NOT", "DAG") or each is checks[-1] for each in checks)


def _problem(check: WrittenCheck, is_first: bool) -> str | None:
    if is_first:
        return f"no directive stands before this {check.kind}"
    if bool(check.pattern) == (check.kind == "EMPTY"):
        return "an EMPTY takes no pattern" if check.pattern else "this directive has no pattern"
    for posix in _REGEX.findall(check.pattern) if "{{" in check.pattern and not check.is_literal else ():
        if not is_valid_regex(posix):
            return f"FileCheck refuses the regex '{posix}'"
    if check.is_literal or not (check.kind == "LABEL" or _may_be_open(check.pattern)):
        return None
    pieces = pieces_of(check.pattern)
    if any(re.search(r"\{\{|\[\[(?!\[)", each.text) for each in pieces[::2]):
        return "a '{{' or '[[' is never closed"
    has_variable = any(each.defines or each.uses for each in pieces)
    return "a LABEL cannot have a variable" if check.kind == "LABEL" and has_variable else None


def _misused_variable(check: WrittenCheck, are_numeric: dict[str, bool]) -> str | None:
    own = set[str]()
    for piece in pieces_of(check.pattern, check.is_literal)[1::2] if "[[" in check.pattern else ():
        if piece.text.startswith("[[@") and re.search(r"\s", piece.text):
            return "FileCheck takes no space in '[[@LINE+1]]', as it does in '[[#@LINE + 1]]'"
        if piece.is_numeric and (used := own.intersection(piece.uses)):
            return f"the numeric variable {min(used)} cannot be used in the directive that defines it"
        if piece.is_numeric and piece.defines not in are_numeric:  # FileCheck knows only its first line
            own.add(piece.defines)
        if piece.defines and are_numeric.setdefault(piece.defines, piece.is_numeric) != piece.is_numeric:
            return f"{piece.defines} is defined both as a numeric variable and as a string"
    return None


def _may_be_open(pattern: str) -> bool:
    return pattern.count("{{") > pattern.count("}}") or pattern.count("[[") > pattern.count("]]")


def _refused(message: str, span: Span) -> MirError:
    return MirError(Diagnostic("test-fails", message, span))


def unused_prefixes(filecheck: Command, used: set[str]) -> list[str]:
    """The prefixes for which FileCheck fails, as no directive has them."""
    unused = [prefix for prefix in filecheck.prefixes if prefix not in used]
    is_default = not filecheck.has("check-prefix(es)?")
    if (is_default and filecheck.has("implicit-check-not")) or (
        used and filecheck.is_on("allow-unused-prefixes")
    ):
        return []
    return unused
