"""--follow."""

from collections.abc import Iterator

from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.changes import change_lines
from mirparse.cli.inputs import open_input
from mirparse.cli.job import FileError, Job, Outcome, name_of
from mirparse.cli.log_input import LogInput
from mirparse.logs.following import Home, Stage, follow, home_named, origins
from mirparse.logs.timeline import History
from mirparse.values.registers import VirtualRegister
from mirparse.views.json import json_line


def prepare(options: Options) -> None:
    try:
        options.follow = home_named(options.follow)
    except ValueError as error:
        raise UsageError(str(error)) from None


def run(job: Job, path: str) -> Outcome:
    log = open_input(job, path)
    if not isinstance(log, LogInput):
        raise FileError("--follow needs a debug log, such as llc writes with -print-after-all")
    return log.outcome(Outcome(path, output=_output(log)))


def _output(log: LogInput) -> Iterator[str]:
    home, is_found = log.job.options.follow, False
    for text in filter(None, log.shared(log.histories(), lambda history: "".join(_of_history(log, history)))):
        is_found = True
        yield text
    if not is_found:
        raise FileError(
            f"no dump has the register {home}"
            + f"; a physical one is ${home.name}" * (type(home.name) is str)
            if isinstance(home, VirtualRegister)
            else f"no virtual register ends in {home}, as far as the dumps show"
        )


def _of_history(log: LogInput, history: History) -> Iterator[str]:
    for register in origins(history, log.job.options.follow):
        if stages := list(follow(history, register)):
            log.report_unread(*(stage.step.snapshot for stage in stages))
            yield from (_json if log.job.options.json else _lines)(log, history, register, stages)


def _json(log: LogInput, history: History, register: VirtualRegister, stages: list[Stage]) -> Iterator[str]:
    for step, changes, homes in stages:
        facts = {
            "file": name_of(log.path),
            "line": step.snapshot.line,
            "function": history.name,
            "compilation": history.pipeline.compilation,
            "register": register.text,
            "pass": step.pass_name,
            "run": step.run,
        }
        yield json_line(**facts, homes=list(map(str, homes)), changes=[each._asdict() for each in changes])


def _lines(log: LogInput, history: History, register: VirtualRegister, stages: list[Stage]) -> Iterator[str]:
    out = log.job.out
    yield out.paint("heading", f"{register} in {history.label}") + "\n"
    homes: list[Home] = [register]
    for stage in stages:
        moved = f", now in {', '.join(map(str, stage.homes))}" * (stage.homes not in (homes, []))
        remark = out.paint("remark", f"line {stage.step.snapshot.line}{moved}")
        yield f"  {out.paint('instruction', stage.step.label)}  {remark}\n"
        yield from change_lines(out, stage.changes, "    ", names_function=False)
        homes = stage.homes
    yield f"  {out.paint('heading', _ending(stages[-1]))}\n\n"


def _ending(last: Stage) -> str:
    places = ", ".join(map(str, last.homes))
    if last.step.snapshot.error:
        return f"The dump after {last.step.label} cannot be read."
    if not places:
        return f"It is gone after {last.step.label}, or the dumps do not show what took its place."
    if any(isinstance(home, VirtualRegister) for home in last.homes):
        return f"It is in {places} where the log ends."
    return f"It ends in {places}."
