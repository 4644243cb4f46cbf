"""The model as JSON. docs/json.md describes the schema."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from functools import cache
from typing import Any

from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr, Module
from mirparse.diagnostics import Diagnostic, Location
from mirparse.logs.snapshot import Snapshot
from mirparse.values.base import Value
from mirparse.values.floats import FloatImmediate
from mirparse.values.statements import Instruction

SCHEMA_VERSION = 1

_FROM_DUMPS = ("slot_index", "source_position", "complaints")
_MOST_REMEMBERED = 1 << 14

_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def to_json(module: Module) -> str:
    """The whole model, on one line."""
    return "".join(json_pieces(module, module.functions, module.filename, {}))


def json_pieces(
    module: Module,
    functions: Iterable[MachineFunction],
    filename: str | None,
    snapshots: Mapping[MachineFunction, Snapshot],
) -> Iterator[str]:
    head = {"schema": SCHEMA_VERSION, "file": filename, "triple": module.triple, "ir": module.ir}
    parts = [
        {"triple": part.triple, "ir": part.ir, "functions": [each.name for each in part.functions]}
        for part in module.parts
    ]
    yield _dumps(head | ({} if module.parts == [module] else {"parts": parts}))[:-1] + ',"functions":['
    encoder = _Encoder()
    for position, function in enumerate(functions):
        encoded = encoder.function(function)
        if snapshot := snapshots.get(function):
            facts = {
                **{"pass": snapshot.pass_name, "title": snapshot.title, "when": snapshot.when},
                "cut_off": snapshot.is_cut_off,
                "complaints": [each._asdict() for each in snapshot.complaints],
            }
            encoded = _extended(encoded, "snapshot", _dumps(facts))
        yield "," * bool(position) + encoded
    yield f'],"comments":{_array(_comments(module, encoder))}}}\n'


def _extended(encoded: str, key: str, member: str) -> str:
    """An object with one more member. Values repeat, so each is encoded once and the texts are joined."""
    return f'{encoded[:-1]},"{key}":{member}}}'


def _array(items: Iterable[str]) -> str:
    return f"[{','.join(items)}]"


def _comments(module: Module, encoder: "_Encoder") -> Iterator[str]:
    directives = {each.location: each for each in module.directives() if each.location}
    for comment in module.comments():
        location = comment.location
        encoded = _dumps({"text": comment.text, "line": _line(location), "own_line": comment.has_own_line})
        if location and (directive := directives.get(location)):
            facts = {
                **{"prefix": directive.prefix, "kind": directive.kind, "pattern": directive.pattern},
                "function": directive.function and directive.function.name,
            }
            instr = encoder.instruction(directive.instruction) if directive.instruction else "null"
            encoded = _extended(encoded, "directive", _extended(_dumps(facts), "instruction", instr))
        yield encoded


def json_line(**facts: object) -> str:
    return _dumps({"schema": SCHEMA_VERSION, **facts}) + "\n"


def instruction_json(instr: MachineInstr, **facts: object) -> str:
    return _extended(json_line(**facts).rstrip(), "instruction", _Encoder().instruction(instr)) + "\n"


def diagnostics_json(filename: str, diagnostics: Iterable[Diagnostic], **facts: object) -> str:
    def place(location: Location) -> dict[str, int]:
        return {"line": location.line, "column": location.column, "end_column": location.end_column}

    found = [
        {
            "code": each.code,
            "severity": each.severity,
            "message": each.message,
            **place(each.location),
            "notes": [{"message": note.message, **place(note.location)} for note in each.notes],
            "fix": each.fix
            and {"title": each.fix.title, "edits": [edit._asdict() for edit in each.fix.edits]},
        }
        for each in diagnostics
    ]
    return json_line(file=filename, **facts, diagnostics=found)


class _Encoder:
    def __init__(self) -> None:
        self.encoded: dict[int, tuple[Value, str]] = {}  # holds each value, so that its id stays its own

    def function(self, function: MachineFunction) -> str:
        infos = {register: function.register_info(register) for register in function.virtual_registers()}
        facts = {
            "name": function.name,
            "line": _line(function.location),
            "keys": function.to_tree(),
            "virtual_registers": [
                {
                    "name": register.name,
                    "class_or_bank": info.class_or_bank,
                    "type": _plain(info.type),
                    "is_bank": info.is_bank,
                }
                for register, info in infos.items()
            ],
        }
        return _extended(_dumps(facts), "blocks", _array(map(self.block, function.blocks)))

    def block(self, block: MachineBasicBlock) -> str:
        facts = {
            **_fields(block.label),
            "line": _line(block.location),
            "liveins": _plain(tuple(block.liveins)),
            "successors": None if block.successors is None else _plain(tuple(block.successors)),
            "edges": [
                {
                    "target": edge.target.number,
                    "probability": edge.probability,
                    "inferred": edge.inferred,
                    "certain": edge.certain,
                }
                for edge in block.out_edges()
            ],
        }
        return _extended(_dumps(facts), "instructions", _array(map(self.instruction, block.instructions)))

    def instruction(self, instr: MachineInstr) -> str:
        facts: dict[str, object] = {
            "line": instr.line,
            "bundled": instr.bundled,
            "comment": instr.comment or None,
            "comments_above": instr.comments_above,
        }
        facts |= {name: fact for name in _FROM_DUMPS if (fact := getattr(instr, name))}
        if meanings := instr.meanings():
            facts["meanings"] = [{"position": at, "text": text} for at, text in meanings.items()]
        return f"{self.shared(instr.content)[:-1]},{_dumps(facts)[1:]}"

    def shared(self, value: Value) -> str:
        if id(value) not in self.encoded:
            if len(self.encoded) >= _MOST_REMEMBERED:
                self.encoded.clear()
            text = self.content(value) if isinstance(value, Instruction) else _dumps(_plain(value))
            self.encoded[id(value)] = value, text
        return self.encoded[id(value)][1]

    def content(self, content: Instruction) -> str:
        attributes = {word.replace("-", "_"): _plain(held) for word, held in content.attributes.present()}
        encoded = _dumps({"opcode": content.opcode, "flags": sorted(content.flags), "attributes": attributes})
        encoded = _extended(encoded, "operands", _array(map(self.shared, content.operands)))
        return _extended(encoded, "memory_operands", _array(map(self.shared, content.memory_operands)))


def _plain(held: object) -> Any:
    if isinstance(held, Value):
        named = {"node": type(held).__name__, "text": held.text, **_fields(held)}
        if isinstance(held, FloatImmediate):
            named |= {"bits": hex(held.bits), "value": repr(held.value)}
        return named
    if isinstance(held, tuple):
        return list(map(_plain, held))
    return sorted(held) if isinstance(held, frozenset) else held


def _fields(value: Value) -> dict[str, Any]:
    return {name: _plain(getattr(value, name)) for name in _field_names(type(value))}  # type: ignore[arg-type]


@cache
def _field_names(cls: Any) -> list[str]:
    return [field.name for field in fields(cls) if field.repr]


def _line(location: Location | None) -> int | None:
    return location.line if location else None
