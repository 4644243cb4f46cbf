"""The least IR from which llc makes the same code."""

import re

from mirparse.core import Module
from mirparse.ir.entities import (
    Entity,
    block_addresses,
    entities,
    key,
    needed,
    references,
    without_attachments,
)
from mirparse.run_lines import commands_reading
from mirparse.trimming.extract import as_needed_by, comments_of_the_test
from mirparse.trimming.needs import needs_of
from mirparse.values.names import quote_if_odd, spell_name
from mirparse.values.operands import BlockAddress, IRBlock

_READ_BY_NO_PASS = re.compile(r'"(?:Debug Info Version|Dwarf Version|CodeView|wchar_size|debug-info-[\w-]+)"')
_LISTS_THAT_PASSES_READ = ("!llvm.module.flags", "!nvvm.annotations", "!amdgpu.pal.metadata.msgpack")
# A function like the stand-in that llc makes, but for a signature that only instruction selection reads.
_PLAIN_HEADER = re.compile(
    r'\s*define (?:dso_local )?(?:noundef )?[\w*]+ @(?:"[^"]*"|[-\w.$]+)'
    r"\((?:[\w*]+(?: noundef)?(?: %[-\w.$]+)?(?:, )?)*\)"
    r"(?: local_unnamed_addr)?"
)


def taken_addresses(module: Module) -> list[BlockAddress]:
    """Those in the machine functions, and in the tables of computed gotos that they use."""
    taken = [
        each for function in module.functions for each in function.walk() if isinstance(each, BlockAddress)
    ]
    if "blockaddress" in (ir := module.ir or ""):
        staying = {key("@", function.name) for function in module.functions}
        variables = [as_needed_by(staying, each) for each in entities(ir) if each.kind == "@"]
        used = needed(variables, [name for function in module.functions for name in needs_of(function)])
        tables = (each.text for each in variables if each.name in used)
        taken += [
            BlockAddress(function, IRBlock(block))
            for text in tables
            for function, block in block_addresses(text)
        ]
    return taken


class Stub:
    """For a module whose functions no longer name any IR value, block or debug information."""

    def __init__(self, module: Module, ir: str, taken: list[BlockAddress]) -> None:
        self.module = module
        self.originals = entities(ir)
        self.tests = comments_of_the_test(module)
        self.staying = {key("@", function.name) for function in module.functions}
        self.blocks: dict[str, list[str]] = {}
        for address in taken:
            self.blocks.setdefault(key("@", address.function), []).append(str(address.block.name))
        number = module.target.stack_address_space if module.target else 0
        space = f", addrspace({number})" * bool(number)
        self.allocas = {
            key("@", function.name): [
                f"%{spell_name(slot.name)} = alloca [{slot.size or 0} x i8]{space} "
                for slot in function.stack
                if slot.name
            ]
            for function in module.functions
        }
        self.entities = list(map(self._reduced, self.originals))
        lists = [each.name for each in self.entities if each.name in _LISTS_THAT_PASSES_READ and each.text]
        unnamed = [each.name for each in self.entities if each.name[:1] == "@" and each.name[1:].isdigit()]
        needs = {name for function in module.functions for name in needs_of(function)}
        self.kept = needed(
            self.entities, [*self.staying, *lists, *needs, *unnamed * bool(needs & {*unnamed})]
        )

    def _reduced(self, entity: Entity) -> Entity:
        if entity.name in self.staying and entity.kind == "define":
            return entity.stub(
                self.allocas[entity.name], map(quote_if_odd, dict.fromkeys(self.blocks.get(entity.name, ())))
            )
        if entity.name == "!llvm.module.flags":
            texts = {each.name: each.text for each in self.originals if each.kind == "!"}
            flags = [
                n for n in re.findall(r"!\d+", entity.text) if not _READ_BY_NO_PASS.search(texts.get(n, ""))
            ]
            return entity._replace(text=f"{entity.name} = !{{{', '.join(flags)}}}\n" * bool(flags))
        entity = as_needed_by(self.staying if "blockaddress(" in entity.text else set(), entity)
        return (
            entity._replace(text=without_attachments(entity.text))
            if entity.kind in ("@", "declare")
            else entity
        )

    def is_needed(self) -> bool:
        module = self.module
        commands = commands_reading(module.run_lines, None)
        states_triple = any(each.kind == "target" and "triple" in each.text for each in self.entities)
        if states_triple and any(not command.option("mtriple") for command in commands):
            return True
        if any(
            each.kind == "module"
            or (each.kind == "target" and commands and "datalayout" in each.text and not self._is_usual(each))
            for each in self.entities
        ):
            return True
        reads_signatures = module.target is None or module.target.conventions.reads_signatures
        for entity in self.originals:
            if entity.name in self.staying:
                header = without_attachments(entity.header)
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
        return self.kept > self.staying or bool(self.blocks) or any(self.allocas.values())

    def _is_usual(self, layout: Entity) -> bool:
        return self.module.target is not None and f'"{self.module.target.data_layout}"' in layout.text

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
            f"the address of the unnamed block {block} of {name}"
            if name in self.staying
            else f"the address of a block of {name}"
            for name, blocks in self.blocks.items()
            for block in dict.fromkeys(blocks)
            if block.isdigit() or name not in self.staying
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
