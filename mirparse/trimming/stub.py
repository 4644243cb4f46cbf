"""The least IR from which llc makes the same code."""

import re

from mirparse.core import MachineFunction, Module
from mirparse.ir.entities import (
    Entity,
    block_addresses,
    entities,
    key,
    needed,
    references,
    without_debug_attachments,
)
from mirparse.ir.stubs import empty_definition
from mirparse.trimming.extract import comments_of_the_test
from mirparse.trimming.needs import needs_of
from mirparse.trimming.readers import Readers, commands
from mirparse.trimming.slices import Slice
from mirparse.values.memory import IRValue
from mirparse.values.metadata import MetadataRef
from mirparse.values.names import IRName
from mirparse.values.operands import BlockAddress, IRBlock

_READ_BY_NO_PASS = re.compile(r'"(?:Debug Info Version|Dwarf Version|CodeView|wchar_size|debug-info-[\w-]+)"')
_ELEMENT = re.compile(r", (!\d+)(?=[,}])")
_LISTS_THAT_PASSES_READ = ("!llvm.module.flags", "!nvvm.annotations", "!amdgpu.pal.metadata.msgpack")
# A function like the stand-in that llc makes, but for a signature that only instruction selection reads.
_PLAIN_HEADER = re.compile(
    r'\s*define (?:dso_local )?(?:noundef )?[\w*]+ @(?:"[^"]*"|[-\w.$]+)'
    r"\((?:[\w*]++(?: noundef)?(?: %[-\w.$]++)?(?:, )?)*\)"
    r"(?: local_unnamed_addr)?"
)


def taken_addresses(module: Module) -> list[BlockAddress]:
    """Every `blockaddress` in the machine functions and in the IR."""
    taken = [
        each for function in module.functions for each in function.walk() if isinstance(each, BlockAddress)
    ]
    return taken + [
        BlockAddress(function, IRBlock(block)) for function, block in block_addresses(module.ir or "")
    ]


def slices_of(module: Module, readers: Readers) -> dict[str, Slice]:
    """One for each function that the IR defines. llc also runs on those that have no machine function."""
    functions = {key("@", function.name): function for function in module.functions}
    with_addresses = {key("@", each.function) for each in taken_addresses(module)}
    slices = {}
    for entity in (each for each in entities(module.ir or "") if each.kind == "define"):
        function = functions.get(entity.name) or MachineFunction("")
        values = {each for instr in function.instructions() if not instr.is_debug for each in instr.walk()}
        roots = {each.name for each in values if isinstance(each, IRValue) and isinstance(each.name, IRName)}
        named_blocks = sum(bool(block.name or block.ir_block) for block in function.blocks)
        slices[entity.name] = Slice(
            entity,
            roots | {slot.name for slot in function.stack if slot.name},
            {each.text for each in values if isinstance(each, MetadataRef)},
            entity.name in with_addresses or (readers.walk_blocks and named_blocks > 1),
        )
    return slices


class Stub:
    """For a module whose functions name no debug information, and no IR value or block but in `slices`."""

    def __init__(self, module: Module, readers: Readers, slices: dict[str, Slice]) -> None:
        self.module, self.slices = module, slices
        self.originals = entities(module.ir or "")
        self.locations = {
            each.name for each in self.originals if each.kind == "!" and "!DILocation(" in each.text
        }
        self.tests = comments_of_the_test(module)
        self.staying = {key("@", function.name) for function in module.functions}
        self.entities = list(map(self._reduced, self.originals))
        lists = [each.name for each in self.entities if each.name in _LISTS_THAT_PASSES_READ and each.text]
        unnamed = [each.name for each in self.entities if each.name[:1] == "@" and each.name[1:].isdigit()]
        needs = {name for function in module.functions for name in needs_of(function)}
        emitted = [each.name for each in self.entities if readers.emit_code and _is_emitted(each)]
        roots = [*self.staying, *slices, *lists, *needs, *emitted]
        self.kept = needed(self.entities, roots)
        if not self.kept.isdisjoint(unnamed):  # they are numbered by their order
            self.kept = needed(self.entities, roots + unnamed)

    def _reduced(self, entity: Entity) -> Entity:
        if entity.name in self.slices and entity.kind == "define":
            return entity._replace(text=self.slices[entity.name].text())
        if entity.name == "!llvm.module.flags":
            texts = {each.name: each.text for each in self.originals if each.kind == "!"}
            flags = [
                n for n in re.findall(r"!\d+", entity.text) if not _READ_BY_NO_PASS.search(texts.get(n, ""))
            ]
            return entity._replace(text=f"{entity.name} = !{{{', '.join(flags)}}}\n" * bool(flags))
        if entity.kind == "!":  # a loop's node lists where it starts and ends
            text = _ELEMENT.sub(lambda each: "" if each[1] in self.locations else each[0], entity.text)
            return entity._replace(text=without_debug_attachments(text))
        return entity._replace(text=without_debug_attachments(entity.text))

    def is_needed(self) -> bool:
        module = self.module
        runs = commands(module)
        states_triple = any(each.kind == "target" and "triple" in each.text for each in self.entities)
        if states_triple and any(not command.option("mtriple") for command in runs):
            return True
        if any(
            each.kind == "module"
            or (each.kind == "target" and runs and "datalayout" in each.text and not self._is_usual(each))
            for each in self.entities
        ):
            return True
        if any(each.is_needed for each in self.slices.values()):
            return True
        reads_signatures = module.target is None or module.target.conventions.reads_signatures
        for entity in self.originals:
            if entity.name in self.staying:
                header = self._reduced(entity).text.rpartition(" { ")[0]
                if not _PLAIN_HEADER.fullmatch(header) or (
                    reads_signatures and not re.search(r"void @.*\(\)", header)
                ):
                    return True
        # llc makes each stand-in when it reads the function, so only earlier ones can be named.
        seen: set[str] = set()
        for function in module.functions:
            seen.add(key("@", function.name))
            if not seen.issuperset(name for name in needs_of(function) if name in self.kept):
                return True
        return self.kept > self.staying

    def _is_usual(self, layout: Entity) -> bool:
        return self.module.target is not None and f'"{self.module.target.data_layout}"' in layout.text

    def stand_ins(self) -> str:
        """What llc makes where there is no module."""
        return "".join(empty_definition(function.name) for function in self.module.functions)

    def comments(self) -> list[str]:
        return [text for entity in self.originals for text in entity.comments() if text in self.tests]

    def text(self) -> str:
        lines = []
        for original, entity in zip(self.originals, self.entities, strict=True):
            lines += [text for text in original.comments() if text in self.tests and text not in entity.text]
            if entity.name in self.kept or entity.kind in ("target", "module"):
                lines.append(entity.text.strip())
        return "\n".join(lines) + "\n"

    def unstubbed(self) -> list[str]:
        """What a stub cannot hold."""
        causes = [
            f"the address of the unnamed block {each.block.name} of @{each.function}"
            for each in dict.fromkeys(taken_addresses(self.module))
            if str(each.block.name).isdigit()
        ]
        has_numbered_types = any(each.kind == "%" and each.name[1:].isdigit() for each in self.originals)
        causes += [
            f"the numbering of the values of {name}"
            for name, kept in self.slices.items()
            if not kept.is_certain or (kept.renumbers and has_numbered_types)
        ]
        for entity in self.originals:
            if (
                entity.kind == "!"
                and entity.name in self.kept
                and references(entity.text)
                and "!DI" in entity.text
            ):
                causes.append(f"the debug information {entity.name}")
        return causes


def _is_emitted(entity: Entity) -> bool:
    """Whether it leaves a trace in assembly though no function names it."""
    if entity.kind == "!":
        return not entity.name[1:].isdigit() and entity.name != "!llvm.dbg.cu" and bool(entity.text)
    return entity.kind == "@"
