"""The last step: compact numbers and llc's layout."""

from mirparse.core import Module, unparse
from mirparse.patterns.renaming import renumber
from mirparse.trimming.simplify import simplify


def tidied(module: Module) -> str:
    renumber(module)
    for function in module.functions:
        for records in (
            function.stack,
            function.fixed_stack,
            function.constants,
            function.jump_table.entries,
        ):
            # In rising order, each new id is free.
            for number, record in enumerate(sorted(records, key=lambda each: each["id"])):
                record["id"] = number
    simplify(module)
    if module.ir:
        module.ir = "".join(line for line in module.ir.splitlines(keepends=True) if line.strip())
    return unparse(module, canonical=True)
