"""A test's RUN lines, as lit would run them."""

import re
import shlex
from typing import Literal, NamedTuple

_KEYWORD = re.compile(r"(RUN:|REDEFINE:|DEFINE:|END\.(?=\s*$))([^\r\n]*)", re.MULTILINE)
_DEFINITION = r"(%\{[\w:-]+\})\s*=\s*(.*)"
_BRANCH = r"%\{((?:(?!%if |%\}).)*)%\}"
_CONDITIONAL = rf"%if [^%]*{_BRANCH}(?:\s*%else\s*{_BRANCH})?"  # an innermost one
_MOST_BRANCHES = 16  # of one line
_LONGEST = 1 << 16  # characters, as substitutions can multiply


class Command(NamedTuple):
    """One program of a pipeline."""

    program: str
    arguments: tuple[str, ...]
    must_fail: bool = False  # it follows `not`

    def option(self, *names: str) -> list[str]:
        """Each value that is given as `-name=value` or `--name value`."""
        values, arguments = [], iter(self.arguments)
        for argument in arguments:
            name, equals, value = argument.lstrip("-").partition("=")
            if argument.startswith("-") and name in names:
                values.append(value if equals else next(arguments, ""))
        return values

    def has(self, pattern: str) -> bool:
        """Whether it is given an option whose name matches the regex."""
        return any(re.fullmatch(rf"--?(?:{pattern})(?:=.*)?", argument) for argument in self.arguments)

    @property
    def name(self) -> str:
        """The program without its folder, its version or lit's `%`."""
        return re.sub(r"-[\d.]+$|\.exe$", "", self.program.rpartition("/")[2].lstrip("%"))

    @property
    def is_filecheck(self) -> bool:
        return "filecheck" in self.program.lower()

    @property
    def prints_mir(self) -> bool:
        return self.has("run-pass|stop-after|stop-before") or ("llc" in self.name and self.has("passes"))

    @property
    def prefixes(self) -> list[str]:
        """Those that it is given, if it is FileCheck."""
        given = self.option("check-prefix", "check-prefixes") or ["CHECK"] if self.is_filecheck else []
        return [prefix for each in given for prefix in each.split(",") if prefix]

    def files(self) -> list[str]:
        """The test and the scratch files that it names, such as `%s` and `%t.out`."""
        return [found[0] for argument in self.arguments if (found := re.search(r"%[st]\b.*", argument))]


class RunLine(NamedTuple):
    """A RUN line with its continuations and `DEFINE`s filled in. Each branch of an `%if` gives one."""

    text: str
    commands: tuple[Command, ...]
    is_pipeline: bool  # its commands are joined by nothing but `|`

    @property
    def prefixes(self) -> list[str]:
        """Those that it gives to FileCheck."""
        return [prefix for command in self.commands for prefix in command.prefixes]


class CheckRun(NamedTuple):
    """One call of FileCheck, and the commands whose output it reads, by a pipe or by a scratch file."""

    filecheck: Command
    sources: tuple[Command, ...]

    @property
    def output(self) -> Literal["mir", "log", "other"]:
        """What it reads. A log, such as a dump or an error, may quote MIR; assembly and IR do not."""
        for source in reversed(self.sources):
            if source.prints_mir:
                return "mir"
            if "llc" in source.name:
                return (
                    "log"
                    if source.must_fail or source.has("print-.*|debug|debug-only|pass-remarks.*")
                    else "other"
                )
            if re.fullmatch("opt|llvm-(?!reduce).*", source.name):
                return "other"
        return "log"


def check_runs(run_lines: list[RunLine]) -> list[CheckRun]:
    found = []
    writers: dict[str, tuple[Command, ...]] = {}  # by scratch file
    for line in run_lines:
        sources: tuple[Command, ...] = ()
        for command in line.commands:
            scratch = [name for name in command.files() if name.startswith("%t")]
            sources = sources or next((writers[name] for name in scratch if name in writers), ())
            if command.is_filecheck:
                found.append(CheckRun(command, sources))
                sources = ()
            else:
                sources += (command,)
                written = [
                    *command.option("o")[-1:],
                    *(scratch[-1:] if ">" in "".join(command.arguments) else ()),
                ]
                writers |= dict.fromkeys(written, sources)
    return found


def has_keyword(text: str) -> bool:
    """Whether lit reads anything in the text."""
    return "RUN:" in text or "DEFINE:" in text or "END." in text


def read_run_lines(text: str) -> list[RunLine]:
    found: list[RunLine] = []
    definitions: dict[str, str] = {}
    pending = ""
    for keyword, rest in _keywords(text):
        if keyword == "END.":
            break
        line, pending = pending + rest.strip(), ""
        if line.endswith("\\"):
            pending = (
                line[:-1] + " " * line[:-1].endswith(" ") if keyword == "RUN:" else line[:-1].rstrip() + " "
            )
        elif keyword == "RUN:":
            for name, value in reversed(definitions.items()):  # so that a later one can use an earlier
                line = line.replace(name, value)[:_LONGEST]
            found += map(_run_line, _branches(line))
        elif definition := re.match(_DEFINITION, line):
            definitions[definition[1]] = definition[2]
    return found


def _keywords(text: str) -> list[tuple[str, str]]:
    # Looking for the last one first is much quicker than a pattern over a whole file.
    last = max(text.rfind("RUN:"), text.rfind("DEFINE:"))
    return [] if last < 0 else _KEYWORD.findall(text, 0, text.find("\n", last) % (len(text) + 1))


def _branches(text: str) -> list[str]:
    pending, done = [text], list[str]()
    while pending and len(done) < _MOST_BRANCHES:
        if found := re.search(_CONDITIONAL, line := pending.pop()):
            pending += [line[: found.start()] + each + line[found.end() :] for each in found.groups("")[::-1]]
        elif line.strip():
            done.append(line.strip())
    return list(dict.fromkeys(done))


def _run_line(text: str) -> RunLine:
    lexer = shlex.shlex(text, posix=True, punctuation_chars="|&;")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:  # a quote is left open, so lit would refuse it
        words = text.split()
    groups: list[list[str]] = [[]]
    is_pipeline = True
    for word in words:
        if word in ("|", "||", "&&", ";"):
            groups.append([])
            is_pipeline &= word == "|"
        elif groups[-1] and (word == "&" or groups[-1][-1].endswith(">&")):  # as in `2>&1`
            groups[-1][-1] += word
        else:
            groups[-1].append(word)
    return RunLine(text, tuple(_command(group) for group in groups if group), is_pipeline)


def _command(words: list[str]) -> Command:
    start = 0
    while start < len(words) - 1 and re.fullmatch(r"not|--crash|env|\w+=.*", words[start]):
        start += 1
    return Command(words[start], tuple(words[start + 1 :]), words[:start].count("not") % 2 == 1)


def commands_reading(run_lines: list[RunLine], part: str | None) -> list[Command]:
    """Those that are given the test itself, or the `part` of it that split-file cuts out, even by a pipe."""

    def is_input(word: str) -> bool:
        word = word.lstrip("<")
        return word == "%s" if part is None else word == part or word.endswith(f"/{part}")

    found = []
    for line in run_lines:
        is_fed = False
        for command in line.commands:
            if not command.is_filecheck:
                is_fed = any(map(is_input, command.arguments)) or (is_fed and line.is_pipeline)
                found += [command] * is_fed
    return found


def triple_of(commands: list[Command]) -> str | None:
    """What the first command that names a target gives it."""
    for command in commands:
        given = command.option("march") or command.option("mtriple", "triple")
        if given and given[-1][:1].isalnum():  # as opposed to one of lit's substitutions
            return given[-1]
    return None
