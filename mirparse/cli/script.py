"""Runs the user's script for --apply."""

import os
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache

from mirparse.diagnostics import MirError
from mirparse.model.module import Module


class ScriptError(Exception):
    pass


@contextmanager
def _running(script: str) -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr):  # standard output is for the patch
            yield
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == script
        ]
        where = f"{script}:{lines[-1]}" if lines else script
        what = (
            f"{error.message}, in '{error.diagnostic.location.line_text}'"
            if isinstance(error, MirError)
            else error
        )
        raise ScriptError(f"{where}: {type(error).__name__}: {what}") from None


@cache
def load_script(script: str) -> Callable[[Module], object]:
    sys.path.insert(
        0, os.path.dirname(os.path.abspath(script))
    )  # as Python does, so that it can import its neighbours
    with _running(script):
        edit: Callable[[Module], object] | None = runpy.run_path(script).get("edit")
    if not callable(edit):
        raise ScriptError(f"{script} defines no function edit(module)")
    return edit


def run_script(script: str, module: Module) -> None:
    edit = load_script(script)
    with _running(script):
        edit(module)
