"""Finds everything that is wrong with a file, in one run."""

from collections.abc import Iterable

from mirparse.checks.examining import examine, known_codes
from mirparse.checks.fixing import with_edits
from mirparse.core import Module, unparse
from mirparse.diagnostics import Diagnostic
from mirparse.targets.llvm import LLVMLike


def check(
    text: str | Module,
    filename: str = "<string>",
    llvm: LLVMLike = None,
    triple: str | None = None,
    *,
    ignore: Iterable[str] = (),
) -> list[Diagnostic]:
    """All errors and warnings, in file order. A module's lines are those of its text as it now prints.

    With `llvm`, which is 22, a build, or by default a module's own, also whatever that llc would refuse
    to load. The target is then `triple`, which may be a name that -march takes; else the RUN lines name
    it, or else the IR module. Diagnostics with a code in `ignore` are left out.
    """
    if isinstance(text, Module):
        triple = triple or (text.triple if text.parts == [text] else None)
        filename = text.filename or filename if filename == "<string>" else filename
        llvm, text = llvm or text.llvm, unparse(text)
    return with_edits(examine(text, filename, llvm, triple, known_codes(ignore)))
