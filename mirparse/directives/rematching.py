"""Matches the directives again after an edit, so that none goes stale in silence."""

from collections.abc import Mapping

from mirparse.core import Comment, Directive
from mirparse.directives.baseline import Baseline, Section
from mirparse.directives.doubts import Doubts
from mirparse.directives.following import Progress
from mirparse.directives.ties import Stated, verdict


def match_again(
    before: Baseline, final: Mapping[Comment, Directive], progress: Progress, doubts: Doubts
) -> None:
    """`final` has all directives after the edit, by their comments."""
    for section, stated in _concerned_sections(before, final, progress).items():
        shares = before.runs.share_out(stated)
        for run, was in section.verdicts.items():
            own = shares.get(run, [])
            now = verdict(run, own, section.listing(run, after=True))
            failed = [each for each in own if each.comment not in now.passed]
            for each in failed:
                if each.comment in was.passed:
                    when = "now" if each.kind == "NOT" else "no longer"
                    doubts.of_match(final[each.comment], f"it {when} matches the body")
            for neighbour in filter(None, (progress.added.get(each.comment) for each in failed)):
                doubts.of_directive(neighbour, "the one that was put beside it does not match the body")
            for pattern in now.broken_options - was.broken_options:
                doubts.of_run(pattern, f"'{pattern}' is no longer absent from the body")


def _concerned_sections(
    before: Baseline, final: Mapping[Comment, Directive], progress: Progress
) -> dict[Section, list[Stated]]:
    """Each whose bodies or directives were edited, with its directives as they are now."""
    with_edits = set(map(before.section_of, progress.edited))
    found = {each: list[Stated]() for each in before.sections if each.has_changed or each in with_edits}
    for key, directive in final.items():
        if not (section := before.section_of(key)):  # a new one belongs with the others of its function
            section = before.section_of(directive.function) if directive.function else next(iter(found), None)
        if section in found:
            found[section].append(Stated.of(directive))
    return found
