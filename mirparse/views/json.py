"""The model as JSON. docs/json.md describes the schema."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields
from functools import cache
from json.encoder import encode_basestring_ascii as _quoted
from operator import attrgetter
from typing import Any

from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr, Module
from mirparse.diagnostics import Diagnostic, Location
from mirparse.logs.snapshot import Snapshot
from mirparse.values.base import Value
from mirparse.values.floats import FloatImmediate
from mirparse.values.registers import VirtualRegister
from mirparse.values.statements import NO_ATTRIBUTES, Instruction

SCHEMA_VERSION = 1

_FROM_DUMPS = ("slot_index", "source_position", "complaints")
_MOST_REMEMBERED = 1 << 16
_CONSTANTS = {None: "null", False: "false", True: "true"}

_from_dump = attrgetter(*_FROM_DUMPS)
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
        yield "," * bool(position)
        yield encoded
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
        if directives and location and (directive := directives.get(location)):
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
    """Joins texts, as values repeat: each is encoded once, and a call of the json module costs too much."""

    def __init__(self) -> None:
        self.encoded: dict[int, str] = {}
        self.values: list[Value] = []  # so that each one's id stays its own

    def function(self, function: MachineFunction) -> str:
        facts = {"name": function.name, "line": _line(function.location), "keys": function.to_tree()}
        registers = [self.register(function, each) for each in function.virtual_registers()]
        blocks = ",".join(map(self.block, function.blocks))
        return f'{_dumps(facts)[:-1]},"virtual_registers":{_array(registers)},"blocks":[{blocks}]}}'

    def register(self, function: MachineFunction, register: VirtualRegister) -> str:
        its_class, its_type, is_bank = map(self.any, function.register_info(register))
        name = self.any(register.name)
        return f'{{"name":{name},"class_or_bank":{its_class},"type":{its_type},"is_bank":{is_bank}}}'

    def block(self, block: MachineBasicBlock) -> str:
        successors, instructions = block.successors, ",".join(map(self.instruction, block.instructions))
        edges = [
            f'{{"target":{target.number},"probability":{probability!r},'
            f'"inferred":{_CONSTANTS[inferred]},"certain":{_CONSTANTS[certain]}}}'
            for _, target, probability, inferred, certain in block.out_edges()
        ]
        return (
            f'{{{self.fields(block.label)},"line":{self.any(_line(block.location))},'
            f'"liveins":{self.any(tuple(block.liveins))},'
            f'"successors":{self.any(None if successors is None else tuple(successors))},'
            f'"edges":{_array(edges)},"instructions":[{instructions}]}}'
        )

    def instruction(self, instr: MachineInstr) -> str:
        content, comment, above = instr.content, instr.comment, instr.comments_above
        rare: dict[str, object] = {}
        if any(from_dump := _from_dump(instr)):
            rare = {name: fact for name, fact in zip(_FROM_DUMPS, from_dump, strict=True) if fact}
        more = f",{_dumps(rare)[1:-1]}" if rare else ""
        if meanings := instr.meanings():
            listed = [f'{{"position":{at},"text":{_quoted(text)}}}' for at, text in meanings.items()]
            more += f',"meanings":{_array(listed)}'
        return (
            f"{{{self.encoded.get(id(content)) or self.remember(content, self.content(content))},"
            f'"line":{instr.line or "null"},"bundled":{_CONSTANTS[instr.bundled]},'
            f'"comment":{_quoted(comment) if comment else "null"},'
            f'"comments_above":{_dumps(above) if above else "[]"}{more}}}'
        )

    def content(self, content: Instruction) -> str:
        """Without the braces."""
        stated = () if content.attributes is NO_ATTRIBUTES else content.attributes.present()
        attributes = ",".join([f'"{word.replace("-", "_")}":{self.any(held)}' for word, held in stated])
        return (
            f'"opcode":{_quoted(content.opcode)},"flags":{self.any(content.flags)},"attributes":{{{attributes}}},'
            f'"operands":{self.any(content.operands)},"memory_operands":{self.any(content.memory_operands)}'
        )

    def any(self, held: object) -> str:
        if held is None or held is False or held is True:
            return _CONSTANTS[held]
        if type(held) is str:
            return _quoted(held)
        if type(held) is int:
            return str(held)
        if isinstance(held, Value):
            return self.encoded.get(id(held)) or self.remember(held, self.value(held))
        if isinstance(held, tuple):
            known = self.encoded.get
            return f"[{','.join([known(id(each)) or self.any(each) for each in held])}]" if held else "[]"
        if isinstance(held, frozenset):
            return self.any(tuple(sorted(held)))
        return _dumps(held)

    def value(self, value: Value) -> str:
        members = self.fields(value)
        return f'{{"node":"{type(value).__name__}","text":{_quoted(value.text)},{members}}}'

    def fields(self, value: Value) -> str:
        if type(value) is FloatImmediate:
            spelled = {"bits": hex(value.bits), "value": repr(value.value)}
            return _dumps({name: getattr(value, name) for name in _field_names(FloatImmediate)} | spelled)[
                1:-1
            ]
        form, read = _layout(type(value))  # type: ignore[arg-type]
        return form % tuple(map(self.any, read(value)))

    def remember(self, value: Value, text: str) -> str:
        if len(self.values) >= _MOST_REMEMBERED:
            self.encoded.clear()
            self.values.clear()
        self.encoded[id(value)] = text
        self.values.append(value)
        return text


def _field_names(cls: type[Value]) -> list[str]:
    return [field.name for field in fields(cls) if field.repr]


@cache
def _layout(cls: Any) -> tuple[str, Callable[[Value], tuple[object, ...]]]:
    """A format for the members of a kind of value, and what reads their fields."""
    names = _field_names(cls)
    read = attrgetter(*names)
    return ",".join(f'"{name}":%s' for name in names), read if names[1:] else lambda value: (read(value),)


def _line(location: Location | None) -> int | None:
    return location.line if location else None
