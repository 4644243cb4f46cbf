"""The command line."""

import argparse
import os
from collections.abc import Sequence

from mirparse import __version__

PICTURE_FORMATS = (".svg", ".png", ".pdf")

_EXAMPLES = """\
examples:
  mirparse f.mir --dump --function main     look at one function
  mirparse f.mir --cfg -o f.svg             draw the control flow
  mirparse tests/ --check --llvm 22         would llc 22 parse these?
  mirparse before.mir --diff after.mir      see what a pass changed
  mirparse f.mir --simplify -o test.mir     cut llc's output down to a test
  mirparse tests/ --apply edit.py           preview a migration; -i writes it

exit status:
  0 for success, 1 for a fault in the input, 2 for wrong usage.
  --diff follows diff: 0 for the same, 1 for different, 2 for trouble.
"""


class Options(argparse.Namespace):
    paths: list[str]
    mode: str  # 'print', or the option that chose it
    canonical: bool
    simplify: bool
    drop_ir: bool
    json: bool
    diff: str | None
    apply: str | None
    functions: list[str]
    llvm: int | None
    triple: str | None
    output: str | None
    in_place: bool
    jobs: int | None


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mirparse",
        usage="%(prog)s PATH... [MODE] [OPTIONS]",
        description="Read, check, compare and edit LLVM Machine IR, without LLVM.\n"
        "With no mode, print each file back as it is.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        add_help=False,
        allow_abbrev=False,
    )
    add = parser.add_argument_group("input").add_argument
    add(
        "paths",
        nargs="+",
        metavar="PATH",
        help="a file, a folder (every .mir below it), or - for standard input",
    )
    add(
        "--function",
        action="append",
        default=[],
        dest="functions",
        metavar="NAME",
        help="only this function; can be repeated",
    )
    add(
        "--triple",
        help="the target, as a triple or -march name (default: from the RUN line, else the IR module)",
    )

    add = parser.add_argument_group("modes that show").add_argument
    add("--dump", action="store_true", help="a tree, with each operand's kind and meaning")
    add("--json", action="store_true", help="the whole model, one line for each file")
    add(
        "--cfg", action="store_true", help="the control-flow graph as DOT; -o FILE.svg, .png or .pdf draws it"
    )
    add("--diff", metavar="NEW", help="what changed from PATH to NEW, ignoring layout and numbering")

    add = parser.add_argument_group("modes that test").add_argument
    add("--check", action="store_true", help="report every problem; add --json for editors and CI")
    add(
        "--llvm",
        type=int,
        choices=[22],
        metavar="22",
        help="with --check: also what llc 22 would refuse to parse",
    )
    add(
        "--roundtrip", action="store_true", help="test that each file prints back, as written and canonically"
    )

    add = parser.add_argument_group("modes that rewrite").add_argument
    add("--canonical", action="store_true", help="print in llc's layout, keeping comments and numbering")
    add("--simplify", action="store_true", help="drop what llc would work out anyway")
    add("--drop-ir", action="store_true", help="simplify, and remove the IR module too")
    add("--apply", metavar="SCRIPT", help="call SCRIPT's edit(module) on each file and print a patch")

    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", metavar="FILE", help="write to FILE, atomically")
    add("-i", "--in-place", action="store_true", help="rewrite each file that changes, atomically")

    add = parser.add_argument_group("general").add_argument
    add("-j", "--jobs", type=int, metavar="N", help="files to work on at once (default: one for each core)")
    add("-h", "--help", action="help", help="show this help")
    add("--version", action="version", version=f"mirparse {__version__}", help="show the version")
    return parser


def parse_arguments(arguments: Sequence[str] | None) -> Options:
    parser = build_parser()
    options = parser.parse_intermixed_args(arguments, Options())
    modes = [
        name for name in ("check", "dump", "cfg", "diff", "roundtrip", "apply") if getattr(options, name)
    ]
    modes += ["json"] * (options.json and modes != ["check"])
    modes += [name for name in ("canonical", "simplify", "drop_ir") if getattr(options, name)][:1]
    if len(modes) > 1:
        parser.error(f"--{modes[0]} and --{modes[1].replace('_', '-')} cannot be combined")
    options.mode = modes[0] if modes and modes[0] not in ("canonical", "simplify", "drop_ir") else "print"
    if options.output == "-":
        options.output = None
    if problem := _problem_with(options):
        parser.error(problem)
    return options


def _problem_with(options: Options) -> str | None:
    mode, paths = options.mode, options.paths
    several = len(paths) > 1 or os.path.isdir(paths[0])
    if options.jobs is not None and options.jobs < 1:
        return "-j needs at least 1"
    if options.llvm and mode != "check":
        return "--llvm goes with --check"
    if options.functions and (options.in_place or mode in ("check", "roundtrip", "apply")):
        return f"--function cannot be combined with {'-i' if options.in_place else '--' + mode}"
    if options.in_place and (options.output or mode not in ("print", "apply")):
        return f"-i cannot be combined with {'-o' if options.output else '--' + mode}"
    if options.in_place and "-" in paths:
        return "-i cannot rewrite standard input"
    if [*paths, options.diff].count("-") > 1:
        return "standard input can be read only once"
    if several and mode == "diff":
        return "--diff compares one file with one other"
    if several and options.output and (mode == "print" or draws_picture(options)):
        return "this output holds one file, so give only one" + "; -i rewrites several" * (mode == "print")
    return None


def draws_picture(options: Options) -> bool:
    return options.mode == "cfg" and (options.output or "").lower().endswith(PICTURE_FORMATS)
