"""Delta debugging: each reduction is tried on all its sites, then on halves, and so on down to single ones.

Candidates are judged several at a time, on the guess that each will fail. The first in order that is
interesting wins, and those after it are dropped. So the result is the same for any number of jobs.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from hashlib import blake2b
from typing import NamedTuple

from mirparse.processes import result_of
from mirparse.reducing.candidates import Candidate, Editor
from mirparse.reducing.table import REDUCTIONS

Judge = Callable[[str], Future[object]]


class Step(NamedTuple):
    """A run of one reduction's sites. Runs are taken from the end, so that uses go before their defs."""

    reduction: int
    length: int
    end: int

    @property
    def chunk(self) -> slice:
        return slice(max(self.end - self.length, 0), self.end)


class Trial(NamedTuple):
    step: Step
    candidate: Candidate
    verdict: Future[object]


class Search:
    def __init__(self, editor: Editor, start: Candidate, judge: Judge, jobs: int) -> None:
        self.editor, self.best, self.judge, self.jobs = editor, start, judge, jobs
        self.verdicts: dict[bytes, Future[object]] = {}  # by the hash of the text

    def run(self) -> Iterator[str]:
        """Go round the table until nothing more goes. Gives the reduction's name after each verdict."""
        before = None
        while self.best is not before:
            before, last = self.best, None
            while last := (yield from self._advance(last)):
                pass

    def _advance(self, last: Step | None) -> Generator[str, None, Step | None]:
        """Take the first step after `last` that is interesting. None if the round ends first."""
        trials, running = self._trials(last), deque[Trial]()
        while True:
            while len(running) < self.jobs and not (running and running[0].verdict.done()):
                if (trial := next(trials, None)) is None:
                    break
                running.append(trial)
            if not running:
                return None
            step, candidate, verdict = running.popleft()
            if result_of(verdict):
                self.best = candidate
                for dropped in running:
                    dropped.verdict.cancel()
            yield REDUCTIONS[step.reduction].name
            if self.best is candidate:
                return step

    def _trials(self, last: Step | None) -> Iterator[Trial]:
        for step in self._steps(last):
            if candidate := self.editor.smaller(self.best, REDUCTIONS[step.reduction], step.chunk):
                key = blake2b(candidate.text.encode()).digest()
                if key not in self.verdicts or self.verdicts[key].cancelled():
                    self.verdicts[key] = self.judge(candidate.text)
                yield Trial(step, candidate, self.verdicts[key])

    def _steps(self, last: Step | None) -> Iterator[Step]:
        module = self.editor.parse(self.best.text)
        for index in range(last.reduction if last else 0, len(REDUCTIONS)):
            are_done = list(map(REDUCTIONS[index].is_done, REDUCTIONS[index].sites(module)))
            length = end = count = len(are_done)
            if last and index == last.reduction:
                length, end = min(last.length, count), min(last.chunk.start, count)
            while length:
                steps = (Step(index, length, each) for each in range(end, 0, -length))
                # A candidate costs as much as the whole text, even one that turns out to change nothing.
                yield from (step for step in steps if not all(are_done[step.chunk]))
                length, end = (length + 1) // 2 if length > 1 else 0, count
