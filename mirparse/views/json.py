"""The model as JSON. docs/json.md describes the schema."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields
from functools import cache, partial
from json.encoder import encode_basestring_ascii as _quoted
from operator import attrgetter
from typing import Any

from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr, Module, meanings_vary
from mirparse.diagnostics import NO_SOURCE, Diagnostic, Location
from mirparse.logs.snapshot import Snapshot
from mirparse.targets import Target
from mirparse.values.base import Value
from mirparse.values.floats import FloatImmediate
from mirparse.values.registers import VirtualRegister
from mirparse.values.statements import NO_ATTRIBUTES, Instruction

SCHEMA_VERSION = 1

_FROM_DUMPS = ("slot_index", "source_position", "complaints")
_MOST_REMEMBERED = 1 << 16
_CONSTANTS = {None: "null", False: "false", True: "true"}
_CONSTANTS_BY_ID = {id(held): text for held, text in [*_CONSTANTS.items(), ((), "[]")]}

_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def to_json(module: Module) -> str:
    """The whole model, on one line. LookupError if a part of the file could not be read."""
    module.require_whole()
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
    encoder_for = cache(_Encoder)
    for position, function in enumerate(functions):
        encoded = encoder_for(function.target).function(function)
        if snapshot := snapshots.get(function):
            facts = {
                **{"pass": snapshot.pass_name, "title": snapshot.title, "when": snapshot.when},
                "cut_off": snapshot.is_cut_off,
                "complaints": [each._asdict() for each in snapshot.complaints],
            }
            encoded = _extended(encoded, "snapshot", _dumps(facts))
        yield "," * bool(position)
        yield encoded
    yield f'],"comments":{_array(_comments(module))}}}\n'


def _extended(encoded: str, key: str, member: str) -> str:
    """An object with one more member. Values repeat, so each is encoded once and the texts are joined."""
    return f'{encoded[:-1]},"{key}":{member}}}'


def _array(items: Iterable[str]) -> str:
    return f"[{','.join(items)}]"


def _comments(module: Module) -> Iterator[str]:
    encoder = _Encoder()
    directives = {each.comment: each for each in module.directives()}
    for comment in module.comments():
        source, start, _ = comment.span()
        line = "null" if source is NO_SOURCE else source.line_number(start)
        own_line = _CONSTANTS[comment.has_own_line]
        encoded = f'{{"text":{_quoted(comment.text)},"line":{line},"own_line":{own_line}}}'
        if directives and (directive := directives.get(comment)):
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
    """Joins texts: most of a model repeats, so each distinct part of it is encoded once."""

    def __init__(self, target: Target | None = None) -> None:
        """`target` is that of all the instructions that it will be given, if that is known."""
        self.meanings_vary = cache(partial(meanings_vary, target=target))
        self.encoded = dict(_CONSTANTS_BY_ID)  # by the id of a value
        self.contents: dict[int, tuple[str, str | None]] = {}  # each with its meanings, if those are fixed
        self.infos: dict[object, str] = {}
        self.alive: list[object] = []  # so that each one's id stays its own

    def function(self, function: MachineFunction) -> str:
        facts = {"name": function.name, "line": _line(function.location), "keys": function.to_tree()}
        registers = [self.register(function, each) for each in function.virtual_registers()]
        blocks = ",".join([self.block(each) for each in function.blocks])
        return f'{_dumps(facts)[:-1]},"virtual_registers":{_array(registers)},"blocks":[{blocks}]}}'

    def register(self, function: MachineFunction, register: VirtualRegister) -> str:
        info = function.register_info(register)
        if (members := self.infos.get(info)) is None:
            its_class, its_type, is_bank = self.each(info)
            members = self.infos[info] = f'"class_or_bank":{its_class},"type":{its_type},"is_bank":{is_bank}'
        return f'{{"name":{self.any(register.name)},{members}}}'

    def block(self, block: MachineBasicBlock) -> str:
        label, successors, liveins, _, _ = block.content
        instructions = ",".join([self.instruction(each) for each in block.instructions])
        edges = [
            f'{{"target":{target.label.number},"probability":{probability!r},'
            f'"inferred":{_CONSTANTS[inferred]},"certain":{_CONSTANTS[certain]}}}'
            for _, target, probability, inferred, certain in block.out_edges()
        ]
        return (
            f"{{{self.encoded.get(id(label)) or self.remember(label, self.fields(label))},"
            f'"line":{block.line or "null"},"liveins":{self.any(liveins)},'
            f'"successors":{self.any(successors)},"other_lists":{self.any(block.other_lists)},'
            f'"edges":{_array(edges)},"instructions":[{instructions}]}}'
        )

    def instruction(self, instr: MachineInstr) -> str:
        content, meanings = self.contents.get(id(instr.content)) or self.remember_content(instr)
        comment, above = instr.comment, instr.comments_above
        return (
            f'{{{content},"line":{instr.line or "null"},"bundled":{_CONSTANTS[instr.bundled]},'
            f'"comment":{_quoted(comment) if comment else "null"},'
            f'"comments_above":{_dumps(above) if above else "[]"}'
            f"{_from_dump(instr) if instr.slot_index or instr.source_position or instr.complaints else ''}"
            f"{_meanings(instr) if meanings is None else meanings}}}"
        )

    def remember_content(self, instr: MachineInstr) -> tuple[str, str | None]:
        content = instr.content
        encoded = self.content(content), None if self.meanings_vary(content.opcode) else _meanings(instr)
        self.keep(content)
        self.contents[id(content)] = encoded
        return encoded

    def content(self, content: Instruction) -> str:
        """Without the braces."""
        attributes = ""
        if content.attributes is not NO_ATTRIBUTES:
            stated = content.attributes.present()
            attributes = ",".join([f'"{word.replace("-", "_")}":{self.any(held)}' for word, held in stated])
        flags = self.any(content.flags) if content.flags else "[]"
        accesses = ",".join(self.each(content.memory_operands)) if content.memory_operands else ""
        return (
            f'"opcode":{_quoted(content.opcode)},"flags":{flags},"attributes":{{{attributes}}},'
            f'"operands":[{",".join(self.each(content.operands))}],"memory_operands":[{accesses}]'
        )

    def each(self, items: Iterable[object]) -> list[str]:
        known = self.encoded.get
        return [known(id(item)) or self.any(item) for item in items]

    def any(self, held: object) -> str:
        if type(held) is int:
            return str(held)
        if type(held) is str:
            return _quoted(held)
        if known := self.encoded.get(id(held)):
            return known
        if isinstance(held, Value):
            return self.remember(held, self.value(held))
        if isinstance(held, tuple):
            return _array(self.each(held))
        if isinstance(held, frozenset):
            return self.remember(held, _array(self.each(sorted(held))))
        return _dumps(held)

    def value(self, value: Value) -> str:
        members = self.fields(value)
        return f'{{"node":"{type(value).__name__}","text":{_quoted(value.text)},{members}}}'

    def fields(self, value: Value) -> str:
        if type(value) is FloatImmediate:
            plain = {name: getattr(value, name) for name in _field_names(FloatImmediate)}
            return _dumps(plain | {"bits": hex(value.bits), "value": repr(value.value)})[1:-1]
        form, read = _layout(type(value))  # type: ignore[arg-type]
        return form % tuple(self.each(read(value)))

    def remember(self, held: object, text: str) -> str:
        self.keep(held)
        self.encoded[id(held)] = text
        return text

    def keep(self, held: object) -> None:
        if len(self.alive) >= _MOST_REMEMBERED:
            self.alive.clear()
            self.contents.clear()
            self.encoded.clear()
            self.encoded |= _CONSTANTS_BY_ID
        self.alive.append(held)


def _from_dump(instr: MachineInstr) -> str:
    """The members that only a log has, each after a comma."""
    return "".join(f',"{name}":{_dumps(fact)}' for name in _FROM_DUMPS if (fact := getattr(instr, name)))


def _meanings(instr: MachineInstr) -> str:
    """That member after a comma, if it has any."""
    if not (meanings := instr.meanings()):
        return ""
    listed = [f'{{"position":{position},"text":{_quoted(text)}}}' for position, text in meanings.items()]
    return f',"meanings":{_array(listed)}'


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
