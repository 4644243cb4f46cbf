"""--find."""

from collections.abc import Callable, Iterator

from mirparse.core import Directive, MachineFunction, MachineInstr, Module
from mirparse.patterns.matching import Surroundings, match, opcode_regex
from mirparse.patterns.reading import read_pattern
from mirparse.patterns.sites import Sites


def find(node: Module | MachineFunction, pattern: str) -> Iterator[MachineInstr]:
    """The instructions in bodies that match, in order. MirError for a bad pattern."""
    wanted = read_pattern(pattern)
    opcode = opcode_regex(wanted.opcode).fullmatch
    return (
        instr
        for function in (node.functions if isinstance(node, Module) else [node])
        for around in [Surroundings(function.unique_def, function)]
        for instr in with_opcode(function, opcode)
        if match(wanted, instr.content, around) is not None
    )


def with_opcode(function: MachineFunction, is_wanted: Callable[[str], object]) -> Iterator[MachineInstr]:
    """The instructions whose opcode is wanted."""
    for block in function.blocks:
        yield from (instr for instr in block.instructions if is_wanted(instr.opcode))


def find_directives(module: Module, pattern: str) -> Iterator[Directive]:
    """The directives that spell a matching instruction."""
    wanted = read_pattern(pattern)
    sites = Sites(module, module.directives())
    for position, directive in enumerate(sites.directives):
        instr = directive.instruction if may_spell(directive, wanted.opcode) else None
        if instr and match(wanted, instr.content, sites.surroundings(position)) is not None:
            yield directive


def may_spell(directive: Directive, glob: str) -> bool:
    """A quick test that spares most directives a parse."""
    return max(glob.split("*"), key=len) in directive.comment.text
