"""Parse, check, edit and print LLVM Machine IR (`.mir`), without LLVM."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from mirparse.analysis.dominators import Dominators, dominators, post_dominators
    from mirparse.analysis.editing import redirect_edge, remove_edge, split_block
    from mirparse.analysis.liveins import recompute_liveins
    from mirparse.analysis.liveness import Liveness, LiveSet, liveness
    from mirparse.analysis.loops import Loop, Loops, loops
    from mirparse.checks import check
    from mirparse.checks.fixing import Fixed, fix
    from mirparse.comparing import Change, diff
    from mirparse.comparing.equality import equal
    from mirparse.diagnostics import Diagnostic, LineEdit, Location, MirError, Note, Remedy
    from mirparse.lit.running import UpdateError
    from mirparse.lit.updating import update_checks
    from mirparse.logs.converting import to_module
    from mirparse.logs.parting import Parting, partings
    from mirparse.logs.snapshot import Complaint, Snapshot
    from mirparse.logs.splitting import parse_log, parse_log_file
    from mirparse.logs.timeline import Census, Step, timeline
    from mirparse.model.block import BlockContent, BlockList, MachineBasicBlock
    from mirparse.model.comments import Comment
    from mirparse.model.directives import Directive
    from mirparse.model.flow import Edge
    from mirparse.model.function import MachineFunction
    from mirparse.model.instruction import MachineInstr
    from mirparse.model.instruction_list import InstructionList
    from mirparse.model.keys import Record, RecordList
    from mirparse.model.mentions import Mention, RegisterInfo
    from mirparse.model.module import FunctionList, Module
    from mirparse.model.parts import FlagSet, OperandList
    from mirparse.model.records import (
        CalledGlobal,
        CallSite,
        Constant,
        DebugEntry,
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
    from mirparse.model.sequences import ValueList
    from mirparse.patterns.finding import find, find_directives
    from mirparse.patterns.renaming import rename, renumber
    from mirparse.patterns.rewriting import rewrite
    from mirparse.patterns.scripting import apply
    from mirparse.printing.unparse import unparse
    from mirparse.reading.module import parse, parse_file
    from mirparse.run_lines import Command, RunLine
    from mirparse.targets import Opcode, OperandInfo, Target, find_target
    from mirparse.targets.registers import RegisterClass, RegisterFile, SubregisterInfo
    from mirparse.trimming.drop_ir import drop_ir
    from mirparse.trimming.extract import extract
    from mirparse.trimming.simplify import simplify
    from mirparse.values.base import Value
    from mirparse.values.floats import FloatImmediate
    from mirparse.values.holes import OperandHole, RegisterHole, Setting, TypeHole
    from mirparse.values.memory import (
        CallEntry,
        CustomSource,
        IRConstant,
        IRValue,
        MemoryOperand,
        PseudoSource,
    )
    from mirparse.values.metadata import (
        DebugName,
        DIExpression,
        DILocation,
        ForeignMetadata,
        MetadataDefinition,
        MetadataRef,
        MetadataTuple,
    )
    from mirparse.values.operands import (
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
        Phrase,
        Placeholder,
        Predicate,
        ShuffleMask,
        StackRef,
        SubregisterIndex,
        TargetIndex,
        TypedImmediate,
    )
    from mirparse.values.registers import (
        NO_REGISTER,
        CustomRegisterMask,
        LiveOut,
        PhysicalRegister,
        RegisterMask,
        RegisterOperand,
        ShortenedRegisterMask,
        VirtualRegister,
    )
    from mirparse.values.statements import Attributes, Instruction, Label, LiveIn, Successor
    from mirparse.values.types import PointerType, ScalarType, VectorType
    from mirparse.views.cfg import to_dot
    from mirparse.views.json import to_json

__all__ = [
    "NO_REGISTER", "AsmExtraInfo", "AsmOperandKind", "Attributes", "BlockAddress", "BlockContent",
    "BlockList", "BlockRef", "CFIDirective", "CallEntry", "CallSite", "CalledGlobal", "Census", "Change",
    "Command", "Comment", "Complaint", "Constant", "ConstantRef", "CustomRegisterMask", "CustomSource",
    "DIExpression", "DILocation", "DebugEntry", "DebugName", "DebugValueSubstitution", "Diagnostic",
    "Directive", "Dominators", "Edge", "EntryValue", "ExternalSymbol", "Fixed", "FixedStackObject",
    "FixedStackRef", "FlagSet", "FlaggedImmediate", "FloatImmediate", "ForeignMetadata", "ForwardedArgument",
    "FrameInfo", "FunctionList", "FunctionLiveIn", "GlobalAddress", "IRBlock", "IRConstant", "IRValue",
    "Immediate", "Instruction", "InstructionList", "InstructionRef", "Intrinsic", "JumpTable",
    "JumpTableEntry", "JumpTableRef", "Label", "LaneMask", "LineEdit", "LiveIn", "LiveOut", "LiveSet",
    "Liveness", "Location", "Loop", "Loops", "MCSymbol", "MachineBasicBlock", "MachineFunction",
    "MachineInstr", "MemoryOperand", "Mention", "MetadataDefinition", "MetadataRef", "MetadataTuple",
    "MirError", "Mnemonic", "Module", "Note", "Opcode", "Operand", "OperandHole", "OperandInfo",
    "OperandList", "Parting", "Phrase", "PhysicalRegister", "Placeholder", "PointerType", "Predicate",
    "PseudoSource", "Record", "RecordList", "RegisterClass", "RegisterEntry", "RegisterFile", "RegisterHole",
    "RegisterInfo", "RegisterMask", "RegisterOperand", "Remedy", "RunLine", "SavePoint", "ScalarType",
    "Setting", "ShortenedRegisterMask", "ShuffleMask", "Snapshot", "StackObject", "StackRef", "Step",
    "SubregisterIndex", "SubregisterInfo", "Successor", "Target", "TargetIndex", "TypeHole",
    "TypedImmediate", "UpdateError", "Value", "ValueList", "VectorType", "VirtualRegister", "apply", "check",
    "diff", "dominators", "drop_ir", "equal", "extract", "find", "find_directives", "find_target", "fix",
    "liveness", "loops", "parse", "parse_file", "parse_log", "parse_log_file", "partings", "post_dominators",
    "recompute_liveins", "redirect_edge", "remove_edge", "rename", "renumber", "rewrite", "simplify",
    "split_block", "timeline", "to_dot", "to_json", "to_module", "unparse", "update_checks",
]  # fmt: skip

# Each name is imported on first use, so that a run loads only the tools that it needs.
_HOMES = {
    "analysis.dominators": "Dominators dominators post_dominators",
    "analysis.editing": "redirect_edge remove_edge split_block",
    "analysis.liveins": "recompute_liveins",
    "analysis.liveness": "LiveSet Liveness liveness",
    "analysis.loops": "Loop Loops loops",
    "checks": "check",
    "checks.fixing": "Fixed fix",
    "comparing": "Change diff",
    "comparing.equality": "equal",
    "diagnostics": "Diagnostic Location MirError Note LineEdit Remedy",
    "lit.running": "UpdateError",
    "lit.updating": "update_checks",
    "logs.converting": "to_module",
    "logs.parting": "Parting partings",
    "logs.snapshot": "Complaint Snapshot",
    "logs.splitting": "parse_log parse_log_file",
    "logs.timeline": "Census Step timeline",
    "model.block": "BlockContent BlockList MachineBasicBlock",
    "model.comments": "Comment",
    "model.directives": "Directive",
    "model.flow": "Edge",
    "model.function": "MachineFunction",
    "model.instruction": "MachineInstr",
    "model.instruction_list": "InstructionList",
    "model.keys": "Record RecordList",
    "model.mentions": "Mention RegisterInfo",
    "model.module": "FunctionList Module",
    "model.parts": "FlagSet OperandList",
    "model.records": "CalledGlobal CallSite Constant DebugEntry DebugValueSubstitution EntryValue "
    "FixedStackObject ForwardedArgument FrameInfo FunctionLiveIn JumpTable "
    "JumpTableEntry RegisterEntry SavePoint StackObject",
    "model.sequences": "ValueList",
    "patterns.finding": "find find_directives",
    "patterns.renaming": "rename renumber",
    "patterns.rewriting": "rewrite",
    "patterns.scripting": "apply",
    "printing.unparse": "unparse",
    "reading.module": "parse parse_file",
    "run_lines": "Command RunLine",
    "targets": "Opcode Target find_target OperandInfo",
    "targets.registers": "RegisterClass RegisterFile SubregisterInfo",
    "trimming.drop_ir": "drop_ir",
    "trimming.extract": "extract",
    "trimming.simplify": "simplify",
    "values.base": "Value",
    "values.floats": "FloatImmediate",
    "values.holes": "OperandHole RegisterHole Setting TypeHole",
    "values.memory": "CallEntry CustomSource IRConstant IRValue MemoryOperand PseudoSource",
    "values.metadata": "DebugName DIExpression DILocation ForeignMetadata MetadataDefinition MetadataRef "
    "MetadataTuple",
    "values.operands": "AsmExtraInfo AsmOperandKind BlockAddress BlockRef CFIDirective ConstantRef "
    "ExternalSymbol FixedStackRef FlaggedImmediate GlobalAddress Immediate "
    "InstructionRef Intrinsic IRBlock JumpTableRef LaneMask MCSymbol Mnemonic Operand "
    "Phrase Placeholder Predicate ShuffleMask StackRef SubregisterIndex TargetIndex "
    "TypedImmediate",
    "values.registers": "NO_REGISTER CustomRegisterMask LiveOut PhysicalRegister RegisterMask "
    "RegisterOperand ShortenedRegisterMask VirtualRegister",
    "values.statements": "Attributes Instruction Label LiveIn Successor",
    "values.types": "PointerType ScalarType VectorType",
    "views.cfg": "to_dot",
    "views.json": "to_json",
}

if not TYPE_CHECKING:  # a type checker would take this to allow any name

    def __getattr__(name):
        for home, names in _HOMES.items():
            if name in names.split():
                globals()[name] = found = getattr(import_module(f"mirparse.{home}"), name)
                return found
        raise AttributeError(f"module 'mirparse' has no attribute '{name}'")

    def __dir__():
        return __all__
