"""The model as JSON. docs/json.md describes the schema."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from functools import cache
from typing import TYPE_CHECKING, Any

from mirparse.diagnostics import Diagnostic, Location
from mirparse.model.block import MachineBasicBlock
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.module import Module
from mirparse.values.base import Value
from mirparse.values.floats import FloatImmediate

if TYPE_CHECKING:
    from mirparse.logs.snapshot import Snapshot

SCHEMA_VERSION = 1

_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def to_json(module: Module) -> str:
    """The whole model, on one line."""
    return "".join(json_pieces(module, module.functions, module.filename, {}))


def json_pieces(
    module: Module,
    functions: Iterable[MachineFunction],
    filename: str | None,
    snapshots: "Mapping[MachineFunction, Snapshot]",
) -> Iterator[str]:
    head = {"schema": SCHEMA_VERSION, "file": filename, "triple": module.triple, "ir": module.ir}
    parts = [
        {"triple": part.triple, "ir": part.ir, "functions": [each.name for each in part.functions]}
        for part in module.parts
    ]
    yield _dumps(head | ({} if module.parts == [module] else {"parts": parts}))[:-1] + ',"functions":['
    for position, function in enumerate(functions):
        encoded = _Encoder().function(function)
        if snapshot := snapshots.get(function):
            encoded["snapshot"] = {
                **{"pass": snapshot.pass_name, "title": snapshot.title, "when": snapshot.when},
                **{
                    "cut_off": snapshot.is_cut_off,
                    "complaints": [each._asdict() for each in snapshot.complaints],
                },
            }
        yield "," * bool(position) + _dumps(encoded)
    yield f'],"comments":{_dumps(_comments(module))}}}\n'


def _comments(module: Module) -> list[dict[str, Any]]:
    directives = {each.location: each for each in module.directives() if each.location}
    found: list[dict[str, Any]] = []
    for comment in module.comments():
        location = comment.location
        found.append({"text": comment.text, "line": _line(location), "own_line": comment.has_own_line})
        if location and (directive := directives.get(location)):
            instr = directive.instruction
            found[-1]["directive"] = {
                "prefix": directive.prefix,
                "kind": directive.kind,
                "pattern": directive.pattern,
                "function": directive.function and directive.function.name,
                "instruction": instr and _Encoder().instruction(instr),
            }
    return found


def json_line(**facts: object) -> str:
    return _dumps({"schema": SCHEMA_VERSION, **facts}) + "\n"


def instruction_json(instr: MachineInstr, **facts: object) -> str:
    return json_line(**facts, instruction=_Encoder().instruction(instr))


def diagnostics_json(filename: str, diagnostics: Iterable[Diagnostic]) -> str:
    def place(location: Location) -> dict[str, int]:
        return {"line": location.line, "column": location.column, "end_column": location.end_column}

    found = [
        {
            "severity": each.severity,
            "message": each.message,
            **place(each.location),
            "notes": [{"message": note.message, **place(note.location)} for note in each.notes],
            "fix": each.fix
            and {"title": each.fix.title, "edits": [edit._asdict() for edit in each.fix.edits]},
        }
        for each in diagnostics
    ]
    return json_line(file=filename, diagnostics=found)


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
            "keys": function.to_tree(),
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
            **self.fields(block.label),
            "line": _line(block.location),
            "liveins": self.any(tuple(block.liveins)),
            "successors": None if block.successors is None else self.any(tuple(block.successors)),
            "edges": [
                {
                    "target": edge.target.number,
                    "probability": edge.probability,
                    "inferred": edge.inferred,
                    "certain": edge.certain,
                }
                for edge in block.out_edges()
            ],
            "instructions": list(map(self.instruction, block.instructions)),
        }

    def instruction(self, instr: MachineInstr) -> dict[str, Any]:
        content = instr.content
        dumped = {
            "slot_index": instr.slot_index,
            "source_position": instr.source_position,
            "complaints": instr.complaints,
        }
        return {
            "opcode": content.opcode,
            "line": instr.line,
            "flags": sorted(content.flags),
            "operands": list(map(self.value, content.operands)),
            "attributes": {
                word.replace("-", "_"): self.any(held) for word, held in content.attributes.present()
            },
            "memory_operands": list(map(self.value, content.memory_operands)),
            "bundled": instr.bundled,
            "comment": instr.comment or None,
            "comments_above": instr.comments_above,
            **{name: fact for name, fact in dumped.items() if fact},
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

    def fields(self, value: Value) -> dict[str, Any]:
        return {
            name: self.any(getattr(value, name))
            for name in _field_names(type(value))  # type: ignore[arg-type]
        }

    def value(self, value: Value) -> dict[str, Any]:
        if id(value) not in self.encoded:
            named = self.fields(value)
            if isinstance(value, FloatImmediate):
                named |= {"bits": hex(value.bits), "value": repr(value.value)}
            self.encoded[id(value)] = value, {"node": type(value).__name__, "text": value.text, **named}
        return self.encoded[id(value)][1]


@cache
def _field_names(cls: Any) -> list[str]:
    return [field.name for field in fields(cls) if field.repr]


def _line(location: Location | None) -> int | None:
    return location.line if location else None
