"""The model as a tree that a person can read: what each thing is, and what it resolves to."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from mirparse.analysis.liveness import liveness
from mirparse.analysis.loops import loops
from mirparse.analysis.register_infos import register_infos
from mirparse.container.nodes import Tree
from mirparse.core import (
    Edge,
    MachineBasicBlock,
    MachineFunction,
    MachineInstr,
    Module,
    without_defaults,
)
from mirparse.diagnostics import counted
from mirparse.memo import IdentityMemo
from mirparse.values.registers import VirtualRegister
from mirparse.views.branch import Branch, inline
from mirparse.views.explaining import Explainer, place_of, remark
from mirparse.views.pressure import PressureBranches

_MOST_RANGES = 4
_FRAME_KEYS = {"fixedStack": "%fixed-stack.", "stack": "%stack."}


def module_heading(module: Module, other_functions: int = 0) -> Branch:
    facts = [
        counted(len(module.functions) + len(module.skipped_functions) + other_functions, "function"),
        "no IR module" if module.ir is None else "with an IR module",
    ]
    if module.triple:
        facts.append(f"target {module.target.name if module.target else module.triple}")
    return Branch("heading", module.filename or "module", ", ".join(facts))


class FunctionTree:
    def __init__(self, function: MachineFunction, is_for_page: bool = False) -> None:
        """A page can fold a list, and so has longer ones."""
        self.function, self._is_for_page = function, is_for_page
        self.loops = loops(function)
        self.explainer = Explainer(function)
        self.places = {instr: place_of(instr) for block in function.blocks for instr in block.instructions}
        self.registers = function.virtual_registers()
        self.register_infos = register_infos(function)
        self.pressure = PressureBranches(function, is_for_page)
        self.out_edges = {block: block.out_edges() for block in function.blocks}
        # `block.in_edges()` would index every mention in the function.
        self.in_edges = defaultdict[MachineBasicBlock, list[Edge]](list)
        for edges in self.out_edges.values():
            for edge in edges:
                self.in_edges[edge.target].append(edge)

    def root(self) -> Branch:
        function = self.function
        size = sum(len(block.instructions) for block in function.blocks)
        summary = f"function, {counted(len(function.blocks), 'block')}, {counted(size, 'instruction')}"
        return Branch("heading", function.name, summary, [*self._keys(), *map(self._block, function.blocks)])

    def _keys(self) -> Iterator[Branch]:
        """The keys that are not at their defaults."""
        keys: dict[str, Any] = without_defaults(self.function, leaving_out=("name", "registers"))
        if properties := {key: keys.pop(key) for key in list(keys) if not isinstance(keys[key], dict | list)}:
            yield Branch("section", "properties", inline(properties))
        slots = [_item(item, prefix) for key, prefix in _FRAME_KEYS.items() for item in keys.pop(key, ())]
        if (frame := keys.pop("frameInfo", {})) or slots:
            yield Branch("section", "frame", inline(frame), slots)
        if self.registers:
            entries: dict[int | str, str] = {
                each.id: _entry_notes.of(each.content, each) for each in self.function.registers
            }
            registers = [self._register(each, entries.get(each.name, "")) for each in self.registers]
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
    def _ranges(self) -> dict[int | str, list[str]]:
        """By the register's name."""
        found, places = defaultdict[int | str, list[str]](list), self.places
        for register, first, start, last, end in liveness(self.function).stretches():
            since = places[start] if start else f"the start of bb.{first.label.number}"
            until = places[end] if end else f"the end of bb.{last.label.number}"
            found[register.name].append(f"{since} to {until}")
        return found

    def _register(self, register: VirtualRegister, entry_notes: str) -> Branch:
        name, type, is_bank = self.register_infos[register.name]
        what = "bank" if is_bank else "class or bank" if is_bank is None and type else "class"
        facts = ["generic" if name == "_" else f"{what} {name}" if name else "no class"]
        if type:
            facts.append(f"type {type}")
        if entry_notes:
            facts.append(entry_notes)
        if ranges := self._ranges.get(register.name):
            if len(ranges) > _MOST_RANGES and not self._is_for_page:
                ranges = [*ranges[:_MOST_RANGES], f"{len(ranges) - _MOST_RANGES} more"]
            facts.append(f"live from {' and '.join(ranges)}")
        return Branch("register", register.text, ", ".join(facts))

    def _block(self, block: MachineBasicBlock) -> Branch:
        children = []
        if edges := self.in_edges[block]:
            children.append(Branch("section", "from", ", ".join(map(_in_edge, edges))))
        if edges := self.out_edges[block]:
            children.append(Branch("section", "to", ", ".join(map(_out_edge, edges))))
        if liveins := [each.text for each in block.liveins]:
            children.append(Branch("section", "liveins", ", ".join(liveins)))
        children += [
            Branch("section", each.word, ", ".join(map(str, each.operands))) for each in block.other_lists
        ]
        children += self.pressure.of_block(block)
        children += map(self._instruction, block.instructions)
        remarks = block.label.spelled_attributes()
        if loop := self.loops.of(block):
            where = "heads a loop" if loop.header is block else f"in the loop at bb.{loop.header.number}"
            remarks.append(f"{where}, depth {loop.depth}")
        return Branch("block", block.label.spelled_id(), ", ".join(remarks), children)

    def _instruction(self, instr: MachineInstr) -> Branch:
        children, place_of = [], self.places.__getitem__
        for (position, kind, text, name, notes), sources in self.explainer.operands(instr):
            if position is not None:
                text = f"{position} {name}: {text}" if name else f"{position}: {text}"
            children.append(Branch(kind, text, remark(notes, sources, place_of)))
        place = place_of(instr)
        remarks = [place] if place.startswith("line") else []
        if slot := instr.slot_index:
            remarks.append(f"slot {slot}")
        if source_position := instr.source_position:
            remarks.append(source_position)
        if instr.bundled:
            remarks.append("bundled with the one above")
        if complaints := instr.complaints:
            children[:0] = [Branch("error", "bad machine code", each) for each in complaints]
        return Branch("instruction", instr.content.text, ", ".join(remarks), children)


def _in_edge(edge: Edge) -> str:
    note = " (perhaps)" if not edge.certain else " (inferred)" if edge.inferred else ""
    return f"bb.{edge.source.label.number}{note}"


def _out_edge(edge: Edge) -> str:
    note = f"{100 * edge.probability:.3g}%{', inferred' * edge.inferred}" if edge.certain else "perhaps"
    return f"bb.{edge.target.label.number} ({note})"


# What an entry of `registers:` says beyond the class. Functions share most of their entries.
_entry_notes = IdentityMemo[object, str](
    lambda _, entry: inline(without_defaults(entry, leaving_out=("id", "class")))
)


def _item(item: Tree, prefix: str) -> Branch:
    if prefix and isinstance(item, dict):
        return Branch(
            "symbol",
            f"{prefix}{item['id']}",
            inline({key: held for key, held in item.items() if key != "id"}),
        )
    return Branch("plain", inline(item))
