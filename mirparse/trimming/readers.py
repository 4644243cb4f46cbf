"""What the programs in a file's RUN lines can see of its IR."""

import re
from typing import NamedTuple

from mirparse.core import Module
from mirparse.run_lines import Command, commands_reading

_STARTS = ("start-before", "start-after", "run-pass", "passes")
_PASS_ON_IR = re.compile(
    r"^(?!finalize-).*isel|irtranslator|codegenprepare|stack-protector|safe-stack|eh-?prepare|atomic-expand"
)
_WALKS_IR_BLOCKS = "machine-cse"  # it asks whether one IR block can reach another


class Readers(NamedTuple):
    """What of the IR a file's runs of llc read, beyond what every pass may."""

    emit_code: bool = False  # assembly or an object file, which shows every global
    walk_blocks: bool = False

    @classmethod
    def of(cls, module: Module) -> "Readers":
        """A file with no RUN line may yet get one for any pass."""
        runs = [command for command in commands(module) if command.name == "llc"]
        passes = [",".join(command.option("run-pass", "passes")) for command in runs]
        return cls(
            not all(command.prints_mir for command in runs),
            not runs or any(not named or _WALKS_IR_BLOCKS in named for named in passes),
        )


def commands(module: Module) -> list[Command]:
    """The commands that are given the module, or what another made of it."""
    return commands_reading(module.run_lines, module.part_name)


def starts_from_ir(llc: Command) -> bool:
    starts = llc.option(*_STARTS)
    return not starts or any(map(_PASS_ON_IR.search, starts))
