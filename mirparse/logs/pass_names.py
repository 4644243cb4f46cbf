"""The new pass manager names a pass by its class, and the legacy one by an id and a title."""

import re

from mirparse.memo import memoized

# Most classes spell the id or the title, as 'MachineCSEPass' does 'machine-cse'. These do not.
_IDS = {
    "BranchFolder": "branch-folder",
    "DeadMachineInstructionElim": "dead-mi-elimination",
    "EarlyIfConverter": "early-ifcvt",
    "EarlyTailDuplicate": "early-tailduplication",
    "ExpandPostRAPseudos": "postrapseudos",
    "FEntryInserter": "fentry-insert",
    "LocalStackSlotAllocation": "localstackalloc",
    "MachineBlockPlacement": "block-placement",
    "MachineCopyPropagation": "machine-cp",
    "MachineLateInstrsCleanup": "machine-latecleanup",
    "MachineSanitizerBinaryMetadata": "machine-sanmd",
    "MachineSinking": "machine-sink",
    "OptimizePHIs": "opt-phis",
    "PHIElimination": "phi-node-elimination",
    "PeepholeOptimizer": "peephole-opt",
    "PostMachineScheduler": "postmisched",
    "PostRAMachineSinking": "postra-machine-sink",
    "PostRAScheduler": "post-RA-sched",
    "ProcessImplicitDefs": "processimpdefs",
    "PrologEpilogInserter": "prologepilog",
    "RAGreedy": "greedy",
    "StackFrameLayoutAnalysis": "stack-frame-layout",
    "TailDuplicate": "tailduplication",
    "UnreachableMachineBlockElim": "unreachable-mbb-elimination",
}
_SELECTOR = re.compile(r"SelectionDAGISelPass|\w+ISelDAGToDAGPass|\w+DAGToDAGISelPass|(?!finalize)\w+-isel")


@memoized()
def common_name(name: str) -> str:
    """The same for a pass's class and its id."""
    if _SELECTOR.fullmatch(name):
        return "isel"
    if "LiveVariablesAnalysis" in name:
        return "livevars"
    return re.sub(r"[\W_]", "", _IDS.get(name.removesuffix("Pass"), name)).lower().removesuffix("pass")
