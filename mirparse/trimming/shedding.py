"""Takes from a trimmed test whatever llc shows to make no difference: the stub of the IR, and keys."""

from collections.abc import Callable, Iterator
from typing import Any

from mirparse.comparing import diff
from mirparse.core import MachineFunction, Module, Record, RecordList, parse_partial
from mirparse.lit.verdicts import Test

# Without these llc verifies less, so the test could come to rest on MIR that no pass would be given.
_KEPT = ("name", "tracksRegLiveness", "legalized", "regBankSelected", "selected")

KeyPath = tuple[str, ...]


class Outputs:
    """What a test's RUN lines make of it, to compare with what they make of a smaller one."""

    def __init__(self, test: Test) -> None:
        self._test = test
        self._result, self._texts = self._run(test.source.text)

    @property
    def are_known(self) -> bool:
        return any(self._texts or ())

    def _run(self, text: str) -> tuple[str, list[str] | None]:
        """The verdict, and the output of each llc; None unless all ran and none failed."""
        test = self._test.with_text(text)
        runs = list(test.runs())
        calls = [call for run in runs for call in run.calls]
        is_whole = not (
            any(run.obstacle for run in runs) or any(call.failure or not call.output for call in calls)
        )
        return test.verdict(runs).result, [call.output for call in calls] if is_whole else None

    def changed_by(self, module: Module) -> set[str]:
        """The functions for which llc prints other code now. All of them, where that cannot be told apart."""
        result, texts = self._run(str(module))
        everything = {function.name for function in module.functions}
        if texts is None or self._texts is None:
            return everything
        changed = set[str]()
        for old, new in zip(self._texts, texts, strict=True):
            changed |= _differing(old, new, everything) if old != new else set()
        return changed or (everything if result != self._result else set())


def _differing(old: str, new: str, everything: set[str]) -> set[str]:
    (first, errors), (second, more_errors) = parse_partial(old), parse_partial(new)
    if errors or more_errors or not first.functions:  # assembly, say
        return everything
    names = {each.function for each in diff(first, second, ignore=["ir"]) if each.function and each.block}
    names |= {each.name for each in first.functions} ^ {each.name for each in second.functions}
    return names if names <= everything else everything


def shed(module: Module, outputs: Outputs, smaller: Callable[[Module], object]) -> bool:
    """Make the edit if llc's output stays the same."""
    smaller(trial := module.copy())
    if is_same := not outputs.changed_by(trial):
        smaller(module)
    return is_same


def shed_keys(module: Module, outputs: Outputs) -> None:
    """One key at a time goes from all functions at once, and then from those that did not miss it."""
    for path in dict.fromkeys(path for function in module.functions for path in _paths(function)):
        holders = {function.name for function in module.functions if path in _paths(function)}
        _remove(trial := module.copy(), path, holders)
        if not (changed := outputs.changed_by(trial)):
            _remove(module, path, holders)
        elif rest := holders - changed:
            shed(module, outputs, lambda each, path=path, rest=rest: _remove(each, path, rest))  # type: ignore[misc]


def _paths(function: MachineFunction) -> Iterator[KeyPath]:
    """The paths of a function's keys, and of those within `frameInfo` and `machineFunctionInfo`."""
    for name in function.keys():  # noqa: SIM118
        if name not in _KEPT:
            yield (name,)
        if isinstance(held := function[name], Record | dict):
            yield from ((name, inner) for inner in held.keys())  # noqa: SIM118


def _remove(module: Module, path: KeyPath, names: set[str]) -> None:
    for function in (each for each in module.functions if each.name in names):
        holder: Any = function[path[0]] if path[1:] else function
        if not _is_referred_to(holder[path[-1]], function):
            del holder[path[-1]]


def _is_referred_to(held: object, function: MachineFunction) -> bool:
    """Whether it lists objects that the body names, which llc need not be asked about."""
    return (
        isinstance(held, RecordList)
        and held is not function.registers
        and any(hasattr(each, "ref") for each in held)
    )
