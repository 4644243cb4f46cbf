"""The model as JSON. docs/json.md describes the schema."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields
from itertools import chain, takewhile
from typing import Any

from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr, Module, RegisterInfo
from mirparse.diagnostics import NO_SOURCE, Diagnostic, Location
from mirparse.logs.snapshot import Snapshot
from mirparse.memo import IdentityMemo, Memo, memoized
from mirparse.targets import Target
from mirparse.values.base import Value
from mirparse.values.floats import FloatImmediate
from mirparse.values.statements import Attributes
from mirparse.views.by_content import ByContent

SCHEMA_VERSION = 1

_FROM_DUMPS = ("slot_index", "source_position", "complaints")

Members = dict[str, object]
Contents = Callable[[MachineInstr], str]


def to_json(module: Module) -> str:
    """The whole model, on one line. LookupError if a part of the file could not be read."""
    module.require_whole()
    return "".join(joined([json_pieces(module, module.functions, module.filename, {})]))


def joined(shares: list[Iterable[str]]) -> Iterator[str]:
    """The object, from the pieces of each share of a file. Each lists its comments after an empty piece."""
    rests = list(map(iter, shares))
    for rest in rests:
        yield from takewhile(bool, rest)
    yield f'],"comments":{_array(chain.from_iterable(rests))}}}\n'


def json_pieces(
    module: Module,
    functions: Iterable[MachineFunction],
    filename: str | None,
    snapshots: Mapping[MachineFunction, Snapshot],
    is_first: bool = True,
) -> Iterator[str]:
    """For `joined`. Only a file's first share tells of what stands above the functions."""
    head: Members = {"schema": SCHEMA_VERSION, "file": filename, "triple": module.triple, "ir": module.ir}
    parts = [
        {"triple": part.triple, "ir": part.ir, "functions": [each.name for each in part.functions]}
        for part in module.parts
    ]
    head |= {} if module.parts == [module] else {"parts": parts}
    yield _dumps(head)[:-1] + ',"functions":[' if is_first else ","
    for position, function in enumerate(functions):
        encoded = _function(function)
        if snapshot := snapshots.get(function):
            facts = {
                **{"pass": snapshot.pass_name, "title": snapshot.title, "when": snapshot.when},
                "cut_off": snapshot.is_cut_off,
                "complaints": [each._asdict() for each in snapshot.complaints],
            }
            encoded = _extended(encoded, "snapshot", _dumps(facts))
        yield from (",", encoded) if position else (encoded,)
    yield ""
    yield from _comments(module, [module] if is_first else module.functions)


def _extended(encoded: str, key: str, member: str) -> str:
    """An object with one more member. Most of a model repeats, so its texts are made once and joined."""
    return f'{encoded[:-1]},"{key}":{member}}}'


def _with_array(encoded: str, key: str, items: Iterable[str]) -> str:
    return f'{encoded[:-1]},"{key}":[{",".join(items)}]}}'


def _array(items: Iterable[str]) -> str:
    return f"[{','.join(items)}]"


def _comments(module: Module, nodes: Iterable[Module | MachineFunction]) -> Iterator[str]:
    directives = {each.comment: each for each in module.directives()}
    for comment in (each for node in nodes for each in node.comments()):
        source, start, _ = comment.span()
        line = None if source is NO_SOURCE else source.line_number(start)
        own_line = "true" if comment.has_own_line else "false"
        encoded = f'{{"text":{_words[comment.text]},"line":{line or "null"},"own_line":{own_line}}}'
        if directives and (directive := directives.get(comment)):
            facts = {
                **{"prefix": directive.prefix, "kind": directive.kind, "pattern": directive.pattern},
                "function": directive.function and directive.function.name,
            }
            instr = "null"
            if directive.instruction:
                instr = _instruction(_contents((directive.function or module).target), directive.instruction)
            encoded = _extended(encoded, "directive", _extended(_dumps(facts), "instruction", instr))
        yield encoded


def json_line(**facts: object) -> str:
    return _dumps({"schema": SCHEMA_VERSION, **facts}) + "\n"


def instruction_json(instr: MachineInstr, **facts: object) -> str:
    encoded = _instruction(_content, instr)
    return _extended(json_line(**facts).rstrip(), "instruction", encoded) + "\n"


def diagnostics_json(filename: str, diagnostics: Iterable[Diagnostic], **facts: object) -> str:
    def place(location: Location) -> dict[str, int]:
        return {"line": location.line, "column": location.column, "end_column": location.end_column}

    found = [
        {
            "code": each.code,
            "severity": each.severity,
            "message": each.message,
            **place(each.location),
            **({"function": each.function, "pass": each.pass_name} if each.function else {}),
            "notes": [{"message": note.message, **place(note.location)} for note in each.notes],
            "fix": each.fix
            and {"title": each.fix.title, "edits": [edit._asdict() for edit in each.fix.edits]},
        }
        for each in diagnostics
    ]
    return json_line(file=filename, **facts, diagnostics=found)


def _function(function: MachineFunction) -> str:
    facts = {
        "name": function.name,
        "line": function.location and function.location.line,
        "keys": function.to_tree(),
    }
    registers = (
        f'{{"name":{_words[each.name]},{_info_members[function.register_info(each)]}}}'
        for each in function.virtual_registers()
    )
    encoded = _with_array(_dumps(facts), "virtual_registers", registers)
    contents = _contents(function.target)
    return _with_array(encoded, "blocks", [_block(contents, each) for each in function.blocks])


def _block(contents: Contents, block: MachineBasicBlock) -> str:
    label, successors, liveins, _, _ = block.content
    edges = [
        {"target": target.label.number, "probability": probability, "inferred": inferred, "certain": certain}
        for _, target, probability, inferred, certain in block.out_edges()
    ]
    facts = {
        "line": block.line,
        "liveins": liveins,
        "successors": successors,
        "other_lists": block.other_lists,
        "edges": edges,
    }
    instructions = [_instruction(contents, each) for each in block.instructions]
    return _with_array(_dumps(_label_fields(label) | facts), "instructions", instructions)


def _instruction(contents: Contents, instr: MachineInstr) -> str:
    comment, above = instr.comment, instr.comments_above
    encoded = (
        f'{{{contents(instr)},"line":{instr.line or "null"},'
        f'"bundled":{"true" if instr.bundled else "false"},'
        f'"comment":{_dumps(comment) if comment else "null"},'
        f'"comments_above":{_dumps(above) if above else "[]"}}}'
    )
    for name in _FROM_DUMPS:
        if fact := getattr(instr, name):
            encoded = _extended(encoded, name, _dumps(fact))
    return encoded


@memoized(4)
def _contents(target: Target | None) -> Contents:
    return ByContent(target, _content).of


def _content(instr: MachineInstr) -> str:
    """The members that an instruction has wherever it stands."""
    content = instr.content
    members = (
        f'"opcode":{_words[content.opcode]},"flags":{_words[content.flags]},'
        f'"attributes":{_attributes(content.attributes)},'
        f'"operands":{_array(map(_value, content.operands))},'
        f'"memory_operands":{_array(map(_value, content.memory_operands))}'
    )
    listed = [f'{{"position":{at},"text":{_words[text]}}}' for at, text in instr.meanings().items()]
    return f'{members},"meanings":{_array(listed)}' if listed else members


def _present(attributes: Attributes) -> str:
    return _dumps({word.replace("-", "_"): held for word, held in attributes.present()})


def _fields(value: Value) -> Members:
    members = {name: getattr(value, name) for name in _field_names[type(value)]}
    if type(value) is FloatImmediate:
        members |= {"bits": hex(value.bits), "value": repr(value.value)}
    return members


def _plain(held: Value | frozenset[str]) -> object:
    if isinstance(held, frozenset):
        return sorted(held)
    return {"node": type(held).__name__, "text": held.text, **_fields(held)}


_dumps = json.JSONEncoder(
    separators=(",", ":"), check_circular=False, default=IdentityMemo[Any, object](_plain).of
).encode
_field_names = Memo[type[Value], list[str]](lambda kind: [each.name for each in fields(kind) if each.repr])
_words = Memo[str | int | frozenset[str], str](_dumps)
_value = IdentityMemo[Value, str](_dumps).of
_attributes = IdentityMemo[Attributes, str](_present).of
_label_fields = IdentityMemo[Value, Members](_fields).of
_info_members = Memo[RegisterInfo, str](lambda info: _dumps(info._asdict())[1:-1])
