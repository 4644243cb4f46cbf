"""What each mode does with one file."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

import mirparse
from mirparse.cli.arguments import Options
from mirparse.cli.terminal import Terminal
from mirparse.diagnostics import Diagnostic, Location, MirError, did_you_mean
from mirparse.files import read_stream, read_text
from mirparse.model.function import MachineFunction
from mirparse.model.module import Module
from mirparse.printing.unparse import pieces, validated_text

Status = Literal["passed", "failed", "unreadable", "changed", "skipped"]


class Job(NamedTuple):
    options: Options
    out: Terminal
    err: Terminal
    alone: bool  # there is only one file


class Outcome(NamedTuple):
    path: str
    status: Status = "passed"
    output: Iterable[str] = ()
    messages: str = ""
    rewritten: str | None = None  # the file's new text, for -i


class FileError(Exception):
    """Something is wrong with a file, but at no place in it."""


def name_of(path: str) -> str:
    return "<stdin>" if path == "-" else path


def run_mode(job: Job, path: str) -> Outcome:
    try:
        return _MODES[job.options.mode](job, path)
    except MirError as error:
        status: Status = "unreadable"
        message = job.err.diagnostic(error.diagnostic)
    except OSError as error:
        status, message = "unreadable", job.err.error(error.filename or name_of(path), _cannot_read(error))
    except FileError as error:
        status, message = "failed", job.err.error(name_of(path), str(error))
    return Outcome(path, status, messages=message)


def _cannot_read(error: OSError) -> str:
    return f"cannot read it: {(error.strerror or str(error)).lower()}"


def _read(path: str) -> str:
    return read_stream(sys.stdin.buffer, name_of(path)) if path == "-" else read_text(path)


def _parse(job: Job, path: str) -> Module:
    module = mirparse.parse(_read(path), name_of(path))
    if job.options.triple:
        module.triple = job.options.triple
    return module


def _chosen(job: Job, *modules: Module) -> list[MachineFunction]:
    """The functions that --function names. Among several files, each need not have them all."""
    functions = [function for module in modules for function in module.functions]
    for name in job.options.functions if job.alone else ():
        if not any(module.functions.get(name) for module in modules):
            raise FileError(
                f"no function named '{name}'{did_you_mean(name, (each.name for each in functions))}"
            )
    return [
        function
        for function in functions
        if function.name in job.options.functions or not job.options.functions
    ]


def _print(job: Job, path: str) -> Outcome:
    options, module = job.options, _parse(job, path)
    assert module.source
    original = module.source.text
    if options.functions:
        module.functions = _chosen(job, module)
        if not module.functions:
            return Outcome(path, "skipped")
    if options.drop_ir:
        mirparse.drop_ir(module)
    if options.simplify or options.drop_ir:
        mirparse.simplify(module)
        validated_text(module, name_of(path))
    output = pieces(module, options.canonical)
    if not options.in_place:
        return Outcome(path, output=output)
    text = "".join(output)
    return Outcome(path) if text == original else Outcome(path, "changed", rewritten=text)


def _view(
    show: Callable[[Job, Module, list[MachineFunction]], Iterable[str]],
) -> Callable[[Job, str], Outcome]:
    def mode(job: Job, path: str) -> Outcome:
        module = _parse(job, path)
        functions = _chosen(job, module)
        if job.options.functions and not functions:
            return Outcome(path, "skipped")
        return Outcome(path, output=show(job, module, functions))

    return mode


@_view
def _dump(job: Job, module: Module, functions: list[MachineFunction]) -> Iterator[str]:
    from mirparse.views.tree import FunctionTree, module_heading

    yield from job.out.tree(module_heading(module))
    for function in functions:
        yield "\n" + "".join(job.out.tree(FunctionTree(function).root()))


@_view
def _json(job: Job, module: Module, functions: list[MachineFunction]) -> Iterator[str]:
    from mirparse.views.json import json_pieces

    return json_pieces(module, functions)


@_view
def _cfg(job: Job, module: Module, functions: list[MachineFunction]) -> list[str]:
    return [mirparse.to_dot(functions)]


def _check(job: Job, path: str) -> Outcome:
    from mirparse.views.json import diagnostics_json

    options, name = job.options, name_of(path)
    try:
        diagnostics = mirparse.check(_read(path), name, options.llvm, options.triple)
    except MirError as error:
        diagnostics = [error.diagnostic]
    except OSError as error:
        if not options.json:
            raise
        diagnostics = [Diagnostic("error", _cannot_read(error), Location(name, 1, 1, 2, ""))]
    status: Status = "failed" if any(each.severity == "error" for each in diagnostics) else "passed"
    if options.json:
        return Outcome(path, status, [diagnostics_json(name, diagnostics)])
    if options.output:
        return Outcome(path, status, list(map(job.out.diagnostic, diagnostics)))
    return Outcome(path, status, messages="".join(map(job.err.diagnostic, diagnostics)))


def _roundtrip(job: Job, path: str) -> Outcome:
    from mirparse.views.patch import unified_diff

    def failure(why: str, wanted: str, got: str) -> Outcome:
        patch = map(job.out.patch_line, unified_diff(wanted, got, name_of(path)))
        return Outcome(path, "failed", [job.out.error(name_of(path), why), *patch])

    module = _parse(job, path)
    assert module.source
    if (printed := mirparse.unparse(module)) != module.source.text:
        return failure("the print differs from the file", module.source.text, printed)
    canonical = mirparse.unparse(module, canonical=True)
    try:
        again = mirparse.parse(canonical, f"{name_of(path)} (canonical)")
    except MirError as error:
        return Outcome(path, "failed", [job.out.diagnostic(error.diagnostic)])
    if not mirparse.equal(module, again):
        return failure(
            "the canonical print parses to another model", canonical, mirparse.unparse(again, canonical=True)
        )
    return Outcome(path)


def _apply(job: Job, path: str) -> Outcome:
    from mirparse.cli.script import ScriptError, run_script
    from mirparse.views.patch import unified_diff

    module = _parse(job, path)
    assert module.source and job.options.apply
    original = module.source.text
    try:
        run_script(job.options.apply, module)
        if mirparse.unparse(module) == original:
            return Outcome(path)
        text = validated_text(module, name_of(path))
    except ScriptError as error:
        raise FileError(error) from None
    except (TypeError, AttributeError, KeyError) as error:
        raise FileError(f"the script left a model that cannot be printed: {error}") from None
    if job.options.in_place:
        return Outcome(path, "changed", rewritten=text)
    name = name_of(path) if path == "-" else os.path.relpath(os.path.realpath(path))
    return Outcome(path, "changed", list(map(job.out.patch_line, unified_diff(original, text, name))))


def _diff(job: Job, path: str) -> Outcome:
    assert job.options.diff
    old, new = _parse(job, path), _parse(job, job.options.diff)
    # Two stages of one compilation are for one target, even if only one of them names it.
    old.triple, new.triple = old.triple or new.triple, new.triple or old.triple
    if job.options.functions:
        chosen = _chosen(job, old, new)
        for module in (old, new):
            module.ir, module.functions = None, [function for function in chosen if function.module is module]
    changes = mirparse.diff(old, new)
    if not changes:
        return Outcome(path)
    paint = job.out.paint
    lines = [paint("heading", f"--- {old.filename}"), paint("heading", f"+++ {new.filename}")]
    digits, group = len(str(max(change.line or 0 for change in changes))), None
    for change in changes:
        if group != (change.function, change.block):
            group = change.function, change.block
            lines.append(paint("@", f"@@ {', '.join(filter(None, group)) or 'IR module'} @@"))
        lines.append(paint(change.sign, f"{change.sign} {change.line or '':>{digits}} {change.text}"))
    return Outcome(path, "changed", ["\n".join(lines) + "\n"])


_MODES: dict[str, Callable[[Job, str], Outcome]] = {
    "print": _print,
    "dump": _dump,
    "json": _json,
    "cfg": _cfg,
    "check": _check,
    "roundtrip": _roundtrip,
    "apply": _apply,
    "diff": _diff,
}
