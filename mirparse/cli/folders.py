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
    found = [each for each in paths if each.endswith(".mir") or (with_ir_tests and _is_ir_test_of_mir(each))]
    return sorted(found + [error.filename for error in unreadable])  # each is reported when it is read


def _is_ir_test_of_mir(path: str) -> bool:
    """Whether it is a `.ll` file whose RUN lines make llc print MIR, or whose directives hold some."""
    if not (path.endswith(".ll") and os.path.isfile(path)):
        return False
    try:
        with open(path, encoding="utf-8", errors="replace") as stream:
            text = stream.read()
    except OSError:
        return True  # it may be, and is reported when it is read
    lines = read_run_lines(text)
    if any(command.prints_mir for line in lines for command in line.commands):
        return True
    prefixes = {
        prefix for run in check_runs(lines) if run.output == "log" for prefix in run.filecheck.prefixes
    }
    directives = parse_partial(text, path)[0].directives() if prefixes else ()
    instrs = (each.instruction for each in directives if each.prefix in prefixes)
    return any(instr and (instr.defs or instr.uses) for instr in instrs)
