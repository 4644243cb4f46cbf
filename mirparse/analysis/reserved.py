"""Which physical registers a function keeps from the allocator, as far as its file shows."""

import re
from typing import NamedTuple

from mirparse.core import MachineFunction, Module
from mirparse.memo import Memo, memoized
from mirparse.targets import Target
from mirparse.targets.conventions import OTHER_CONVENTIONS, OTHER_LAYOUTS
from mirparse.values.registers import PhysicalRegister

# Each starts with a literal, which is far quicker to search for than a choice.
_RESERVING = (
    *(r"reserve(?<!\wreserve)(?<!no-reserve)", "fixed-", "-num-[sv]gpr", "waves-per-eu", "work-group-size"),
    "stress-(?:regalloc|[sv]gpr)",
)
_FRAME_REQUESTS = (
    'frame-pointer(?!"?="?none)',
    "fp-elim",
    "stack-?(re)?align",
    "alignstack",
    "intrcc",
    "override-stack-align",
)


class Settings:
    """Whatever in a file may choose the subtarget: its RUN lines, triple and attributes."""

    def __init__(self, triple: str, run_lines: str, ir: str) -> None:
        self.triple, self.are_stated = triple, bool(run_lines or ir)
        self.text = " ".join([run_lines, *re.findall(r"\n *(?:attributes|define|target ).*", "\n" + ir)])
        self.text += " override-stack-align" * ("override-stack-align" in ir)
        self._mentioned = Memo[str, bool](
            lambda pattern: bool(re.search(pattern, self.text) or re.search(pattern, triple))
        )

    @staticmethod
    def of(module: Module) -> "Settings":
        return _settings(
            module.triple or "", " ".join(line.text for line in module.run_lines), module.ir or ""
        )

    def has_usual_layout(self, target: Target) -> bool:
        """Whether the data layout is that of the tables."""
        usual = target.conventions.usual_layout_triples
        return bool(usual and re.match(usual, self.triple)) and not self.mention(OTHER_LAYOUTS)

    def mention(self, *patterns: str) -> bool:
        return any(map(self._mentioned.__getitem__, patterns))


_settings = memoized(4)(Settings)


class Reserved(NamedTuple):
    certainly: frozenset[str]
    possibly: frozenset[str] | None  # None if any register may be


def reserved_registers(function: MachineFunction) -> Reserved:
    """With their subregisters. It needs the target."""
    target, module = function.target, function.module
    assert target and module
    file, conventions, settings = target.register_file, target.conventions, Settings.of(module)
    certainly = file.always_reserved
    feature, names = conventions.feature_registers
    # A CPU may have the feature, unless an attribute lists them all.
    if (
        names
        and settings.are_stated
        and not settings.mention(feature)
        and (settings.mention('"target-features"') or not settings.mention("cpu"))
    ):
        certainly |= _matching(target, names)
    # A dump does not show which registers the keys of such a target set aside for the frame.
    if settings.mention(*_RESERVING) or (function.is_dump and conventions.frame_bases):
        return Reserved(certainly, None)
    possibly = file.may_be_reserved(settings.triple)
    if function.is_dump:
        return Reserved(certainly, possibly.union(conventions.toc_pointer))
    if "$" in str(function.machine_function_info):
        in_keys = (each.name for each in function.walk(deep=False) if isinstance(each, PhysicalRegister))
        possibly = possibly.union(*map(file.subregisters, in_keys))
    if (base := conventions.base_pointer) and not _may_need_base_pointer(function, settings):
        possibly -= file.subregisters(base)
        if not _may_need_frame_pointer(function, target, settings):
            possibly = possibly.difference(*map(file.subregisters, conventions.frame_pointers))
    possibly = possibly.union(conventions.also_reserved)
    return Reserved(
        certainly, possibly.difference(conventions.toc_pointer) if forgets_toc(function) else possibly
    )


@memoized(16)
def _matching(target: Target, names: str) -> frozenset[str]:
    return frozenset(filter(re.compile(names).fullmatch, target.registers))


def _may_need_base_pointer(function: MachineFunction, settings: Settings) -> bool:
    is_moving = function.frame_info.has_opaque_sp_adjustment or any(
        each.type == "variable-sized" for each in function.stack
    )
    return is_moving or function.has_eh_funclets or settings.mention("stackrealign")


def _may_need_frame_pointer(function: MachineFunction, target: Target, settings: Settings) -> bool:
    """For a function whose stack does not move."""
    frame, conventions = function.frame_info, target.conventions
    if not (conventions.plain_frame_alignment and settings.has_usual_layout(target)) or settings.mention(
        *_FRAME_REQUESTS
    ):
        return True
    alignments = [frame.max_alignment, *(each.alignment for each in function.stack)]
    return (
        any((each or 0) > conventions.plain_frame_alignment for each in alignments)
        or frame.is_frame_address_taken
        or frame.has_stack_map
        or frame.has_patch_point
        or function.calls_eh_return
        or function.calls_unwind_init
    )


def forgets_toc(function: MachineFunction) -> bool:
    """The TOC pointer is reserved where a function needs it, which MIR has no key to say."""
    triples = function.target and function.target.conventions.toc_triples
    return bool(triples and function.module and re.match(triples, function.module.triple or ""))


def pristine_registers(function: MachineFunction) -> frozenset[str]:
    """Callee-saved registers that the prologue does not save, and so hold the caller's values throughout."""
    saved = [slot["callee-saved-register"] for slot in (*function.stack, *function.fixed_stack)]
    if not (
        (target := function.target)
        and function.module
        and (any(saved) or function.is_dump or function.frame_info.is_callee_saved_info_valid)
    ):
        return frozenset()
    file = target.register_file
    names = file.callee_saved.union(each.name for each in function.callee_saved_registers or ())
    if not file.callee_saved or Settings.of(function.module).mention(OTHER_CONVENTIONS):
        names = names.union(*filter(None, map(file.preserved, target.masks)))
    return (
        frozenset[str]()
        .union(*map(file.subregisters, names))
        .difference(*(file.subregisters(each.name) for each in saved if each))
    )
