"""On how many directives mirparse's matcher and FileCheck agree: the same verdict, at the same place.

    python tools/compare_filecheck.py FOLDER [FILES]

Takes each RUN line of the form `llc ... | FileCheck %s ...` in a sample of the folder's tests.
"""

import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import mirparse
from mirparse.directives.filecheck import Options, check
from mirparse.directives.pieces import squeezed

_REPORT = re.compile(
    r"^.*?:(\d+):\d+: (remark|error): .*\n.*\n.*\n(?:<stdin>:(\d+):(\d+): note: )?", re.MULTILINE
)

Place = tuple[int, int] | None  # of a directive's last match; None for a failure


def by_filecheck(arguments: list[str], output: str) -> dict[int, Place]:
    """By each directive's line. FileCheck says nothing of a NOT that holds, nor of those after a failure."""
    command = ["FileCheck-22", "-v", "--dump-input=never", "--allow-unused-prefixes", *arguments]
    said = subprocess.run(command, input=output, capture_output=True, text=True, check=False).stderr
    reports = (each for each in _REPORT.finditer(said) if not each[0].startswith("command line"))
    return {int(each[1]): (int(each[3]), int(each[4])) if each[2] == "remark" else None for each in reports}


def by_mirparse(directives: list[mirparse.Directive], options: Options, output: str) -> dict[int, Place]:
    outcome, text = (
        check(directives, output, options),
        output if options.strict_whitespace else squeezed(output),
    )
    starts = {each.line or 0: found[-1].start for each, found in outcome.matches.items() if found}
    places = {
        line: (text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)) for line, at in starts.items()
    }
    return {**places, **{each.line or 0: None for each in outcome.failures}}


def compare(path: Path, tally: Counter[str]) -> None:
    module = mirparse.parse_partial(path.read_text(errors="replace"), str(path))[0]
    for line in module.run_lines:
        if [each.name for each in line.commands] != ["llc", "FileCheck"] or re.search(
            "%[^s]|[<>]", line.text
        ):
            continue
        llc, filecheck = ([each.replace("%s", str(path)) for each in one.arguments] for one in line.commands)
        done = subprocess.run(["llc-22", *llc], capture_output=True, text=True, errors="replace", check=False)
        if done.returncode or not done.stdout:
            continue
        directives = [each for each in module.directives() if each.prefix in line.prefixes]
        ours = by_mirparse(directives, Options.of(line.commands[1]), done.stdout)
        for number, place in by_filecheck(filecheck, done.stdout).items():
            agrees = ours.get(number, ()) == place
            tally.update({"directives": 1, "agree": agrees, "failures": place is None})
            if not agrees:
                print(f"{path}:{number}: FileCheck {place}, mirparse {ours.get(number, 'nothing')}")
        tally["runs"] += 1


def main() -> None:
    paths, tally = sorted(Path(sys.argv[1]).rglob("*.mir")), Counter[str]()
    random.Random(1).shuffle(paths)
    for path in paths[: int(sys.argv[2]) if sys.argv[2:] else None]:
        compare(path, tally)
    print(dict(tally))


if __name__ == "__main__":
    main()
