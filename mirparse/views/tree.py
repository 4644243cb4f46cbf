"""The model as a tree that a person can read: what each thing is, and what it resolves to."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from mirparse.analysis.liveness import liveness
from mirparse.analysis.loops import loops
from mirparse.container.nodes import Tree
from mirparse.core import Edge, MachineBasicBlock, MachineFunction, MachineInstr, Module, without_defaults
from mirparse.values.registers import VirtualRegister
from mirparse.views.branch import Branch, inline
from mirparse.views.explaining import Explainer, Facts, place_of
from mirparse.views.pressure import PressureBranches

_MOST_RANGES = 4
_FRAME_KEYS = {"fixedStack": "%fixed-stack.", "stack": "%stack."}


def module_heading(module: Module) -> Branch:
    facts = [
        _count(len(module.functions) + len(module.skipped_functions), "function"),
        "no IR module" if module.ir is None else "with an IR module",
    ]
    if module.triple:
        facts.append(f"target {module.target.name if module.target else module.triple}")
    return Branch("heading", module.filename or "module", ", ".join(facts))


class FunctionTree:
    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.loops = loops(function)
        self.explainer = Explainer(function)
        self.registers = function.virtual_registers()
        self.pressure = PressureBranches(function, bool(self.registers))
        self.out_edges = {block: block.out_edges() for block in function.blocks}
        # `block.in_edges()` would index every mention in the function.
        self.in_edges = defaultdict[MachineBasicBlock, list[Edge]](list)
        for edges in self.out_edges.values():
            for edge in edges:
                self.in_edges[edge.target].append(edge)

    def root(self) -> Branch:
        function = self.function
        size = sum(len(block.instructions) for block in function.blocks)
        remark = f"function, {_count(len(function.blocks), 'block')}, {_count(size, 'instruction')}"
        return Branch("heading", function.name, remark, [*self._keys(), *map(self._block, function.blocks)])

    def _keys(self) -> Iterator[Branch]:
        """Those that are not at their defaults."""
        keys: dict[str, Any] = without_defaults(self.function)
        del keys["name"]
        entries = {entry.pop("id"): entry for entry in keys.pop("registers", [])}
        if properties := {key: keys.pop(key) for key in list(keys) if not isinstance(keys[key], dict | list)}:
            yield Branch("section", "properties", inline(properties))
        slots = [_item(item, prefix) for key, prefix in _FRAME_KEYS.items() for item in keys.pop(key, ())]
        if (frame := keys.pop("frameInfo", {})) or slots:
            yield Branch("section", "frame", inline(frame), slots)
        registers = [self._register(each, entries.get(each.name, {})) for each in self.registers]
        if registers:
            yield Branch("section", "registers", "", registers)
        yield from self.pressure.of_function()
        for key, held in keys.items():
            if key == "jumpTable":
                yield Branch(
                    "section",
                    key,
                    held.get("kind", ""),
                    [_item(each, "%jump-table.") for each in held.get("entries", ())],
                )
            elif isinstance(held, list) and held and isinstance(held[0], dict):
                yield Branch(
                    "section", key, "", [_item(each, "%const." * (key == "constants")) for each in held]
                )
            else:
                yield Branch("section", key, inline(held))

    @cached_property
    def _ranges(self) -> dict[VirtualRegister, list[str]]:
        found = defaultdict[VirtualRegister, list[str]](list)
        for register, first, start, last, end in liveness(self.function).stretches():
            found[register].append(f"{_point(first, start, 'start')} to {_point(last, end, 'end')}")
        return found

    def _register(self, register: VirtualRegister, entry: dict[str, Tree]) -> Branch:
        rest = inline({key: held for key, held in entry.items() if key != "class"})
        ranges = self._ranges.get(register, [])
        more = [f"{len(ranges) - _MOST_RANGES} more"] * (len(ranges) > _MOST_RANGES)
        live = f"live from {' and '.join([*ranges[:_MOST_RANGES], *more])}" * bool(ranges)
        return Branch(
            "register", register.text, ", ".join(filter(None, [*self._facts(register), rest, live]))
        )

    def _facts(self, register: VirtualRegister) -> list[str]:
        name, type, is_bank = self.function.register_info(register)
        what = "bank" if is_bank else "class or bank" if is_bank is None and type else "class"
        stated = "generic" if name == "_" else f"{what} {name}" if name else "no class"
        return [stated, f"type {type}"] if type else [stated]

    def _block(self, block: MachineBasicBlock) -> Branch:
        children = []
        for title, edges, end in (("from", self.in_edges[block], 0), ("to", self.out_edges[block], 1)):
            if edges:
                children.append(Branch("section", title, ", ".join(_edge(edge, end) for edge in edges)))
        if block.liveins:
            children.append(Branch("section", "liveins", ", ".join(map(str, block.liveins))))
        children += self.pressure.of_block(block)
        children += map(self._instruction, block.instructions)
        remarks = block.label.spelled_attributes()
        if loop := self.loops.of(block):
            where = "heads a loop" if loop.header is block else f"in the loop at bb.{loop.header.number}"
            remarks.append(f"{where}, depth {loop.depth}")
        return Branch("block", block.label.spelled_id(), ", ".join(remarks), children)

    def _instruction(self, instr: MachineInstr) -> Branch:
        children = list(map(_operand, self.explainer.operands(instr)))
        line, slot, position = instr.line, instr.slot_index, instr.source_position
        remarks = [
            line and f"line {line}",
            slot and f"slot {slot}",
            position,
            instr.bundled and "bundled with the one above",
        ]
        if instr.complaints:
            children = [*(Branch("error", "bad machine code", each) for each in instr.complaints), *children]
        return Branch("instruction", str(instr), ", ".join(filter(None, remarks)), children)  # type: ignore[arg-type]


def _point(block: MachineBasicBlock, instr: MachineInstr | None, edge: str) -> str:
    return place_of(instr) if instr else f"the {edge} of bb.{block.number}"


def _operand(facts: Facts) -> Branch:
    place = " ".join(str(each) for each in (facts.position, facts.name) if each not in (None, ""))
    return Branch(facts.kind, f"{place}: {facts.text}" if place else facts.text, facts.remark())


def _edge(edge: Edge, end: int) -> str:
    notes = (
        [f"{100 * edge.probability:.3g}%"] * end + ["inferred"] * edge.inferred
        if edge.certain
        else ["perhaps"]
    )
    return f"bb.{(edge.target if end else edge.source).number}" + (f" ({', '.join(notes)})" if notes else "")


def _item(item: Tree, prefix: str) -> Branch:
    if prefix and isinstance(item, dict):
        return Branch(
            "symbol",
            f"{prefix}{item['id']}",
            inline({key: held for key, held in item.items() if key != "id"}),
        )
    return Branch("plain", inline(item))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
