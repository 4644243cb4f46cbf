"""Which files a folder stands for."""

import os

from mirparse.core import parse_partial
from mirparse.run_lines import check_runs, read_run_lines


def files_below(folder: str, with_ir_tests: bool) -> list[str]:
    unreadable: list[OSError] = []
    paths = [
        os.path.join(each, name)
        for each, _, names in os.walk(folder, onerror=unreadable.append)
        for name in names
    ]
    found = [
        each for each in paths if each.endswith(".mir") or (with_ir_tests and is_ir_test_of_mir_at(each))
    ]
    return sorted(found + [error.filename for error in unreadable])  # each is reported when it is read


def is_ir_test_of_mir_at(path: str) -> bool:
    if not (path.endswith(".ll") and os.path.isfile(path)):
        return False
    try:
        with open(path, encoding="utf-8", errors="replace") as stream:
            return is_ir_test_of_mir(stream.read())
    except OSError:
        return True  # it may be, and is reported when it is read


def is_ir_test_of_mir(text: str) -> bool:
    """Whether the RUN lines of a `.ll` file make llc print MIR, or its directives hold some."""
    lines = read_run_lines(text)
    if any(command.prints_mir for line in lines for command in line.commands):
        return True
    prefixes = {
        prefix for run in check_runs(lines) if run.output == "log" for prefix in run.filecheck.prefixes
    }
    directives = parse_partial(text, "test.ll")[0].directives() if prefixes else ()
    instrs = (each.instruction for each in directives if each.prefix in prefixes)
    return any(instr and (instr.defs or instr.uses) for instr in instrs)
