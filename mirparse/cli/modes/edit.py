"""--rewrite, --rename, --apply, --renumber and --update-checks, which are applied in that order."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import mirparse
from mirparse.cli import edits
from mirparse.cli.arguments import Options
from mirparse.cli.inputs import has_run_lines
from mirparse.cli.job import FileError, Job, Outcome, Summary, Tally, name_of
from mirparse.cli.script import load_script, run_script
from mirparse.container.shares import Share
from mirparse.core import checked_text
from mirparse.diagnostics import Diagnostic, MirError
from mirparse.patterns.reading import read_rule, require_build
from mirparse.patterns.renaming import read_renaming, rename, renumber
from mirparse.patterns.rewriting import rewrite

failure = edits.failure

_MATCHED = "matched "  # starts a key of the tally, before a rule or an old name


def prepare(options: Options) -> None:
    for rule in map(read_rule, options.rules or ()):
        require_build(options.llvm, rule.old, *rule.new)
    options.names = dict(map(read_renaming, options.renamings or ()))
    edits.refuse_patch_as_test(options)
    edits.prepare_llc(options)
    if options.apply:
        options.script = os.path.abspath(options.apply)
        load_script(options.script, options.apply)


class _Edited(NamedTuple):
    text: str
    warnings: list[Diagnostic]
    matched: set[str]
    is_ir_test: bool


def run(job: Job, path: str) -> Outcome:
    options, original = job.options, edits.text_to_edit(job, path)
    may_cut = not (options.apply or has_run_lines(original))  # a script is given the whole module
    shares = job.in_shares(original, partial(_edited, job, path), may_cut, lambda each: each.warnings)
    text, is_ir_test = "".join(each.text for each in shares), shares[0].is_ir_test
    warnings = [warning for each in shares for warning in each.warnings]
    edit = edits.settled(job, path, original, text, warnings, is_ir_test)
    if options.llvm and text != original and edit.result in (None, "not run") and not is_ir_test:
        edit.diagnostics.extend(_new_errors(job, name_of(path), original, edit.text))
    outcome = edits.delivered(job, path, original, edit)
    matched = ((_MATCHED + name, 1) for each in shares for name in each.matched)
    return outcome._replace(counts=(*outcome.counts, *matched))


def _edited(job: Job, path: str, share: Share) -> _Edited:
    options, module, matched = job.options, job.parse(path, share.text), set[str]()
    try:
        warnings = rewrite(module, *options.rules, on_match=matched.add) if options.rules else []
        warnings += rename(module, options.names, on_match=matched.add) if options.names else []
        if options.apply:
            warnings += run_script(options.script, options.apply, module)
        if options.renumber:
            renumber(module)
        return _Edited(share.own(checked_text(module, name_of(path))), warnings, matched, module.is_ir_test)
    except MirError:
        raise
    except (ValueError, LookupError) as error:
        raise FileError(error) from None
    except (TypeError, AttributeError) as error:
        if not options.apply:
            raise
        raise FileError(f"the script left a model that cannot be printed: {error}") from None


def _new_errors(job: Job, name: str, original: str, text: str) -> Iterator[Diagnostic]:
    """A warning for the first error of each kind that the edit has added, on a line of the result."""
    llvm, triple = job.options.llvm, job.options.triple
    errors = [each for each in mirparse.check(text, name, llvm, triple) if each.severity == "error"]
    known = mirparse.check(original, name, llvm, triple) if errors else []
    messages = {each.message for each in known}
    for code in Counter(each.code for each in errors) - Counter(each.code for each in known):
        error = min((each for each in errors if each.code == code), key=lambda each: each.message in messages)
        yield replace(
            error, severity="warning", message=f"{llvm} refuses the result: {error.message}", fix=None
        )


def finish(job: Job, tally: Tally) -> Summary:
    given = [*(job.options.rules or ()), *job.options.names]
    unused = (each for each in given if not (tally.counts[_MATCHED + each] or tally.counts["unreadable"]))
    notes = "".join(job.err.remark("mirparse", "note", f"'{each}' matches nothing") for each in unused)
    return Summary(message=notes + edits.summary(job, tally).message)
