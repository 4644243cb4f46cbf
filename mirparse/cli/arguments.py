"""The command line, made from the table of modes."""

import argparse
import os
from collections.abc import Sequence
from typing import Any

import mirparse
from mirparse import limits
from mirparse.cli.modes import ALWAYS_TAKEN, DEFAULT_MODE, GROUPS, MODES, OPTIONS, Flag, Mode
from mirparse.targets.llvm import LLVM, BuildError, as_llvm
from mirparse.targets.releases import SHIPPED

_EXAMPLES = {
    "look": """\
  mirparse f.mir --dump --function main        look at one function
  mirparse llc.log --passes                    see which pass did what""",
    "test": """\
  mirparse tests/ --check --llvm 22 --fix -i   mend what llc 22 would refuse""",
    "edit": """\
  mirparse tests/ --rewrite 'LOAD ?a => LOAD ?a, 0'   preview; -i writes it
  mirparse t.mir --update-checks --llc build/bin/llc -i""",
}
_STATUSES = """\
exit status: 0 for success, 1 for a fault in the input, 2 for wrong usage.
  --diff and --find follow diff and grep: 1 is an answer, and 2 is trouble."""


class Options(argparse.Namespace):
    mode: Mode
    paths: list[str]
    functions: list[str] | None
    triple: str | None
    llvm: LLVM | None
    output: str | None
    in_place: bool
    jobs: int | None
    timeout: float
    llc: Any  # the program's name, until `prepare_llc` has found it
    reads_tests: bool
    ignore: list[str]
    codes: frozenset[str] = frozenset()  # of the diagnostics that --check leaves out

    def __getattr__(self, name: str) -> Any:  # the rest are in the table
        raise AttributeError(name)

    @property
    def has_several_paths(self) -> bool:
        return len(self.paths) > 1 or os.path.isdir(self.paths[0])

    @property
    def writes_page(self) -> bool:
        return (self.output or "").lower().endswith((".html", ".htm"))


class UsageError(Exception):
    pass


def build_parser(shown: str | None = None) -> argparse.ArgumentParser:
    """A parser whose help lists every mode, or the `shown` group's modes with their options."""
    examples = "\n".join(_EXAMPLES[group] for group in GROUPS if shown in (None, group))
    parser = argparse.ArgumentParser(
        prog="mirparse",
        usage="%(prog)s PATH... [MODE] [OPTIONS]",
        description="Search, edit, check and compare LLVM Machine IR, without LLVM.\n"
        "A PATH is a .mir file, a debug log, a folder of .mir files, or - for standard input.",
        epilog=f"examples:\n{examples}\n\n{_STATUSES}",
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(
            prog, max_help_position=26, width=100
        ),
        add_help=False,
        allow_abbrev=False,
    )
    parser.add_argument("paths", nargs="*", help=argparse.SUPPRESS)
    for group, title in (*GROUPS.items(), ("general", "general")):
        section = parser.add_argument_group(title)
        for flag in (flag for mode in MODES if mode.group == group for flag in mode.flags):
            _add(section, flag, is_shown=shown in (None, group))
        for flag in OPTIONS[group]:
            _add(section, flag, is_shown=group in (shown, "general"))
    choices = {"nargs": "?", "const": "", "choices": ["", *GROUPS], "metavar": "GROUP"}
    section.add_argument("-h", "--help", **choices, help=f"this help; {', '.join(GROUPS)} add their options")  # type: ignore[arg-type]
    section.add_argument(
        "--version", action="version", version=f"mirparse {mirparse.__version__}", help="show the version"
    )
    return parser


def _add(section: Any, flag: Flag, is_shown: bool) -> None:
    last = flag.spelling.split()[-1]
    kind = {"action": "store_true"} if last.startswith("-") else {"metavar": last}
    text = flag.help
    if "{}" in text:  # the modes that do not take it
        others = (mode for mode in MODES if flag not in mode.flags and not _takes(mode, flag))
        text = text.format(", ".join(mode.flags[0].names[0] for mode in others))
    section.add_argument(*flag.names, help=text if is_shown else argparse.SUPPRESS, **kind, **flag.settings)


def parse_arguments(arguments: Sequence[str] | None) -> Options:
    parser = build_parser()
    options = parser.parse_intermixed_args(arguments, Options())
    if options.help is not None:
        build_parser(options.help or None).print_help()
        parser.exit()
    if not options.paths:
        parser.error("the following arguments are required: PATH")
    if options.output == "-":
        options.output = None
    try:
        options.mode = _mode_of(options)
        options.reads_tests = options.mode.reads_tests
        _require_sense(options)
        given = vars(options)["llvm"]
        options.llvm = _llvm_from_environment() if given is None else _llvm_named(given)
        if prepare := getattr(options.mode.load(), "prepare", None):
            prepare(options)
    except (UsageError, BuildError) as error:
        parser.error(str(error))
    return options


def _llvm_from_environment() -> LLVM | None:
    try:
        return _llvm_named(given) if (given := os.environ.get("MIRPARSE_LLVM")) else None
    except (UsageError, BuildError) as error:
        raise UsageError(f"MIRPARSE_LLVM stands for --llvm, and {error}") from None


def _llvm_named(given: str) -> LLVM | None:
    if given == str(SHIPPED):
        return as_llvm(SHIPPED)
    if not given or (given.isdecimal() and not os.path.isdir(given)):
        raise UsageError(f"--llvm takes {SHIPPED}, whose tables ship, or the build folder of another release")
    return mirparse.load_llvm(given)


def _mode_of(options: Options) -> Mode:
    flags = [
        *(flag for mode in MODES for flag in mode.flags),
        *(flag for group in OPTIONS.values() for flag in group),
    ]
    given = [
        flag for flag in flags if (value := getattr(options, flag.field)) is not None and value is not False
    ]
    named = [mode for mode in MODES if any(flag in given for flag in mode.flags)] or [DEFAULT_MODE]
    mode = next(
        (mode for mode in named if all(flag in mode.flags or _takes(mode, flag) for flag in given)), named[0]
    )
    chosen_by = next((flag for flag in given if flag in mode.flags), None)
    for flag in given:
        if flag not in mode.flags and not _takes(mode, flag):
            name = flag.names[0]
            homes = [each.flags[0].names[0] for each in MODES if _takes(each, flag)]
            if (chosen_by and len(homes) != 1) or not homes:
                raise UsageError(f"{name} cannot be combined with {(chosen_by or flag).names[0]}")
            raise UsageError(f"{name} goes with {' or '.join(homes)}")
    return mode


def _takes(mode: Mode, flag: Flag) -> bool:
    return not {*mode.takes.split(), *ALWAYS_TAKEN}.isdisjoint(flag.names)


def _require_sense(options: Options) -> None:
    if options.jobs is not None and options.jobs < 1:
        raise UsageError("-j needs at least 1")
    if options.timeout is not None and not 0 < options.timeout < 1e9:
        raise UsageError("--timeout needs a positive number of seconds")
    options.timeout = options.timeout or limits.LLC_SECONDS
    if options.in_place and options.output:
        raise UsageError("-i cannot be combined with -o")
    if options.in_place and options.functions:
        raise UsageError("--function cannot be combined with -i")
    if options.in_place and "-" in options.paths:
        raise UsageError("-i cannot rewrite standard input")
    if options.writes_page and (options.json or options.mode.file not in ("passes", "dump", "diff", "check")):
        raise UsageError(
            "-o FILE.html writes a page, for --passes, --dump, --diff or --check, and without --json"
        )
    if options.writes_page and options.has_several_paths and not options.diff:
        raise UsageError("a page shows one file, so give only one")
    if [*options.paths, options.diff].count("-") > 1:
        raise UsageError("standard input can be read only once")
    options.ignore = [word for given in options.ignore or () for word in given.split(",")]
    name, comma, run = (options.pass_name or "").rpartition(",")
    options.pass_run = int(run) if comma and run.isdecimal() else None
    options.pass_name = name if options.pass_run is not None else options.pass_name
