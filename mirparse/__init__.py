"""Parse, check, edit and print LLVM Machine IR (`.mir`), without LLVM."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mirparse.diagnostics import Diagnostic, Location, MirError, Note
from mirparse.model import text as _text
from mirparse.model.block import MachineBasicBlock
from mirparse.model.floats import FloatImmediate
from mirparse.model.flow import Edge
from mirparse.model.function import MachineFunction, RegisterInfo
from mirparse.model.instruction import MachineInstr
from mirparse.model.memory import CallEntry, CustomSource, IRConstant, IRValue, MemoryOperand, PseudoSource
from mirparse.model.metadata import DIExpression, DILocation, MetadataDefinition, MetadataRef, MetadataTuple
from mirparse.model.module import Module
from mirparse.model.operands import (
    AsmExtraInfo,
    AsmOperandKind,
    BlockAddress,
    BlockRef,
    CFIDirective,
    ConstantRef,
    ExternalSymbol,
    FixedStackRef,
    FlaggedImmediate,
    GlobalAddress,
    Immediate,
    InstructionRef,
    Intrinsic,
    IRBlock,
    JumpTableRef,
    LaneMask,
    MCSymbol,
    Mnemonic,
    Operand,
    Placeholder,
    Predicate,
    ShuffleMask,
    StackRef,
    SubregisterIndex,
    TargetIndex,
    TypedImmediate,
)
from mirparse.model.records import (
    CalledGlobal,
    CallSite,
    Constant,
    DebugValueSubstitution,
    EntryValue,
    FixedStackObject,
    ForwardedArgument,
    FrameInfo,
    FunctionLiveIn,
    JumpTable,
    JumpTableEntry,
    RegisterEntry,
    SavePoint,
    StackObject,
)
from mirparse.model.registers import (
    NO_REGISTER,
    CustomRegisterMask,
    LiveOut,
    PhysicalRegister,
    RegisterMask,
    RegisterOperand,
    VirtualRegister,
)
from mirparse.model.statements import LiveIn, Successor
from mirparse.model.types import PointerType, ScalarType, VectorType
from mirparse.model.usage import Mention
from mirparse.printing.unparse import unparse
from mirparse.reading.module import parse, parse_file

if TYPE_CHECKING:
    from mirparse.checks import check
    from mirparse.comparing import diff
    from mirparse.model.equality import equal
    from mirparse.targets import Opcode, Target, find_target
    from mirparse.trimming.drop_ir import drop_ir
    from mirparse.trimming.simplify import simplify
    from mirparse.views.cfg import to_dot
    from mirparse.views.json import to_json

__version__ = "0.1.0"

__all__ = [
    "NO_REGISTER", "AsmExtraInfo", "AsmOperandKind", "BlockAddress", "BlockRef", "CFIDirective",
    "CallEntry", "CallSite", "CalledGlobal", "Constant", "ConstantRef", "CustomRegisterMask",
    "CustomSource", "DIExpression", "DILocation", "DebugValueSubstitution", "Diagnostic", "Edge",
    "EntryValue", "ExternalSymbol", "FixedStackObject", "FixedStackRef", "FlaggedImmediate", "FloatImmediate",
    "ForwardedArgument", "FrameInfo", "FunctionLiveIn", "GlobalAddress", "IRBlock", "IRConstant", "IRValue",
    "Immediate", "InstructionRef", "Intrinsic", "JumpTable", "JumpTableEntry", "JumpTableRef", "LaneMask",
    "LiveIn", "LiveOut", "Location", "MCSymbol", "MachineBasicBlock", "MachineFunction", "MachineInstr",
    "MemoryOperand", "Mention", "MetadataDefinition", "MetadataRef", "MetadataTuple", "MirError",
    "Mnemonic", "Module", "Note", "Opcode", "Operand", "PhysicalRegister", "Placeholder", "PointerType",
    "Predicate", "PseudoSource", "RegisterEntry", "RegisterInfo", "RegisterMask", "RegisterOperand",
    "SavePoint", "ScalarType", "ShuffleMask", "StackObject", "StackRef", "SubregisterIndex", "Successor",
    "Target", "TargetIndex", "TypedImmediate", "VectorType", "VirtualRegister", "check", "diff", "drop_ir",
    "equal", "find_target", "parse", "parse_file", "simplify", "to_dot", "to_json", "unparse",
]  # fmt: skip

# Reading and printing need none of these, so each is imported on first use.
_LAZY = {
    "check": "checks",
    "equal": "model.equality",
    "diff": "comparing",
    "simplify": "trimming.simplify",
    "drop_ir": "trimming.drop_ir",
    "Opcode": "targets",
    "Target": "targets",
    "find_target": "targets",
    "to_dot": "views.cfg",
    "to_json": "views.json",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'mirparse' has no attribute '{name}'")
    return getattr(import_module(f"mirparse.{_LAZY[name]}"), name)


_text.connect(
    read=lambda what, text: import_module("mirparse.reading.fragments").read_fragment(what, text),
    show=unparse,
    write=lambda module, path: import_module("mirparse.printing.saving").write(module, path),
)
