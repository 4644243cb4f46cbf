"""The library's way in."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from mirparse.core import Module
from mirparse.reducing.candidates import Editor
from mirparse.reducing.search import Judge, Search
from mirparse.reducing.tidying import tidied


class NotInteresting(ValueError):
    """The input does not show what is to be kept, or the result no longer does."""


class Progress(NamedTuple):
    text: str  # the best so far
    instructions: int  # in that
    reduction: str  # what is being taken away


def reduce(
    module: Module,
    is_interesting: Callable[[str], object],
    *,
    jobs: int = 1,
    on_progress: Callable[[Progress], object] = lambda _: None,
) -> Module:
    """A module from which nothing more can go, and whose text `is_interesting`. The given one is not changed.

    With several `jobs`, the predicate is called from that many threads, and the result is the same.
    `on_progress` is called at the start and after each verdict.
    """
    if not isinstance(module, Module):
        raise TypeError(f"expected a Module, not {type(module).__name__}; parse the text first")
    if module.parts != [module]:
        raise ValueError("this file holds several; cut it up with split-file, and reduce one part")
    editor, text = Editor(module), str(module)
    start = editor.candidate(text)
    if not is_interesting(text):
        raise NotInteresting("the input is not interesting")
    with _judge(is_interesting, jobs) as judge:
        search = Search(editor, start, judge, jobs)
        for name in chain(["nothing yet"], search.run()):
            on_progress(Progress(search.best.text, search.best.size.instructions, name))
    for final in dict.fromkeys([tidied(editor.parse(search.best.text)), search.best.text]):
        if is_interesting(final):
            return editor.parse(final)
    raise NotInteresting("the result was interesting once and is not now, so the test is not reliable")


@contextmanager
def _judge(is_interesting: Callable[[str], object], jobs: int) -> Iterator[Judge]:
    def at_once(text: str) -> Future[object]:
        verdict = Future[object]()
        verdict.set_result(is_interesting(text))
        return verdict

    pool = ThreadPoolExecutor(jobs)
    try:
        yield at_once if jobs == 1 else lambda text: pool.submit(is_interesting, text)
    except BaseException:  # such as Ctrl-C, which is not to wait for a slow run
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()
