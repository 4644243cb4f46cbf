"""The model as JSON. docs/json.md describes the schema."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any

from mirparse.diagnostics import Diagnostic, Location
from mirparse.model.block import MachineBasicBlock
from mirparse.model.floats import FloatImmediate
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.module import Module
from mirparse.model.statements import Attributes
from mirparse.model.value import Value

SCHEMA_VERSION = 1

_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def to_json(module: Module) -> str:
    """The whole model, on one line."""
    return "".join(json_pieces(module, module.functions))


def json_pieces(module: Module, functions: Iterable[MachineFunction]) -> Iterator[str]:
    head = {"schema": SCHEMA_VERSION, "file": module.filename, "triple": module.triple, "ir": module.ir}
    yield _dumps(head)[:-1] + ',"functions":['
    for position, function in enumerate(functions):
        yield "," * bool(position) + _dumps(_Encoder().function(function))
    yield "]}\n"


def diagnostics_json(filename: str, diagnostics: Iterable[Diagnostic]) -> str:
    def place(location: Location) -> dict[str, int]:
        return {"line": location.line, "column": location.column, "end_column": location.end_column}

    found = [
        {
            "severity": each.severity,
            "message": each.message,
            **place(each.location),
            "notes": [{"message": note.message, **place(note.location)} for note in each.notes],
        }
        for each in diagnostics
    ]
    return _dumps({"schema": SCHEMA_VERSION, "file": filename, "diagnostics": found}) + "\n"


class _Encoder:
    def __init__(self) -> None:
        self.encoded: dict[
            int, tuple[Value, dict[str, Any]]
        ] = {}  # holds each value, so that its id stays its own

    def function(self, function: MachineFunction) -> dict[str, Any]:
        infos = {register: function.register_info(register) for register in function.virtual_registers()}
        return {
            "name": function.name,
            "line": _line(function.location),
            "keys": function.encode(),
            "virtual_registers": [
                {
                    "name": register.name,
                    "class_or_bank": info.class_or_bank,
                    "type": self.any(info.type),
                    "is_bank": info.is_bank,
                }
                for register, info in infos.items()
            ],
            "blocks": list(map(self.block, function.blocks)),
        }

    def block(self, block: MachineBasicBlock) -> dict[str, Any]:
        return {
            **{
                name: self.any(held) for name, held in block.statement._asdict().items() if name != "raw_name"
            },
            "line": _line(block.location),
            "liveins": self.any(block.stated_liveins),
            "successors": self.any(block.stated_successors),
            "edges": [
                {
                    "target": edge.target.number,
                    "probability": edge.probability,
                    "inferred": edge.inferred,
                    "certain": edge.certain,
                }
                for edge in block.out_edges()
            ],
            "instructions": list(map(self.instruction, block.instructions.items)),
        }

    def instruction(self, instr: MachineInstr) -> dict[str, Any]:
        opcode, operands, flags, attributes, accesses = instr.statement
        return {
            "opcode": opcode,
            "line": instr.source.line_number(instr.offset) if instr.source else None,
            "flags": sorted(flags),
            "operands": list(map(self.value, operands)),
            "attributes": {
                name: self.any(held)
                for name, held in zip(Attributes._fields, attributes, strict=True)
                if held
            },
            "memory_operands": list(map(self.value, accesses)),
            "bundled": instr.bundled,
            "comment": instr.comment or None,
            "comments_above": instr.comments_above,
        }

    def any(self, held: object) -> Any:
        if isinstance(held, Value):
            return self.value(held)
        return (
            list(map(self.any, held))
            if isinstance(held, tuple)
            else sorted(held)
            if isinstance(held, frozenset)
            else held
        )

    def value(self, value: Value) -> dict[str, Any]:
        if id(value) not in self.encoded:
            named = {
                field.name: self.any(getattr(value, field.name)) for field in fields(value) if field.repr
            }
            if isinstance(value, FloatImmediate):
                named |= {"bits": hex(value.bits), "value": repr(value.value)}
            self.encoded[id(value)] = value, {"node": type(value).__name__, "text": value.text, **named}
        return self.encoded[id(value)][1]


def _line(location: Location | None) -> int | None:
    return location.line if location else None
