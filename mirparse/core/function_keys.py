"""The table of a function's own keys."""

from collections.abc import Iterable
from typing import Any

from mirparse.core.keys import Key, Nested, Record, RecordList, Records
from mirparse.core.kinds import ALIGNMENT, BOOLEAN, TEXT, TREE, Fragment, ListOf
from mirparse.core.records import (
    PHYSICAL,
    CalledGlobal,
    CallSite,
    Constant,
    DebugValueSubstitution,
    EntryValue,
    FixedStackObject,
    FrameInfo,
    FunctionLiveIn,
    JumpTable,
    Plain,
    RegisterEntry,
    StackObject,
    flag,
)
from mirparse.core.sequences import ValueList
from mirparse.targets.releases import TRUNK
from mirparse.values.metadata import MetadataDefinition
from mirparse.values.registers import PhysicalRegister

CALL_KEYS = ("callSites", "calledGlobals")


class FunctionKeys(Record):
    __slots__ = ()
    _FLOW = False

    name: Plain[str] = Key("name", TEXT, required=True)
    alignment: Plain[int] = Key("alignment", ALIGNMENT, 1)
    exposes_returns_twice: Plain[bool] = flag("exposesReturnsTwice")
    legalized: Plain[bool] = flag("legalized")
    reg_bank_selected: Plain[bool] = flag("regBankSelected")
    selected: Plain[bool] = flag("selected")
    failed_isel: Plain[bool] = flag("failedISel")
    tracks_reg_liveness: Plain[bool] = flag("tracksRegLiveness")
    has_win_cfi: Plain[bool] = flag("hasWinCFI")
    # llc computes these four from the body when they are absent, so absent is None, not False.
    no_phis: Plain[bool | None] = Key("noPhis", BOOLEAN, since=20)
    is_ssa: Plain[bool | None] = Key("isSSA", BOOLEAN, since=20)
    no_vregs: Plain[bool | None] = Key("noVRegs", BOOLEAN, since=20)
    has_fake_uses: Plain[bool | None] = Key("hasFakeUses", BOOLEAN, since=20)
    calls_eh_return: Plain[bool] = flag("callsEHReturn", since=15)
    calls_unwind_init: Plain[bool] = flag("callsUnwindInit", since=15)
    has_eh_catchret: Plain[bool] = Key(
        "hasEHCatchret", BOOLEAN, False, since=15, until=20, renamed_to="hasEHContTarget"
    )
    has_eh_cont_target: Plain[bool] = flag("hasEHContTarget", since=21)
    has_eh_scopes: Plain[bool] = flag("hasEHScopes", since=15)
    has_eh_funclets: Plain[bool] = flag("hasEHFunclets", since=15)
    is_outlined: Plain[bool] = flag("isOutlined", since=17)
    debug_instr_ref: Plain[bool] = flag("debugInstrRef", since=16)
    fails_verification: Plain[bool] = flag("failsVerification", since=14)
    tracks_debug_user_values: Plain[bool] = flag("tracksDebugUserValues", since=14)
    registers: Key[RecordList[RegisterEntry], Iterable[RegisterEntry]] = Key(
        "registers", Records(RegisterEntry), list
    )
    liveins: Key[RecordList[FunctionLiveIn], Iterable[FunctionLiveIn]] = Key(
        "liveins", Records(FunctionLiveIn), list
    )
    # None stands for the target's own set, and [] for no registers.
    callee_saved_registers: Key[ValueList[PhysicalRegister, str] | None, Iterable[PhysicalRegister | str]] = (
        Key("calleeSavedRegisters", ListOf(PHYSICAL))
    )
    frame_info: Plain[FrameInfo] = Key("frameInfo", Nested(FrameInfo), FrameInfo)
    fixed_stack: Key[RecordList[FixedStackObject], Iterable[FixedStackObject]] = Key(
        "fixedStack", Records(FixedStackObject), list
    )
    stack: Key[RecordList[StackObject], Iterable[StackObject]] = Key("stack", Records(StackObject), list)
    entry_values: Key[RecordList[EntryValue], Iterable[EntryValue]] = Key(
        "entry_values", Records(EntryValue), list, since=17
    )
    call_sites: Key[RecordList[CallSite], Iterable[CallSite]] = Key("callSites", Records(CallSite), list)
    debug_value_substitutions: Key[RecordList[DebugValueSubstitution], Iterable[DebugValueSubstitution]] = (
        Key("debugValueSubstitutions", Records(DebugValueSubstitution), list)
    )
    constants: Key[RecordList[Constant], Iterable[Constant]] = Key("constants", Records(Constant), list)
    machine_function_info: Plain[dict[str, Any]] = Key("machineFunctionInfo", TREE, dict)
    jump_table: Plain[JumpTable] = Key("jumpTable", Nested(JumpTable), JumpTable)
    machine_metadata_nodes: Key[ValueList[MetadataDefinition, str], Iterable[MetadataDefinition | str]] = Key(
        "machineMetadataNodes", ListOf(Fragment("metadata_definition"), flow=False), list, since=13
    )
    called_globals: Key[RecordList[CalledGlobal], Iterable[CalledGlobal]] = Key(
        "calledGlobals", Records(CalledGlobal), list, since=20
    )
    prefetch_targets: Key[ValueList[str, str], Iterable[str]] = Key(
        "prefetch-targets", ListOf(TEXT, flow=False), list, since=TRUNK
    )
