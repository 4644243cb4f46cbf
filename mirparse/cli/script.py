"""Runs the user's script for --apply."""

import os
import runpy
import sys
import traceback
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from typing import Any

from mirparse.cli.job import FileError
from mirparse.core import Module, Node
from mirparse.diagnostics import Diagnostic, MirError
from mirparse.patterns.scripting import apply


@contextmanager
def _running(script: str, shown: str) -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr):  # standard output is for the patch
            yield
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == script
        ]
        where = f"{shown}:{lines[-1]}" if lines else shown
        what = (
            f"{error.message}, in '{error.diagnostic.location.line_text}'"
            if isinstance(error, MirError)
            else error
        )
        raise FileError(f"{where}: {type(error).__name__}: {what}") from None


@cache
def load_script(script: str, shown: str) -> dict[str, Callable[[Any], object]]:
    sys.path.insert(0, os.path.dirname(script))  # as Python does, so that it can import its neighbours
    with _running(script, shown):
        defined = runpy.run_path(script)
    hooks = {
        name: _checked(name, defined[name])
        for name in ("edit", "edit_instruction")
        if callable(defined.get(name))
    }
    if not hooks:
        raise FileError(f"{shown} defines no function edit(module) or edit_instruction(instr)")
    return hooks


def _checked(name: str, hook: Callable[[Any], object]) -> Callable[[Any], object]:
    def call(node: object) -> None:
        result = hook(node)
        if result is not node and (
            isinstance(result, Module | Node | str | list | Generator) and result != ""
        ):
            raise TypeError(
                f"{name} returned a {type(result).__name__}, which would be lost; change its argument instead"
            )

    return call


def run_script(script: str, shown: str, module: Module) -> list[Diagnostic]:
    hooks = load_script(script, shown)
    with _running(script, shown):
        return apply(module, **hooks)
