"""A test's RUN lines, as lit would run them."""

import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple

from mirparse.diagnostics import LINE_BREAK

_KEYWORD = re.compile(r"(RUN:|REDEFINE:|DEFINE:|END\.(?=\s*$))([^\r\n]*)", re.MULTILINE)
_DEFINITION = r"(%\{[\w:-]+\})\s*=\s*(.*)"
_BRANCH = r"%\{((?:(?!%if |%\}).)*)%\}"
_CONDITIONAL = rf"%if [^%]*{_BRANCH}(?:\s*%else\s*{_BRANCH})?"  # an innermost one
_MOST_STEPS = 256  # in taking the branches of one line
_MOST_BRANCHES = 16
_WORD = r"""(?:[^\s|&;<>'"\\]|\\.?|'[^']*'?|"(?:[^"\\]|\\.)*"?)+"""
_TOKEN = re.compile(rf"(?P<joint>\|\||&&|\|&?|;|&(?!>))|(?P<redirection>[\d&]?>>?&?|<+)|{_WORD}")
_DIRECTIVE_END = r"(?:-(NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?(\{ *LITERAL *\})?:"
COMMENT_PREFIXES = ("COM", "RUN")  # FileCheck skips the rest of such a line
_LONGEST = 1 << 16  # characters, as substitutions can multiply


class Command(NamedTuple):
    """One program of a pipeline."""

    program: str
    arguments: tuple[str, ...]
    wrappers: tuple[str, ...] = ()  # the words before the program, such as `not`, `--crash` and `env`
    redirections: tuple[tuple[str, str], ...] = ()  # such as ('<', '%s') and ('2>&', '1')
    joint: str = ""  # what joins it to the command before, such as `|` or `&&`

    @property
    def must_fail(self) -> bool:
        return self.wrappers.count("not") % 2 == 1

    @property
    def words(self) -> tuple[str, ...]:
        """The arguments, and the files of the redirections."""
        return *self.arguments, *(file for _, file in self.redirections)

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

    def is_on(self, name: str) -> bool:
        """Whether it is given a switch, and the last mention does not turn that off."""
        given = [each for each in self.arguments if each.lstrip("-").partition("=")[0] == name]
        return bool(given) and not given[-1].lower().endswith(("=false", "=0"))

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
        """The prefixes that the command is given, if it is FileCheck."""
        given = self.option("check-prefix", "check-prefixes") or ["CHECK"] if self.is_filecheck else []
        return [prefix for each in given for prefix in each.split(",") if prefix]

    def files(self) -> list[str]:
        """The test and the scratch files that it names, such as `%s` and `%t.out`."""
        return [found[0] for word in self.words if (found := re.search(r"%s\b.*|%t.*", word))]


class RunLine(NamedTuple):
    """A RUN line with its continuations and `DEFINE`s filled in. Each branch of an `%if` gives one."""

    text: str
    commands: tuple[Command, ...]
    is_conditional: bool = False  # it has an `%if`
    line: int = 0  # on which it starts, from 1

    @property
    def prefixes(self) -> list[str]:
        """The prefixes that the line gives to FileCheck."""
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
                redirected = (file for operator, file in command.redirections if ">" in operator)
                written = [*command.option("o")[-1:], *redirected]
                writers |= dict.fromkeys(written, sources)
    return found


class CheckPrefixes:
    """The prefixes that a test's RUN lines give to FileCheck."""

    def __init__(self, run_lines: list[RunLine]) -> None:
        self.groups: dict[str, set[frozenset[str]]] = {}  # for each prefix, those of each run that has it
        for command in (command for line in run_lines for command in line.commands):
            group = frozenset(command.prefixes)
            for prefix in command.prefixes:
                self.groups.setdefault(prefix, set()).add(group)
        self.head = directive_head(self.groups)


def directive_head(
    prefixes: Iterable[str], comment_prefixes: Iterable[str] = COMMENT_PREFIXES
) -> re.Pattern[str]:
    """Finds `CHECK-NEXT:` and the like. Its groups are the prefix, the kind and the `{LITERAL}`.

    It also finds `COM:`, for which they are all None.
    """
    own, comments = ("|".join(map(re.escape, each)) or "(?!)" for each in (prefixes, comment_prefixes))
    return re.compile(rf"(?<![\w-])(?:({own}){_DIRECTIVE_END}|(?:{comments}):)", re.ASCII)


def has_keyword(text: str) -> bool:
    """Whether lit reads anything in the text."""
    return "RUN:" in text or "DEFINE:" in text or "END." in text


def is_for_lit(comment: str) -> bool:
    """Whether it says how to run the test, whether to, or what is to come of that."""
    return has_keyword(comment) or any(f"{word}:" in comment for word in ("XFAIL", "REQUIRES", "UNSUPPORTED"))


def read_run_lines(text: str) -> list[RunLine]:
    found: list[RunLine] = []
    definitions: dict[str, str] = {}
    pending, number, counted = "", 1, 0
    for match in _keywords(text):
        keyword, rest = match.groups()
        if keyword == "END.":
            break
        if not pending:
            number, counted = number + len(LINE_BREAK.findall(text, counted, match.start())), match.start()
        line, pending = (pending + (rest if keyword == "RUN:" else rest.lstrip())).strip(), ""
        if line.endswith("\\"):
            pending = line[:-1] if keyword == "RUN:" else line[:-1].rstrip() + " "
        elif keyword == "RUN:":
            for name, value in reversed(definitions.items()):  # so that a later one can use an earlier
                line = line.replace(name, value)[:_LONGEST]
            found += (RunLine(each, _commands(each), each != line, number) for each in _branches(line))
        elif definition := re.match(_DEFINITION, line):
            definitions[definition[1]] = definition[2]
    return found


def _keywords(text: str) -> Iterable[re.Match[str]]:
    # Looking for the last one first is much quicker than a pattern over a whole file.
    last = max(text.rfind("RUN:"), text.rfind("DEFINE:"))
    return [] if last < 0 else _KEYWORD.finditer(text, 0, text.find("\n", last) % (len(text) + 1))


def _branches(text: str) -> list[str]:
    pending, done = [text], list[str]()
    for _ in range(_MOST_STEPS):
        if not pending or len(done) == _MOST_BRANCHES:
            break
        if found := re.search(_CONDITIONAL, line := pending.pop()):
            pending += [line[: found.start()] + each + line[found.end() :] for each in found.groups("")[::-1]]
        elif line.strip():
            done.append(line.strip())
    return list(dict.fromkeys(done or pending[-1:]))


def _commands(text: str) -> tuple[Command, ...]:
    commands, words, redirections = [], list[str](), list[tuple[str, str]]()
    joint = operator = ""
    for token in _TOKEN.finditer(text + "\n;"):
        if token["redirection"]:
            operator = token[0]
        elif token["joint"]:
            commands += [_command(words, redirections, joint)] if words else []
            words, redirections, joint = [], [], token[0]
        elif operator:
            redirections.append((operator, _unquoted(token[0])))
            operator = ""
        else:
            words.append(_unquoted(token[0]))
    if words:  # a quote is left open
        commands.append(_command(words, redirections, joint))
    return tuple(commands)


def _unquoted(word: str) -> str:
    with suppress(ValueError):
        return "".join(shlex.split(word)) if any(each in word for each in "'\"\\") else word
    return word


def _command(words: list[str], redirections: list[tuple[str, str]], joint: str) -> Command:
    start = 0
    while start < len(words) - 1 and re.fullmatch(r"not|--crash|env|\w+=.*", words[start]):
        start += 1
    return Command(words[start], tuple(words[start + 1 :]), tuple(words[:start]), tuple(redirections), joint)


def commands_reading(run_lines: list[RunLine], part: str | None) -> list[Command]:
    """The commands that get the test itself, or the `part` that split-file cuts out, even by a pipe."""

    def is_input(word: str) -> bool:
        return word == "%s" if part is None else word == part or word.endswith(f"/{part}")

    found = []
    for line in run_lines:
        is_fed = False
        for command in line.commands:
            if not command.is_filecheck:
                is_fed = any(map(is_input, command.words)) or (is_fed and command.joint == "|")
                found += [command] * is_fed
    return found


def is_meant_to_fail(text: str) -> bool:
    """Whether every llc that reads the test follows `not`."""
    commands = commands_reading(read_run_lines(text), None) if " not " in text else []
    return any(each.must_fail for each in commands) and all(
        each.must_fail for each in commands if "llc" in each.program
    )


def triple_of(commands: list[Command]) -> str | None:
    """What the first command that names a target gives it."""
    for command in commands:
        given = command.option("march") or command.option("mtriple", "triple")
        if given and given[-1][:1].isalnum():  # as opposed to one of lit's substitutions
            return given[-1]
    return None
