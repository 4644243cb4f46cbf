"""--dump, --json and --cfg."""

from collections.abc import Callable, Iterable, Iterator

import mirparse
from mirparse.cli.job import Job, Outcome
from mirparse.cli.tree import tree_lines
from mirparse.model.function import MachineFunction
from mirparse.model.module import Module
from mirparse.views.json import json_pieces
from mirparse.views.tree import FunctionTree, module_heading


def _view(
    show: Callable[[Job, Module, list[MachineFunction]], Iterable[str]],
) -> Callable[[Job, str], Outcome]:
    def mode(job: Job, path: str) -> Outcome:
        module = job.parse(path)
        functions = job.chosen(module)
        if job.options.functions and not functions:
            return Outcome(path, "skipped")
        return Outcome(path, output=show(job, module, functions))

    return mode


@_view
def dump_file(job: Job, module: Module, functions: list[MachineFunction]) -> Iterator[str]:
    yield from tree_lines(job.out, module_heading(module))
    for function in functions:
        yield "\n" + "".join(tree_lines(job.out, FunctionTree(function).root()))


@_view
def json_file(job: Job, module: Module, functions: list[MachineFunction]) -> Iterator[str]:
    return json_pieces(module, functions)


@_view
def cfg_file(job: Job, module: Module, functions: list[MachineFunction]) -> list[str]:
    return [mirparse.to_dot(functions)]
