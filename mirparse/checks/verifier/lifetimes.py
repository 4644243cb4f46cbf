"""Reads of registers that are undefined, killed, or not defined on every path."""

import re
from functools import cached_property, partial

from mirparse.analysis.graph import graph_of
from mirparse.checks.verifier.context import Context
from mirparse.core import MachineBasicBlock, MachineInstr
from mirparse.diagnostics import Fix
from mirparse.targets.conventions import ALWAYS_WITH_TOC
from mirparse.values.base import amended
from mirparse.values.operands import BlockRef
from mirparse.values.registers import (
    CustomRegisterMask,
    PhysicalRegister,
    RegisterMask,
    RegisterOperand,
    VirtualRegister,
)
from mirparse.values.statements import INLINE_ASM, PHIS

Name = int | str
Read = tuple[MachineInstr, int]

_MASKS = (RegisterMask, CustomRegisterMask)
_NOT_READ = frozenset({"undef", "internal"})


class _Block:
    """What one block does to virtual registers."""

    def __init__(self) -> None:
        self.live: set[Name] = set()  # at its end, by its own defs
        self.killed: dict[Name, Read] = {}
        self.wanted: dict[Name, Read] = {}  # from its predecessors
        self.physical: set[str] = set()  # live at its end


def check_lifetimes(context: Context) -> None:
    _Lifetimes(context).check()


class _Lifetimes:
    def __init__(self, context: Context) -> None:
        self.context, self.function, self.file = context, context.function, context.file
        self.graph, self.conventions = graph_of(self.function), context.target.conventions
        self.parts = self.file.subregisters
        self.reserved = self._reserved()
        self.pristine = self._pristine()

    def _reserved(self) -> frozenset[str] | None:
        """Those that may be; None if any may."""
        context, function = self.context, self.function
        if context.may_be_reserved is None:
            return None
        in_keys = (
            (each.name for each in function.walk(deep=False) if isinstance(each, PhysicalRegister))
            if function.machine_function_info
            else ()
        )
        reserved = context.may_be_reserved.union(*map(self.parts, in_keys))
        if (base := self.conventions.base_pointer) and not self._may_need_base_pointer():
            reserved -= self.parts(base)
        reserved = reserved.union(self.conventions.also_reserved)
        return reserved.difference(self.conventions.toc_pointer) if self._forgets_its_toc() else reserved

    def _may_need_base_pointer(self) -> bool:
        function, frame = self.function, self.function.frame_info
        has_moving_stack = frame.has_opaque_sp_adjustment or any(
            each.type == "variable-sized" for each in function.stack
        )
        return has_moving_stack or function.has_eh_funclets or self.context.mentions("stackrealign")

    def _forgets_its_toc(self) -> bool:
        """The TOC pointer is reserved where a function needs it, which MIR has no key to say."""
        triples, context = self.conventions.toc_triples, self.context
        is_elf = triples and re.match(triples, context.triple) and not context.mentions(ALWAYS_WITH_TOC)
        return bool(is_elf) and not any(instr.opcode in INLINE_ASM for instr in self.function.instructions())

    def _pristine(self) -> frozenset[str]:
        """Callee-saved registers that are not saved hold the caller's values throughout."""
        function = self.function
        saved = [slot["callee-saved-register"] for slot in (*function.stack, *function.fixed_stack)]
        if not (any(saved) or function.frame_info.is_callee_saved_info_valid):
            return frozenset()
        names = self.file.callee_saved.union(each.name for each in function.callee_saved_registers or ())
        if self.context.mentions(r"cc\b|cc \d|_pcs|interrupt|amdgpu_gfx|no_caller_saved"):
            names = names.union(*filter(None, map(self.file.preserved, self.context.target.masks)))
        return (
            frozenset[str]()
            .union(*map(self.parts, names))
            .difference(*(self.parts(each.name) for each in saved if each))
        )

    @cached_property
    def defined(self) -> set[Name]:
        operands = (
            each
            for block in self.graph.blocks
            for instr in block.instructions
            for each in instr.content.operands
        )
        return {
            each.register.name
            for each in operands
            if type(each) is RegisterOperand and each.is_def and type(each.register) is VirtualRegister
        }

    def check(self) -> None:
        summaries = list(map(self._walk, self.graph.blocks))
        self._follow_virtual(summaries)
        self._check_liveins(summaries)

    def _walk(self, block: MachineBasicBlock) -> _Block:
        summary, target, parts = _Block(), self.context.target, self.parts
        physical = summary.physical = set(self.pristine).union(
            *(parts(each.register.name) for each in block.liveins)
        )
        bundles: list[list[MachineInstr]] = []
        for instr in block.instructions:
            if instr.bundled:
                bundles[-1].append(instr)
            else:
                bundles.append([instr])
        for bundle in bundles:
            ended: list[tuple[RegisterOperand, Read]] = []
            begun: list[RegisterOperand] = []
            masks = []
            for instr in bundle:
                for position, operand in enumerate(() if instr.is_debug else instr.content.operands):
                    if type(operand) is not RegisterOperand:
                        if type(operand) in _MASKS and (kept := target.preserved_by(operand)) is not None:
                            masks.append(kept)
                        continue
                    if (operand.subregister or not operand.is_def) and _NOT_READ.isdisjoint(operand.flags):
                        self._read(summary, instr, position, operand)
                        if "killed" in operand.flags and instr.opcode not in PHIS:
                            ended.append((operand, (instr, position)))
                    if operand.is_def:
                        if "dead" in operand.flags:
                            ended.append((operand, (instr, position)))
                        else:
                            begun.append(operand)
            for operand, place in ended:
                if type(operand.register) is PhysicalRegister:
                    physical -= parts(operand.register.name)
                else:
                    summary.live.discard(operand.register.name)
                    if not operand.is_def:
                        summary.killed[operand.register.name] = place
            for kept in masks:
                physical &= kept
            for operand in begun:
                if type(operand.register) is PhysicalRegister:
                    physical |= parts(operand.register.name)
                else:
                    summary.live.add(operand.register.name)
        return summary

    def _read(self, summary: _Block, instr: MachineInstr, position: int, operand: RegisterOperand) -> None:
        register, report = operand.register, self.context.report
        if isinstance(register, PhysicalRegister):
            name = register.name
            if name in summary.physical or name == "noreg" or self.reserved is None or name in self.reserved:
                return
            wholes = (each.register.name for each in instr.implicit_operands if each.register != register)
            if (
                summary.physical.isdisjoint(self.parts(name))
                and not any(name in self.parts(str(each)) for each in wholes)
                and (
                    not self.conventions.reserves_tuples_with_parts
                    or self.reserved.isdisjoint(self.parts(name))
                )
            ):
                report(
                    "undefined-register",
                    instr,
                    position,
                    f"{register} is read, but is neither defined nor live-in here",
                    fix=self._toc_fix(instr, position, name),
                )
        elif register.name in summary.live:
            return
        elif register.name not in self.defined:
            report("undefined-register", instr, position, f"{register} is read, but has no def")
        elif register.name in summary.killed:
            line = summary.killed[register.name][0].line
            report(
                "killed-register",
                instr,
                position,
                f"{register} is read after it was killed{f' on line {line}' * bool(line)}",
            )
        elif instr.opcode not in PHIS:
            summary.wanted.setdefault(register.name, (instr, position))

    def _toc_fix(self, instr: MachineInstr, position: int, name: str) -> Fix | None:
        def mark(position: int) -> None:
            operand = instr.operands[position]
            assert isinstance(operand, RegisterOperand)
            instr.operands[position] = amended(operand, flags=operand.flags | {"undef"})

        is_toc = name in self.conventions.toc_pointer and self._forgets_its_toc()
        return (
            Fix("mark it 'undef'", partial(mark, position), f"that ${name} is reserved for the TOC pointer")
            if is_toc
            else None
        )

    def _follow_virtual(self, summaries: list[_Block]) -> None:
        """Follow each read back until every path has met a def."""
        graph, report = self.graph, self.context.report
        pending = [
            (source, *entry)
            for node, each in enumerate(summaries)
            for entry in each.wanted.items()
            for source in graph.predecessors[node]
        ]
        for block in graph.blocks if not self.context.properties["noPhis"] else ():
            for phi in (instr for instr in block.instructions if instr.opcode in PHIS):
                operands = phi.content.operands
                for position, (value, ref) in enumerate(zip(operands[1::2], operands[2::2], strict=False)):
                    source = self.function.lookup(ref) if isinstance(ref, BlockRef) else None
                    if (
                        isinstance(source, MachineBasicBlock)
                        and isinstance(value, RegisterOperand)
                        and not value.is_undef
                        and isinstance(value.register, VirtualRegister)
                    ):
                        pending.append((graph.position[source], value.register.name, (phi, 2 * position + 1)))
        required: list[set[Name]] = [set() for _ in summaries]
        while pending:
            node, name, read = pending.pop()
            summary = summaries[node]
            if name in summary.live or name in required[node] or name not in self.defined:
                continue
            required[node].add(name)
            if name in summary.killed:
                line = read[0].line
                report(
                    "killed-register",
                    *summary.killed[name],
                    f"%{name} is killed here, but is read later{f', on line {line}' * bool(line)}",
                )
            elif node == 0:
                report("undefined-register", *read, f"%{name} is not defined on every path to here")
            pending += [(source, name, read) for source in graph.predecessors[node] if source != node]

    def _check_liveins(self, summaries: list[_Block]) -> None:
        context, graph = self.context, self.graph
        target, report = context.target, partial(context.report, "bad-live-in")
        may_have_phis = self.function.no_phis is False or not context.properties["noPhis"]
        for node, block in enumerate(graph.blocks):
            is_entered_from_outside = not node or not block.label.flags.isdisjoint(
                ("landing-pad", "inlineasm-br-indirect-target")
            )
            for livein in block.liveins if self.reserved is not None else ():
                name = livein.register.name
                if name in (self.reserved or ()) or name not in target.registers:
                    continue
                if name in target.allocatable:
                    if may_have_phis and not is_entered_from_outside:
                        report(
                            block,
                            livein.register,
                            f"{livein.register} cannot be live-in while there are PHIs",
                        )
                elif len(target.overlaps(name)) == 1:
                    for source in (
                        each for each in graph.predecessors[node] if name not in summaries[each].physical
                    ):
                        report(
                            block,
                            livein.register,
                            f"{livein.register} is not live out of {graph.blocks[source].ref}",
                        )
