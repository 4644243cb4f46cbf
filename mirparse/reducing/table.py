"""The one table of reductions, from coarse to fine, with those that work on the module as a whole."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from mirparse.core import MachineFunction, Module
from mirparse.ir import cuts
from mirparse.reducing import details, flow, instructions, keys
from mirparse.reducing.reduction import Cut, Reduction, in_functions, make_cuts
from mirparse.trimming.drop_ir import drop_ir, remove_ir
from mirparse.trimming.extract import drop_unused_ir, extract
from mirparse.trimming.simplify import simplify
from mirparse.values.base import Value
from mirparse.values.memory import IRValue
from mirparse.values.operands import IRBlock


def _functions(module: Module) -> list[MachineFunction]:
    return list(module.functions) if len(module.functions) > 1 else []


def _remove_functions(module: Module, chosen: list[MachineFunction]) -> None:
    staying = {each.name for each in module.functions} - {each.name for each in chosen}
    if not staying:
        raise ValueError("a test needs a function")
    extract(module, staying)


def _comments(module: Module) -> Iterator[Cut]:
    """RUN lines stay: they name the target, and --update-checks needs them."""
    kept = ("RUN:", "DEFINE:")
    return (each.erase for each in module.comments() if not any(word in each.text for word in kept))


def _at_once(name: str, edit: Callable[[Module], None]) -> Reduction[Cut]:
    return Reduction(name, lambda module: [partial(edit, module)], make_cuts)


def _in_ir(name: str, find: Callable[[str], Iterator[cuts.TextCut]]) -> Reduction[cuts.TextCut]:
    def sites(module: Module) -> Iterator[cuts.TextCut]:
        return find(cuts.with_names(module.ir or ""))

    def remove(module: Module, chosen: list[cuts.TextCut]) -> None:
        module.ir = cuts.without(cuts.with_names(module.ir or ""), chosen)
        for function in module.functions:
            function.rewrite(_named)
        drop_unused_ir(module)

    return Reduction(name, sites, remove)


def _named(value: Value) -> Value:
    if isinstance(value, IRValue | IRBlock) and isinstance(value.name, int):
        return value.replace(name=cuts.name_of_number(value.name))
    return value


REDUCTIONS: tuple[Reduction[Any], ...] = (
    Reduction("functions", _functions, _remove_functions),
    Reduction("comments", _comments, make_cuts),
    _at_once("the IR", drop_ir),
    _at_once("default keys", simplify),
    in_functions("debug instructions", instructions.debug_instructions, instructions.erase),
    # While the real defs and uses are still there, so that nothing comes to hang on a loop or a placeholder.
    in_functions("branches", flow.branching_blocks, flow.fall_through, flow.only_falls_through),
    in_functions("block boundaries", flow.seams, flow.merge_blocks),
    in_functions("blocks", flow.blocks, flow.remove_blocks),
    in_functions("readers", instructions.readers, instructions.pass_on_reads),
    in_functions("instructions", instructions.removable, instructions.replace_by_implicit_defs),
    in_functions("exits", flow.branching_blocks, flow.make_exits),
    in_functions("edges", flow.choices, flow.remove_edges),
    in_functions("detours", flow.detours, flow.skip_blocks),
    in_functions("links of chains", instructions.bypasses, instructions.substitute),
    in_functions("repeated values", instructions.repeats, instructions.substitute),
    in_functions("defs", instructions.removable, instructions.erase),
    in_functions("defs of live-ins", instructions.physical_defs_at_entry, instructions.replace_by_liveins),
    in_functions("bundles", instructions.bundles, instructions.unbundle),
    in_functions("attributes", details.attributes, make_cuts),
    in_functions("memory operands", details.memory_operands, make_cuts),
    in_functions("operands", details.extra_operands, details.cut_operands),
    in_functions("live-ins", details.unread_liveins, details.cut_operands),
    in_functions("flags", details.flags, make_cuts),
    in_functions("parts of memory operands", details.memory_details, make_cuts),
    in_functions("labels and weights", details.block_details, make_cuts),
    in_functions("stack objects and other records", keys.unused_records, make_cuts),
    in_functions("keys", keys.keys, make_cuts),
    Reduction("globals", details.globals_in_operands, details.cut_globals),
    _at_once("the stub of the IR", remove_ir),  # where drop_ir took too much with it
    _at_once("unused IR", drop_unused_ir),
    *(_in_ir(name, find) for name, find in cuts.KINDS.items()),
)
