"""What a log shows of its target. A dump names none, so all of the log is evidence."""

import re
from typing import NamedTuple

from mirparse.targets import find_target, guess_architecture
from mirparse.targets.llvm import LLVMLike, as_llvm

# In the IR, or on a command line that lit or a crash prints.
_TRIPLE = re.compile(r'triple(?: = "|" "|[= ])(\w+(?:\.\w+)*(?:-[\w.]*)*)')
_CPU = re.compile(r'cpu(?:(?<=target-cpu)(?:"="|" "| )|(?<=-mcpu)[= ])([\w.+-]+)')
_FEATURES = re.compile(r'(?:"target-features"="|-mattr[= ])([\w.,+-]+)')
_OPCODE = re.compile(r"(?m)^\w*\s+(?:[^=\n]*= )?(?:[a-z-]+ )*([A-Za-z]\w*)")
_MOST_LINES = 20_000


class Stated(NamedTuple):
    triple: str | None = None
    cpu: str | None = None  # if all functions have the same
    features: str | None = None  # likewise


def _the_only(pattern: re.Pattern[str], text: str) -> str | None:
    found = set(pattern.findall(text))
    return found.pop() if len(found) == 1 else None


class TargetClues:
    def __init__(self, given: str | None, llvm: LLVMLike) -> None:
        self._given, self._llvm = given, as_llvm(llvm)
        self.stated = Stated()  # most lately
        self._lines: set[str] = set()
        self._guess: tuple[int, str | None, str] = 0, None, ""  # from so many lines, which are also joined

    def read_other(self, text: str) -> None:
        triples = list(filter(find_target, set(_TRIPLE.findall(text)))) if "triple" in text else []
        if triples or "-mcpu" in text:
            triple = max(triples, key=text.rfind, default=None)
            self.stated = Stated(triple, _the_only(_CPU, text), _the_only(_FEATURES, text))

    def read_dump(self, text: str) -> None:
        if not (self._given or self.stated.triple) and len(self._lines) < _MOST_LINES:
            self._lines.update(text.split("\n"))

    def triple_for(self, stated: Stated, dump: str, opcodes: set[str]) -> tuple[str | None, bool]:
        """The triple, and whether the log decides it.

        A log may hold compilations for several targets, so one stands only while the opcodes fit.
        """
        named = stated.triple or self.stated.triple
        if self._given or (named and self._fits(named, opcodes)):
            return self._given or named, True
        if self._guess[0] != len(self._lines):
            text = "\n".join(self._lines)
            self._guess = len(self._lines), guess_architecture(set(_OPCODE.findall(text))), text
        _, common, text = self._guess
        usual = common if common and self._fits(common, opcodes) else guess_architecture(opcodes) or common
        if not (usual and (target := find_target(usual))) or (named and find_target(named) is target):
            return named, True
        variants = target.conventions.variants
        for code in (dump, text):
            if len(shown := [triple for triple, sign in variants if re.search(sign, code)]) == 1:
                return shown[0], target.conventions.code_shows_triple
        return usual, target.conventions.code_shows_triple and not variants

    def _fits(self, triple: str, opcodes: set[str]) -> bool:
        target = self._llvm.find_target(triple) if self._llvm else find_target(triple)
        return target is None or 4 * len(opcodes - target.opcodes) <= len(opcodes)
