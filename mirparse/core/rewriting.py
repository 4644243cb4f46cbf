"""Edits that reach across a function. A reference follows wherever it stands, or the edit is refused."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from operator import is_
from os.path import commonprefix
from typing import TYPE_CHECKING, Any

from mirparse.core import mentions
from mirparse.core.instruction import MachineInstr
from mirparse.core.keys import Record, RecordList
from mirparse.core.parts import OperandLike, as_operand
from mirparse.core.records import Constant, FixedStackObject, JumpTableEntry, RegisterEntry, StackObject
from mirparse.core.sequences import Node
from mirparse.memo import IdentityMemo
from mirparse.targets.conventions import BLOCK_NUMBER_KEYS
from mirparse.values.base import Change, Value
from mirparse.values.operands import BlockRef
from mirparse.values.references import referent, retargeted
from mirparse.values.registers import PhysicalRegister, Register, RegisterOperand, VirtualRegister
from mirparse.values.statements import Instruction
from mirparse.values.types import LowLevelType

if TYPE_CHECKING:
    from mirparse.core.function import MachineFunction


Moves = Sequence[tuple[Register, Register]]  # from old to new

_SCANNED_PER_NAME = 50  # instructions; up to this, looking at each is cheaper than building the index
_NUMBERED = (RegisterEntry, FixedStackObject, StackObject, Constant, JumpTableEntry)
_PLAIN = frozenset({int, bool, str})


def _nodes_naming(function: "MachineFunction", names: Collection[str]) -> Iterable[Node]:
    """The nodes that may mention any of these referents."""
    most, blocks = _SCANNED_PER_NAME * len(names), function.blocks._items
    if (
        len(blocks) < most > sum(len(each._instructions._items) for each in blocks)
        and not function.is_partial
    ):
        return _scan(function, commonprefix(list(names)))  # noqa: RUF071
    usage = function._usage
    found = [usage.nodes(role, name) for name in names for role in ("def", "use", "named")]
    return set[Node]().union(usage.nodes("opaque", None), *found)


def _scan(function: "MachineFunction", prefix: str) -> list[Node]:
    nodes: list[Node] = [
        record
        for record in function.records()
        if record._holds_trees or not _PLAIN.issuperset(map(type, filter(None, record._keys.values())))
    ]
    for block in function.blocks._items:
        if prefix in "".join([value.text for value in block._values()]):
            nodes.append(block)
        nodes += [instr for instr in block._instructions._items if prefix in instr._content.text]
    return nodes


def rewrite_mentions(function: "MachineFunction", names: Collection[str], change: Change) -> None:
    rewritten = _once_for_each(change)
    for node in _nodes_naming(function, names) if names else ():
        if type(node) is not MachineInstr:
            node._rewrite(change)
        elif (content := rewritten(node._content)) is not node._content:
            with node._changing():
                node._take_content(content)


def _once_for_each(change: Change) -> Callable[[Instruction], Instruction]:
    """Like `Instruction.rewrite`, but an operand that many share is rewritten once, and stays shared."""
    once = IdentityMemo[Value, Any](lambda value: value.rewrite(change)).of

    def rewritten(old: Instruction) -> Instruction:
        parts = (*old.operands, old.attributes, *old.memory_operands)
        new, count = list(map(once, parts)), len(old.operands)
        if all(map(is_, new, parts)):
            return old
        return Instruction(old.opcode, tuple(new[:count]), old.flags, new[count], tuple(new[count + 1 :]))

    return rewritten


def _mentioned(function: "MachineFunction", names: Collection[str]) -> list[str]:
    """The referents, of these, that something names."""
    nodes = _nodes_naming(function, names) if names else ()
    values = {id(value): value for node in nodes for value in node._values()}
    found = {referent(each) for value in values.values() for each in value.walk()}
    return [name for name in names if name in found]


def _retarget(function: "MachineFunction", moves: Mapping[str, int]) -> None:
    def change(value: Value) -> Value:
        name = referent(value)
        return retargeted(value, moves[name]) if name and name in moves else value

    rewrite_mentions(function, moves, change)


def require_readable(function: "MachineFunction", refs: Iterable[Value]) -> None:
    """LookupError if a line that could not be read names one, as it could not follow an edit."""
    if function.is_partial:
        _nodes_naming(function, [str(referent(ref)) for ref in refs])


def _require_no_capture(function: "MachineFunction", refs: Iterable[Value]) -> None:
    for name in _mentioned(function, [str(referent(ref)) for ref in refs]):
        raise ValueError(f"{name} is gone but still mentioned, and those mentions would come to name another")


def renumber_blocks(function: "MachineFunction", numbers: Mapping[int, int]) -> None:
    blocks = {old: function.block(old) for old, new in numbers.items() if old != new}
    fresh = [new for new in numbers.values() if new not in numbers]
    if len(set(numbers.values())) < len(numbers) or any(map(function.blocks.get, fresh)):
        raise ValueError("two blocks would have the same number")
    for new in fresh:
        if not isinstance(new, int) or not 0 <= new < 1 << 32:
            raise ValueError(f"{new!r} cannot be a block's number")
    require_readable(function, map(BlockRef, blocks))
    _require_no_capture(function, map(BlockRef, fresh))
    with function.blocks._rekeying(blocks.values()):
        for old, block in blocks.items():
            with block._changing():
                block._label = block._label.replace(number=numbers[old])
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


def relabel(function: "MachineFunction", record: Record, key: str, held: object) -> None:
    """Assign the id or the name of a stack object, a constant, a jump table or a register's entry."""
    if not isinstance(record, _NUMBERED) or "id" not in record:
        record._store(key, held)
        return
    if held != record[key]:
        require_readable(function, [record.ref])
    if key == "name":
        name = record["name"]
        record._store(key, held)
        if record["name"] != name:
            function._refresh_names(record.ref)
    elif isinstance(held, int) and held != record.id and _owns_its_id(record, held):
        if isinstance(old := record.ref, VirtualRegister):
            rename_registers(function, {old: VirtualRegister(held)})
        else:
            _require_no_capture(function, [retargeted(old, held)])
            record._store(key, held)
            _retarget(function, {str(referent(old)): held})
    else:
        record._store(key, held)


def _owns_its_id(record: Record, wanted: int) -> bool:
    """False for a copy that is about to get its own id. ValueError if the wanted one is taken."""
    records = record._owner
    assert isinstance(records, RecordList) and isinstance(record, _NUMBERED)
    if records.get(record.id) is not record:
        return False
    if records.get(wanted) is not None:
        raise ValueError(f"{retargeted(record.ref, wanted)} is already in use")
    return not (records._shares_keys and sum(each["id"] == record.id for each in records) > 1)


def restate_register(
    function: "MachineFunction", register: Register, class_or_bank: str | None, type: LowLevelType | None
) -> None:
    if not isinstance(register, VirtualRegister):
        raise ValueError(f"{register} is physical, so it has no class or type")

    def restated(value: Value) -> Value:
        if not (isinstance(value, RegisterOperand) and value.register == register):
            return value
        stated = value.class_or_bank and (class_or_bank or value.class_or_bank)
        return value.replace(class_or_bank=stated, type=value.type and (type or value.type))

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
        ends = mentions.find(function, "kill", new.register) + function.defs(new.register)
        for instr, position, operand in ends:
            if operand.flags & {"killed", "dead"}:
                instr.operands[position] = operand.replace(flags=operand.flags - {"killed", "dead"})


def rename_registers(function: "MachineFunction", names: Mapping[Register, Register]) -> None:
    targets = [new.name for new in names.values() if type(new) is VirtualRegister]
    if len(set(targets)) < len(targets):
        raise ValueError("two registers would have the same name")
    moves = [(old, new) for old, new in names.items() if old.text != new.text]
    by_text = {old.text: new for old, new in moves}
    fresh = [new for _, new in moves if type(new) is VirtualRegister and new.text not in by_text]
    if any(type(old) is VirtualRegister for old, _ in moves):
        function._require_read(function.registers)  # whose ids are no references
    _require_renamable(function, moves)
    for name in _mentioned(function, [each.text for each in fresh]):
        raise ValueError(f"{name} is already in use; replace_uses merges two registers")
    virtual = [(old, new) for old, new in moves if type(old) is VirtualRegister]
    made_physical = {new for _, new in virtual if type(new) is PhysicalRegister}

    def renamed(value: Value) -> Value:
        if type(value) is RegisterOperand:  # its register has been renamed by now
            is_bare = made_physical and value.register in made_physical
            return value.replace(class_or_bank=None, type=None) if is_bare else value
        return by_text.get(value.text, value) if type(value) in (VirtualRegister, PhysicalRegister) else value

    with _facts_moved(function, virtual):
        for unused in filter(None, (function.registers.get(each.name) for each in fresh)):
            unused.erase()
        _rename_entries(function, virtual)
        rewrite_mentions(function, by_text, renamed)


@contextmanager
def _facts_moved(function: "MachineFunction", moves: Moves) -> Iterator[None]:
    """Gives each new name the class and the type of the old one."""
    usage = function._usage
    for old, new in moves:
        if old.name in usage.contested or not isinstance(new.name, int):  # then its entry cannot say it
            _remember(function, old, *function.register_info(old)[:2])
    names = [(old.name, new.name) for old, new in moves if type(new) is VirtualRegister]
    stale = {old.name for old, _ in moves}.union(new for _, new in names)
    tables: list[dict[int | str, Any]] = [usage.classes, usage.types]
    moved = [{new: table[old] for old, new in names if old in table} for table in tables]

    def state() -> None:
        usage.contested -= stale
        for table, facts in zip(tables, moved, strict=True):
            for name in stale if table else ():
                table.pop(name, None)
            table.update(facts)

    state()
    is_contested = bool(usage.contested)
    yield
    if is_contested or usage.contested:  # the watcher has noted what the old names stated
        state()


def _rename_entries(function: "MachineFunction", moves: Moves) -> None:
    table = function.registers
    entries = [(entry, new.name) for old, new in moves if (entry := table.get(old.name)) is not None]
    for entry, name in entries:
        if not isinstance(name, int):
            entry.erase()
    kept = [(entry, name) for entry, name in entries if isinstance(name, int)]
    with table._rekeying(entry for entry, _ in kept):
        for entry, name in kept:
            with entry._changing():
                entry._keys = {**entry._keys, "id": name}


def _require_renamable(function: "MachineFunction", moves: Moves) -> None:
    for old, new in moves:
        if isinstance(old, PhysicalRegister) and isinstance(new, VirtualRegister):
            raise ValueError(f"the physical register {old} cannot become a virtual one")
        if isinstance(old, PhysicalRegister) or isinstance(new.name, int):
            continue
        found = function.defs(old) + function.uses(old)
        if isinstance(new, PhysicalRegister) and any(each.operand.subregister for each in found):
            raise ValueError("a register that is used through a subregister cannot become a physical one")
        for record in function._usage.nodes("named", old.text):
            for name, kind, held in record._own_keys() if isinstance(record, Record) else ():
                takes_physical = isinstance(new, PhysicalRegister) and name == "preferred-register"
                if old in kind.values(held) and name in record.KEYS and not takes_physical:
                    raise ValueError(f"{old} stands in the key '{name}', which takes only numbered registers")
