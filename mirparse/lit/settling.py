"""Runs a test before and after an edit, and settles whether the edit is kept."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import tee

from mirparse import alignment, limits
from mirparse.core import Module, checked_text, parse_partial
from mirparse.diagnostics import LINE, Diagnostic, Span
from mirparse.files import StrPath
from mirparse.lit.errors import NotGenerated, UpdateError
from mirparse.lit.llc import Llc
from mirparse.lit.settled import Settled
from mirparse.lit.updating import regenerate
from mirparse.lit.verdicts import Test, Verdict
from mirparse.run_lines import read_run_lines
from mirparse.targets.llvm import LLVM

# Warnings that say nothing of whether the test passes, so that they outlast a run.
_BEYOND_A_RUN = ("cannot-fail", "not-rewritten", "no-checks", "llc-says")


def settle(
    module: Module,
    llc: StrPath,
    warnings: Iterable[Diagnostic] = (),
    *,
    update_checks: bool = False,
    timeout: float = limits.LLC_SECONDS,
) -> Settled:
    """Run the test as it was read, and as it is now with the `warnings` that its edits gave.

    With `update_checks`, generated assertions are written anew first; UpdateError if that fails and there
    is no other edit. The module does not change.
    """
    before = Test.of(module, Llc(llc, timeout)).with_text(module.original_text or "")
    text = checked_text(module, before.source.filename)
    return settle_text(before, text, list(warnings), module.llvm, update_checks)


def settle_text(
    before: Test,
    text: str,
    warnings: list[Diagnostic],
    llvm: LLVM | None,
    updates_checks: bool,
    always_runs: bool = False,
) -> Settled:
    """`settle`, for a test and its new text. With `always_runs`, an unchanged one is run too."""
    original, runs, unasserted = before.source.text, before.runs(), list[str]()
    passed_over = ""
    if updates_checks:
        # Where there is no other edit, the same runs give the verdict.
        runs, edited_runs = tee(runs) if text == original else (runs, before.with_text(text).runs())
        module = parse_partial(text, before.source.filename, llvm=llvm)[0]
        try:
            made, unasserted = regenerate(module, edited_runs)
            text, warnings = (
                str(module),
                [*(each for each in warnings if each.code != "stale-directive"), *made],
            )
        except NotGenerated as error:
            passed_over = str(error)
        except UpdateError as error:
            if text == original:
                raise
            warnings = [
                *warnings,
                Diagnostic("no-checks", f"not regenerated: {error}", Span(before.source), "warning"),
            ]
    is_in_doubt = any(each.code not in _BEYOND_A_RUN for each in warnings)
    if (text == original and not (always_runs or is_in_doubt)) or not read_run_lines(text):
        return Settled(text, None, warnings, passed_over=passed_over)
    was = before.verdict(runs)
    edit = _judged(was, was if text == original else before.with_text(text).verdict(), text, warnings)
    if edit.result != "left whole":
        return edit._replace(unasserted=unasserted, passed_over=passed_over)
    cause, *others = edit.diagnostics
    return edit._replace(text=original, diagnostics=[_on_its_old_line(cause, original), *others])


def _on_its_old_line(cause: Diagnostic, original: str) -> Diagnostic:
    """It quotes a text that is not written, so it takes the number of that line in the file that stays."""
    source, line = cause.span.source, cause.location.line
    places = alignment.counterparts(LINE.findall(original), LINE.findall(source.text))
    old_line = 1 + next((each for each in reversed(places[:line]) if each is not None), 0)
    return replace(cause, span=cause.span._replace(source=replace(source, lines_above=old_line - line)))


def _judged(was: Verdict, now: Verdict, text: str, warnings: list[Diagnostic]) -> Settled:
    lasting = [each for each in warnings if each.code in _BEYOND_A_RUN]
    if not now.cause:
        return Settled(text, "mended" if was.result == "fails" else "still passes", lasting)
    if now.result == "not run":
        return Settled(text, "not run", warnings)
    if was.result == "fails":
        cause = replace(now.cause, message=f"the test still fails: {now.cause.message}", severity="warning")
        return Settled(text, "still fails", [*lasting, cause])
    cause = replace(now.cause, message=f"left whole, as the test would fail: {now.cause.message}")
    return Settled(
        text, "left whole", [cause, *(each for each in lasting if each.code in ("no-checks", "llc-says"))]
    )
