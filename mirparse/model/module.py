"""A whole `.mir` file."""

from collections.abc import Iterable
from copy import deepcopy
from typing import TYPE_CHECKING, Any, Self

from mirparse.container.nodes import Document
from mirparse.diagnostics import Source, did_you_mean
from mirparse.files import StrPath
from mirparse.model import text
from mirparse.model.function import MachineFunction
from mirparse.model.sequences import KeyedList

if TYPE_CHECKING:
    from mirparse.targets import Target


class Module:
    """The machine functions of a file, and its IR module as text (None if it has none)."""

    def __init__(
        self,
        functions: Iterable[MachineFunction | str] = (),
        *,
        ir: str | None = None,
        triple: str | None = None,
    ) -> None:
        self.ir = ir
        # The text above the first document and below the last: `#` comments, such as RUN lines.
        self.header = self.footer = ""
        self.comments_after_ir = ""
        self.source: Source | None = None
        self.ir_document: Document | None = None
        self._functions = FunctionList(self)
        self._functions[:] = functions
        self._found: dict[str, Any] = {"triple": triple} if triple else {}

    @property
    def functions(self) -> "FunctionList":
        return self._functions

    @functions.setter
    def functions(self, functions: Iterable[MachineFunction | str]) -> None:
        self._functions[:] = functions

    def function(self, name: str) -> MachineFunction:
        found = self._functions.get(name)
        if found is None:
            raise KeyError(
                f"no function named '{name}'{did_you_mean(name, (f.name for f in self._functions))}"
            )
        return found

    @property
    def filename(self) -> str | None:
        return self.source.filename if self.source else None

    @property
    def triple(self) -> str | None:
        """A triple or `-march` name: as assigned, else from the RUN lines, else from the IR module."""
        if "triple" not in self._found:
            from mirparse.targets import find_triple

            self._found["triple"] = find_triple(
                self.header + (self.source.text if self.source else ""), self.ir
            )
        triple: str | None = self._found["triple"]
        return triple

    @triple.setter
    def triple(self, triple: str | None) -> None:
        self._found = {"triple": triple}

    @property
    def target(self) -> "Target | None":
        """LLVM 22's tables for `triple`, loaded on first use; None if it names no such target."""
        if "target" not in self._found:
            from mirparse.targets import find_target

            self._found["target"] = find_target(self.triple) if self.triple else None
        target: Target | None = self._found["target"]
        return target

    def write(self, path: StrPath) -> None:
        """Write it atomically, as `unparse` prints it. MirError, and no change, if that would not parse."""
        text.write(self, path)

    def copy(self) -> Self:
        return deepcopy(self)

    def __copy__(self) -> Self:
        return self.copy()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_found": {"triple": self.triple}}

    def __str__(self) -> str:
        return text.show(self)

    def __repr__(self) -> str:
        return f"<Module {self.filename or ''} with {len(self._functions)} functions>"


class FunctionList(KeyedList[MachineFunction, Module]):
    __slots__ = ()

    def coerce(self, item: object) -> MachineFunction:
        function: MachineFunction = text.coerce(item, MachineFunction, "function")
        return function

    def key_of(self, item: MachineFunction) -> str:
        return item.name
