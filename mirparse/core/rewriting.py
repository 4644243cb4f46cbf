"""Edits that reach across a function. A reference follows wherever it stands, or the edit is refused."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from mirparse.core.keys import Record
from mirparse.core.parts import OperandLike, as_operand
from mirparse.core.sequences import Node
from mirparse.targets.conventions import BLOCK_NUMBER_KEYS
from mirparse.values.base import Change, Value, amended
from mirparse.values.operands import BlockRef
from mirparse.values.references import referent, retargeted
from mirparse.values.registers import PhysicalRegister, Register, RegisterOperand, VirtualRegister
from mirparse.values.types import LowLevelType

if TYPE_CHECKING:
    from mirparse.core.function import MachineFunction


def nodes_naming(function: "MachineFunction", referents: Iterable[str]) -> set[Node]:
    """Those that mention any of these, and those that hold plain trees and so might."""
    usage = function._usage
    found = [usage.nodes(role, name) for name in referents for role in ("def", "use", "named")]
    return set[Node]().union(usage.nodes("opaque", None), *found)


def rewrite_mentions(function: "MachineFunction", referents: Iterable[str], change: Change) -> None:
    for node in nodes_naming(function, referents):
        node._rewrite(change)


def is_mentioned(function: "MachineFunction", name: str) -> bool:
    return any(
        referent(each) == name
        for node in nodes_naming(function, [name])
        for value in node._values()
        for each in value.walk()
    )


def _retarget(function: "MachineFunction", moves: Mapping[str, int]) -> None:
    def change(value: Value) -> Value:
        name = referent(value)
        return retargeted(value, moves[name]) if name and name in moves else value

    rewrite_mentions(function, moves, change)


def _require_no_capture(function: "MachineFunction", ref: Value) -> None:
    if is_mentioned(function, name := str(referent(ref))):
        raise ValueError(f"{name} is gone but still mentioned, and those mentions would come to name another")


def renumber_blocks(function: "MachineFunction", numbers: Mapping[int, int]) -> None:
    blocks = {old: function.block(old) for old, new in numbers.items() if old != new}
    fresh = [new for new in numbers.values() if new not in numbers]
    if len(set(numbers.values())) < len(numbers) or any(map(function.blocks.get, fresh)):
        raise ValueError("two blocks would have the same number")
    for new in fresh:
        if not isinstance(new, int) or not 0 <= new < 1 << 32:
            raise ValueError(f"{new!r} cannot be a block's number")
        _require_no_capture(function, BlockRef(new))
    with function.blocks._rekeying(blocks.values()):
        for old, block in blocks.items():
            with block._changing():
                block._label = amended(block._label, number=numbers[old])
    _retarget(function, {f"%bb.{old}": numbers[old] for old in blocks})
    info = function._keys.get("machineFunctionInfo")
    for name in info.keys() & BLOCK_NUMBER_KEYS if isinstance(info, dict) else ():
        if isinstance(table := function.machine_function_info[name], dict):
            function.machine_function_info[name] = type(table)(
                {
                    str(numbers.get(int(k), k)) if k.isdigit() else k: numbers.get(v, v)
                    for k, v in table.items()
                }
            )


def relabel(function: "MachineFunction", record: Any, key: str, held: object) -> None:
    """Assign the id or the name of a stack object, a constant, a jump table or a register's entry."""
    if key == "name":
        name = record["name"]
        record._store(key, held)
        if record["name"] != name:
            function._refresh_names(record.ref)
    elif key not in record._keys or not isinstance(held, int):
        record._store(key, held)
    elif held != record.id:
        old: Value = record.ref
        if record._owner.get(record.id) is not record:  # a copy that is about to get its own id
            record._store(key, held)
        elif record._owner.get(held) is not None:
            raise ValueError(f"{retargeted(old, held)} is already in use")
        elif _shares_its_id(record):
            record._store(key, held)
        elif isinstance(old, VirtualRegister):
            rename_registers(function, {old: VirtualRegister(held)})
        else:
            _require_no_capture(function, retargeted(old, held))
            record._store(key, held)
            _retarget(function, {str(referent(old)): held})


def _shares_its_id(record: Record) -> bool:
    records = record._owner
    return len(records._by_key) < len(records) and sum(each["id"] == record["id"] for each in records) > 1


def restate_register(
    function: "MachineFunction", register: Register, class_or_bank: str | None, type: LowLevelType | None
) -> None:
    if not isinstance(register, VirtualRegister):
        raise ValueError(f"{register} is physical, so it has no class or type")

    def restated(value: Value) -> Value:
        if not (isinstance(value, RegisterOperand) and value.register == register):
            return value
        stated = value.class_or_bank and (class_or_bank or value.class_or_bank)
        return amended(value, class_or_bank=stated, type=value.type and (type or value.type))

    info, usage = function.register_info(register), function._usage
    rewrite_mentions(function, [register.text], restated)
    with function._changing():
        _remember(function, register, class_or_bank or info.class_or_bank, type or info.type)
        usage.contested.discard(register.name)
    if class_or_bank and (entry := function.registers.get(register.name)):
        entry.class_or_bank = class_or_bank


def _remember(
    function: "MachineFunction", register: Register, class_or_bank: str | None, type: LowLevelType | None
) -> None:
    usage = function._usage
    usage.classes.pop(register.name, None)
    usage.types.pop(register.name, None)
    if class_or_bank:
        usage.classes[register.name] = class_or_bank
    if type:
        usage.types[register.name] = type


def replace_uses(function: "MachineFunction", old: Register, given: OperandLike) -> None:
    new = as_operand(given)
    bare = new
    if isinstance(new, RegisterOperand):
        bare = RegisterOperand(new.register, subregister=new.subregister)
    uses = function.uses(old)
    replacements = [mention._replacement(bare.text) for mention in uses]  # any of which may be refused
    for instr, _, use in uses:
        if use.subregister and isinstance(new, RegisterOperand) and new.subregister:
            raise ValueError(f"{new} cannot stand for a subregister of {old} in: {instr}")
    for mention, replacement in zip(uses, replacements, strict=True):
        mention.instr.operands[mention.position] = replacement if isinstance(new, RegisterOperand) else new
    if uses and isinstance(new, RegisterOperand) and isinstance(new.register, VirtualRegister):
        # It may now be read after what used to be its last use.
        for instr, position, operand in function._mentions("kill", [new.register]) + function.defs(
            new.register
        ):
            if operand.flags & {"killed", "dead"}:
                instr.operands[position] = amended(operand, flags=operand.flags - {"killed", "dead"})


def rename_registers(function: "MachineFunction", names: Mapping[Register, Register]) -> None:
    targets = [new for new in names.values() if isinstance(new, VirtualRegister)]
    if len(set(targets)) < len(targets):
        raise ValueError("two registers would have the same name")
    names = {old: new for old, new in names.items() if old != new}
    _require_renamable(function, names)
    virtual = {old: new for old, new in names.items() if isinstance(old, VirtualRegister)}
    infos = {old: function.register_info(old) for old in virtual}
    entries = [(entry, new) for old, new in virtual.items() if (entry := function.registers.get(old.name))]
    for new in virtual.values():
        if (
            isinstance(new, VirtualRegister)
            and new not in names
            and (unused := function.registers.get(new.name))
        ):
            unused.erase()
    for entry, new in entries:
        if not isinstance(new.name, int):
            entry.erase()
    kept: list[tuple[Record, Register]] = [pair for pair in entries if isinstance(pair[1].name, int)]
    with function.registers._rekeying(entry for entry, _ in kept):  # type: ignore[misc]
        for record, new in kept:
            with record._changing():
                record._keys = {**record._keys, "id": new.name}

    def renamed(value: Value) -> Value:
        if isinstance(value, RegisterOperand):  # its register has been renamed by now
            is_bare = isinstance(value.register, PhysicalRegister) and value.register in made_physical
            return amended(value, class_or_bank=None, type=None) if is_bare else value
        return names.get(value, value) if isinstance(value, Register) else value

    made_physical = {new for new in virtual.values() if isinstance(new, PhysicalRegister)}
    rewrite_mentions(function, [old.text for old in names], renamed)
    for old in virtual:
        _remember(function, old, None, None)
    for old, new in virtual.items():
        if isinstance(new, VirtualRegister):
            _remember(function, new, infos[old].class_or_bank, infos[old].type)
            function._usage.contested.discard(new.name)


def _require_renamable(function: "MachineFunction", names: Mapping[Register, Register]) -> None:
    for old, new in names.items():
        if isinstance(new, VirtualRegister):
            if isinstance(old, PhysicalRegister):
                raise ValueError(f"the physical register {old} cannot become a virtual one")
            if new not in names and is_mentioned(function, new.text):
                raise ValueError(f"{new} is already in use; replace_uses merges two registers")
        if isinstance(old, PhysicalRegister) or isinstance(new.name, int):
            continue
        mentions = function.defs(old) + function.uses(old)
        if isinstance(new, PhysicalRegister) and any(each.operand.subregister for each in mentions):
            raise ValueError("a register that is used through a subregister cannot become a physical one")
        for record in function._usage.nodes("named", old.text):
            for name, kind, held in record._own_keys() if isinstance(record, Record) else ():
                takes_physical = isinstance(new, PhysicalRegister) and name == "preferred-register"
                if old in kind.values(held) and name in record.KEYS and not takes_physical:
                    raise ValueError(f"{old} stands in the key '{name}', which takes only numbered registers")
