"""The one table of modes and of the options that go with them. Only the mode in use is imported.

A mode's file has `run(job, path)`, which gives an `Outcome`. It may also have `prepare(options)`,
which refuses wrong usage before any file is read, and `finish(job, tally)`, which gives a summary.
`failure(job, path, error)` says how a file that raised is reported, if not on standard error.
"""

from importlib import import_module
from typing import Any, NamedTuple


class Flag(NamedTuple):
    spelling: str  # its names, and then its argument in capitals if it has one
    help: str
    settings: dict[str, Any] = {}  # noqa: RUF012

    @property
    def names(self) -> list[str]:
        return [word for word in self.spelling.split() if word.startswith("-")]

    @property
    def field(self) -> str:
        field: str = self.settings.get("dest", self.names[-1].lstrip("-").replace("-", "_"))
        return field


class Mode(NamedTuple):
    file: str
    group: str
    flags: tuple[Flag, ...]  # any of these chooses it, and they combine
    takes: str  # the other flags that go with it
    faults_are_trouble: bool = False  # as in diff and grep, status 1 is an answer and a fault gives 2
    reads_tests: bool = False  # also `.ll` tests, and those that are invalid on purpose

    def load(self) -> Any:
        return import_module(f"{__name__}.{self.file}")


def _repeated(dest: str) -> dict[str, Any]:
    return {"action": "append", "dest": dest}


_VIEWING = "--function --pass -o"
_COMPARING = "--context --ignore"
_EDITING = "--llc --no-run --timeout --update-checks --json -o -i"

# Where the flags of several are given, the first mode that takes the others wins.
MODES = (
    Mode("follow", "look", (Flag("--follow VALUE", "what the passes did to one value"),),
         "--passes --function --json -o"),
    Mode("passes", "look", (Flag("--passes", "a log's timeline: which pass changed what"),),
         f"{_VIEWING} --find --rank --diffs --check --json {_COMPARING}"),
    Mode("find", "look", (Flag("--find PATTERN", "list the instructions that match, as grep does"),),
         f"{_VIEWING} --directives --count --json", faults_are_trouble=True, reads_tests=True),
    Mode("dump", "look", (Flag("--dump", "a tree, with each operand's role and meaning"),), _VIEWING),
    Mode("cfg", "look", (Flag("--cfg", "the control flow as DOT; -o FILE.svg, .png or .pdf draws it"),),
         f"{_VIEWING} --compact"),
    Mode("check", "test", (Flag("--check", "report every problem; in a log, the pass that miscompiled"),),
         f"--fix --as-folder --ignore --function --pass --diff {_EDITING}"),
    Mode("diff", "look", (Flag("--diff NEW", "what changed from PATH, or a git revision, to NEW"),),
         f"{_VIEWING} --passes --json {_COMPARING}", faults_are_trouble=True, reads_tests=True),
    Mode("roundtrip", "test", (Flag("--roundtrip", "test that each file prints back"),), "--json -o"),
    Mode("print", "edit", (
        Flag("--canonical", "print in llc's layout; with --pass, make a .mir file from a log"),
        Flag("--simplify", "drop what llc would work out anyway"),
        Flag("--drop-ir", "simplify, and cut the IR down to a stub or to nothing"),
    ), f"{_VIEWING} {_EDITING}"),
    Mode("edit", "edit", (
        Flag("--rewrite RULE", "'OLD => NEW' on bodies and CHECK lines; can be repeated", _repeated("rules")),
        Flag("--rename OLD=NEW", "an opcode, class, type, pass...; repeatable", _repeated("renamings")),
        Flag("--apply SCRIPT", "call SCRIPT's edit(module) and edit_instruction(instr)"),
        Flag("--renumber", "number virtual registers and blocks from 0"),
        Flag("--update-checks", "write the CHECK lines for what llc prints, also after another edit"),
    ), _EDITING, reads_tests=True),
    Mode("reduce", "edit", (Flag("--reduce COMMAND", "cut a file down while COMMAND FILE exits with 0"),),
         "--expect --timeout -o"),
    Mode("json", "look", (Flag("--json", "the whole model; or the results of any mode but {}"),), _VIEWING),
)  # fmt: skip
DEFAULT_MODE = next(mode for mode in MODES if mode.file == "print")

GROUPS = {"look": "modes that look", "test": "modes that test", "edit": "modes that edit"}

# By the group of modes that they are listed with. The general ones go with every mode that takes them.
OPTIONS = {
    "look": (
        Flag("--function NAME", "only this function; can be repeated", _repeated("functions")),
        Flag(
            "--pass NAME[,N]",
            "in a log, the snapshots after this pass, or its nth run",
            {"dest": "pass_name"},
        ),
        Flag("--directives", "--find: search CHECK lines too"),
        Flag("-c --count", "--find: only count the matches in each file"),
        Flag("--diffs", "--passes: show each pass's diff"),
        Flag("--rank BY", "--passes: only rank the functions, by size, growth or spills"),
        Flag("-U --context N", "--diff, --diffs: show N lines around each change", {"type": int}),
        Flag("--compact", "--cfg: only each block's name and size"),
    ),
    "test": (
        Flag("--fix", "--check --llvm: mend what is certain, as a patch or with -i"),
        Flag("--as-folder", "--check: pass over tests that are meant to fail, as in a folder"),
    ),
    "edit": (
        Flag("--no-run", "do not run the tests, though --llvm's build has an llc"),
        Flag(
            "--timeout SECONDS",
            "for each run of llc or of --reduce's command (default: 120)",
            {"type": float},
        ),
        Flag("--expect TEXT", "--reduce: keep this text in COMMAND's output, whatever its status"),
    ),
    "general": (
        Flag("--triple TRIPLE", "the target (default: from the RUN lines, else the IR module)"),
        Flag("--llvm 22|BUILD", "the files' LLVM: 22, or your build (default: $MIRPARSE_LLVM)"),
        Flag("--llc PROGRAM", "run each test with it: before and after an edit, or for --check"),
        Flag("--ignore WHAT", "--check: codes; --diff(s): debug,liveness,flags,ir...", _repeated("ignore")),
        Flag("-o --output FILE", "write to FILE, atomically; FILE.html is a page to explore"),
        Flag("-i --in-place", "rewrite each file that changes, atomically"),
        Flag("-j --jobs N", "how many cores to use (default: all)", {"type": int}),
    ),
}
ALWAYS_TAKEN = ("--triple", "--llvm", "-j")
