"""Ctrl-C, SIGTERM and SIGHUP all unwind, so that other programs are ended and drafts removed."""

import signal
import sys
from typing import NoReturn

_ENDING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Signalled(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.status = 128 + number  # as a shell reports it


def _unwind(number: int, _: object) -> NoReturn:
    for each in _ENDING:  # a second signal is not to cut the cleaning short
        signal.signal(each, signal.SIG_IGN)
    raise Signalled(number)


def unwind_on_signals() -> None:
    for each in _ENDING:
        if signal.getsignal(each) != signal.SIG_IGN:  # as under nohup
            signal.signal(each, _unwind)


def hold_signals(held: bool) -> None:
    """A new worker has the main process's handlers until it sets its own, and they would raise there."""
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK if held else signal.SIG_UNBLOCK, _ENDING)


def leave_signals_to_parent() -> None:
    """In a worker, which the main process ends with SIGTERM."""
    for each in _ENDING:
        signal.signal(each, _unwind if each == signal.SIGTERM else signal.SIG_IGN)
    hold_signals(False)
