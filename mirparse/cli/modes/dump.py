"""--dump."""

from collections.abc import Iterator

from mirparse import logs
from mirparse.cli.inputs import View, open_input, view_of
from mirparse.cli.job import Job, Outcome, name_of
from mirparse.cli.tree import tree_lines
from mirparse.views import page
from mirparse.views.branch import Branch
from mirparse.views.tree import FunctionTree, module_heading


def run(job: Job, path: str) -> Outcome:
    view = view_of(job, open_input(job, path, only_chosen=True))
    if job.options.functions and not view.functions and not view.log:
        return Outcome(path, "skipped")
    if job.options.writes_page:
        shown = page.dump_page(name_of(path), view.module, view.functions, view.snapshots)
        reports = view.log.messages.values() if view.log else ()
        return view.outcome(path, [page.to_html(shown, reports=reports)])
    return view.outcome(path, _lines(job, path, view))


def _lines(job: Job, path: str, view: View) -> Iterator[str]:
    heading = module_heading(view.module)
    yield from tree_lines(job.out, heading._replace(text=name_of(path)))
    for function in view.functions:
        root = FunctionTree(function).root()
        if snapshot := view.snapshots.get(function):
            name = logs.pass_label(snapshot.point.name, snapshot.point.run)
            when = f", {snapshot.when} {name}" if name else ""
            complaints = [Branch("error", each.kind, each.message) for each in snapshot.complaints]
            remark = f"{root.remark}{when}, from line {snapshot.line}{', cut off' * snapshot.is_cut_off}"
            root = root._replace(
                text=snapshot.pipeline.label, remark=remark, children=[*complaints, *root.children]
            )
        yield "\n" + "".join(tree_lines(job.out, root))
