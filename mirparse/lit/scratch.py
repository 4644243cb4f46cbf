"""A scratch folder in which a test runs, so that no option of llc can reach a file of the user's.

It mirrors the test's own path. A file that a RUN line names through `%S` is copied there.
"""

import os
import re
import shutil
from pathlib import Path

_SUBSTITUTION = re.compile(r"%%|%t|%s\b|%[Sp]\b([^\s,=;:<>]*)|%[A-Za-z{(/:][\w-]*")
_LEAVES = re.compile(r"(?:^|[\s,=;:<]|^-\w)(?:[/\\~]|[A-Za-z]:[/\\])|(?<![\w.])\.\.(?![\w.])")


class NotRun(Exception):
    """Why a RUN line cannot be run here."""


class Scratch:
    def __init__(self, root: str, path: str, text: str) -> None:
        self.root, self._folder = root, os.path.dirname(path)
        self.test = self._mirrored(path)
        self.test.write_bytes(text.encode())
        self.cwd = self.test.parent
        self._temporary = self._mirrored(os.path.join(self._folder, "Output", f"{self.test.name}.tmp"))

    def _mirrored(self, path: str) -> Path:
        mirror = Path(self.root, *Path(os.path.normpath(path)).parts[1:])
        mirror.parent.mkdir(parents=True, exist_ok=True)
        return mirror

    def substituted(self, word: str) -> str:
        """With lit's `%s`, `%t` and `%S` filled in."""
        return _SUBSTITUTION.sub(self._substitute, word)

    def _substitute(self, match: re.Match[str]) -> str:
        if plain := {"%%": "%", "%s": self.test, "%t": self._temporary}.get(match[0]):
            return str(plain)
        if match[1] is None:
            raise NotRun(f"only lit's configuration knows '{match[0]}'")
        real = os.path.normpath(self._folder + match[1])
        if os.path.isdir(real):
            raise NotRun(f"'{match[0]}' names a folder outside the test")
        if not (mirror := self._mirrored(real)).exists() and os.path.isfile(real):
            shutil.copyfile(real, mirror)
        return str(mirror)

    def confined(self, word: str) -> str:
        """Like `substituted`, for a word that may name a file to write."""
        if _LEAVES.search(_SUBSTITUTION.sub("x", word.replace("/dev/null", "x", word.endswith("/dev/null")))):
            raise NotRun(f"'{word}' names a file outside the test")
        return self.substituted(word)

    def path(self, word: str) -> Path:
        return self.cwd / self.confined(word)

    def as_the_user_sees(self, text: str) -> str:
        """With real paths in place of their mirrors."""
        return text.replace(self.root, "")
