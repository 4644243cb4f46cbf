"""--dump."""

from collections.abc import Iterator
from functools import partial

from mirparse import logs
from mirparse.cli.inputs import View, shown
from mirparse.cli.job import Job, Outcome, name_of
from mirparse.cli.tree import tree_lines
from mirparse.views import page
from mirparse.views.branch import Branch
from mirparse.views.tree import FunctionTree, module_heading


def run(job: Job, path: str) -> Outcome:
    is_page = job.options.writes_page
    return shown(job, path, partial(_page if is_page else _lines, job, path), may_cut=lambda _: not is_page)


def _page(job: Job, path: str, view: View) -> list[str]:
    made = page.dump_page(name_of(path), view.module, view.functions, view.snapshots)
    return [page.to_html(made, reports=view.log.messages.values() if view.log else ())]


def _lines(job: Job, path: str, view: View) -> Iterator[str]:
    if not view.share.start:
        heading = module_heading(view.module, view.share.other_functions)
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
