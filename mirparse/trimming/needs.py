"""What a machine function takes from the IR module."""

from collections.abc import Iterator

from mirparse.core import MachineFunction
from mirparse.ir.entities import key, references
from mirparse.values.memory import IRConstant
from mirparse.values.metadata import ForeignMetadata, MetadataRef
from mirparse.values.operands import BlockAddress, GlobalAddress


def needs_of(function: MachineFunction) -> Iterator[str]:
    """Globals, types and metadata, each with its sigil."""
    for value in function.walk():
        match value:
            case GlobalAddress(name) | BlockAddress(name):
                yield key("@", name)
            case MetadataRef(number):
                yield key("!", number)
            case IRConstant(ir) | ForeignMetadata(ir):
                yield from references(ir)
    for constant in function.constants:
        yield from references(constant.value)
    for called in function.called_globals:
        yield key("@", called.callee)
