"""After any sequence of edits, the text parses to an equal model and untouched lines are unchanged."""

import copy
import pickle
from collections import Counter
from contextlib import suppress

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from support import CORPUS, read

import mirparse
from mirparse import BlockRef, Immediate, MachineFunction, RegisterOperand, VirtualRegister

TEXTS = [
    read(CORPUS / name)
    for name in (
        "written/layout.mir",
        "written/operands.mir",
        "written/other-releases.mir",
        "llc22/hexagon-loops-hexagon-packetizer.mir",
        "llc22/aarch64-loops-g-irtranslator.mir",
        "llc14/x86-mixed-g-finalize-isel.mir",
    )
]
TEXTS += [TEXTS[0].replace("\n", "\r\n"), "\ufeff" + TEXTS[3].removesuffix("\n...\n")]

picks = st.integers(0, 1000)
operands = st.sampled_from(
    ["7", "$eax", "implicit-def $flags", "def $r1", "@g + 4", "3 /* three */", "i8 1", "csr_64"]
)
instructions = st.sampled_from(
    ["NOOP", "$a = nsw ADD $b, 1 ; new", "ST $a :: (store (s8))", "X debug-location !5"]
)


def pick(items, number):
    items = list(items)
    return items[number % len(items)] if items else None


def comments(text):
    return Counter(line.strip() for line in text.splitlines() if line.strip().startswith(("#", ";")))


def said_by(line):
    return str(line.instruction), line.opens_bundle, line.closes_bundle, line.comment


class Edits(RuleBasedStateMachine):
    @initialize(text=st.sampled_from(TEXTS))
    def start(self, text):
        self.text = text
        self.module = mirparse.parse(text)
        self.keys = {function.name: function.to_tree() for function in mirparse.parse(text).functions}
        self.may_lose_comments = False

    def function(self, number):
        return pick(self.module.functions, number)

    def block(self, number):
        return pick((block for function in self.module.functions for block in function.blocks), number)

    def instr(self, number):
        instrs = (instr for function in self.module.functions for instr in function.instructions())
        return pick(instrs, number)

    @rule(which=picks, at=picks, new=operands, action=st.sampled_from(["set", "insert", "delete", "move"]))
    def operand(self, which, at, new, action):
        if not (instr := self.instr(which)):
            return
        if instr.opcode == "CFI_INSTRUCTION" or instr.opcode.islower():  # where a bare word means more
            return
        count = len(instr.operands)
        if action == "insert" or not count:
            instr.operands.insert(at % (count + 1), new)
        elif action == "set":
            instr.operands[at % count] = new
        elif action == "delete":
            del instr.operands[at % count]
        else:
            instr.operands.move(at % count, which % count)

    @rule(which=picks, part=st.integers(0, 7))
    def other_part(self, which, part):
        if not (instr := self.instr(which)):
            return
        match part:
            case 0:
                instr.flags ^= {"nuw"}
            case 1:
                instr.opcode = instr.opcode if instr.opcode.startswith(("INLINEASM", "CFI")) else "RENAMED"
            case 2:
                instr.memory_operands.append("(load (s16))")
            case 3:
                del instr.memory_operands[:1]
            case 4:
                instr.debug_location = None if instr.debug_location else "!5"
            case 5:
                instr.debug_instr_number = 9
            case 6:
                instr.comment = "" if instr.comment else "why"
            case 7:
                instr.bundled = not instr.bundled

    @rule(which=picks, at=picks, new=instructions)
    def insert_instruction(self, which, at, new):
        if block := self.block(which):
            block.instructions.insert(at % (len(block.instructions) + 1), new)

    @rule(which=picks, count=st.integers(1, 3), new=st.lists(instructions, max_size=2))
    def replace_instructions(self, which, count, new):
        if instr := self.instr(which):
            start = instr.block.instructions.index(instr)
            instr.block.instructions[start : start + count] = new

    @rule(first=picks, second=picks, swap=st.booleans())
    def move_instruction(self, first, second, swap):
        one = self.instr(first)
        if not one:
            return
        other = pick(one.function.instructions(), second)
        if swap:
            a, b = one.block.instructions, other.block.instructions
            x, y = a.index(one), b.index(other)
            a[x], b[y] = b[y], a[x]
        else:
            other.insert_after(one)

    @rule(which=picks, other=picks)
    def move_bundle(self, which, other):
        if instr := self.instr(which):
            members, home = instr.bundle(), pick(instr.function.blocks, other).instructions
            for member in members:
                member.erase()
            home.extend(members)
            has_two_heads = any(each.opcode == "BUNDLE" for each in members[1:])
            assert has_two_heads or members[0].bundle()[-len(members) :] == members

    @rule(which=picks, action=st.sampled_from(["change", "erase", "add"]))
    def edit_comment(self, which, action):
        comment = pick((each for each in self.module.comments() if "RUN" not in each.text), which)
        if comment and action == "add" and comment.has_own_line:
            assert comment.insert_after("added").text in str(self.module)
        elif comment:
            self.may_lose_comments = True
            comment.text = "changed" * (action == "change")

    @rule(which=picks, other=picks, part=st.integers(0, 9))
    def edit_block(self, which, other, part):
        if not (block := self.block(which)):
            return
        function = block.function
        match part:
            case 0:
                block.liveins.append("$new")
            case 1:
                del block.liveins[:1]
            case 2:
                block.successors = [*(block.successors or ()), pick(function.blocks, other)]
            case 3:
                block.successors = None if other % 2 else []
            case 4:
                block.alignment = None if block.alignment else 8
            case 5:
                block.name = "renamed"
            case 6:
                block.number = max(each.number for each in function.blocks) + 1
            case 7:
                function.blocks.move(function.blocks.index(block), other % len(function.blocks))
            case 8:
                function.new_block(after=block).instructions.append("NOOP")
            case 9:
                keys = str(function.to_tree())
                if not block.in_edges() and f"%bb.{block.number}" not in keys and not self.mentions(block):
                    self.may_lose_comments = True
                    block.erase()

    @staticmethod
    def mentions(block):
        return any(BlockRef(block.number) in instr.operands for instr in block.function.instructions())

    @rule(which=picks, other=picks, part=st.integers(0, 6))
    def edit_register(self, which, other, part):
        function = self.function(which)
        if not (register := pick(function.virtual_registers(), other)):
            return
        match part:
            case 0:
                function.rename_register(register, function.new_register())
            case 1:
                function.set_class(register, "other")
            case 2:
                function.replace_uses(register, function.new_register("fresh", "s8"))
            case 3:
                for use in function.uses(register)[:1]:
                    with suppress(ValueError):  # a number cannot stand everywhere
                        use.replace(Immediate(0))
            case 4:
                twin = function.new_register(
                    *function.register_info(register)[:2] if function.register_info(register)[0] else ()
                )
                for mention in function.defs(register) + function.uses(register):
                    mention.replace(twin)
                    now = mention.instr.operands[mention.position]
                    assert (now.is_def, now.subregister) == (
                        mention.operand.is_def,
                        mention.operand.subregister,
                    )
            case 5 if instr := pick(function.instructions(), other):
                instr.insert_after(f"{register}:stale(s1) = IMPLICIT_DEF").erase()
            case 6:
                function.rename_registers({"$edi": "$esi", "$esi": "$edi", "$r0": "$r9"})

    @rule(which=picks, other=picks, part=st.integers(0, 11))
    def edit_key(self, which, other, part):
        function = self.function(which)
        match part:
            case 0:
                function.tracks_reg_liveness = not function.tracks_reg_liveness
            case 1:
                del function.alignment
            case 2:
                function.frame_info.stack_size = other
            case 3:
                function.new_stack_object(8, alignment=8)
            case 4 if function.stack:
                pick(function.stack, other).name = "it's, odd" if other % 2 else "plain"
            case 5 if function.stack:
                del pick(function.stack, other).alignment
            case 6 if function.registers:
                del function.registers[other % len(function.registers)]
            case 7:
                function.machine_function_info["mode"] = {"ieee": bool(other % 2), "list": ["$a"]}
            case 8:
                function.liveins.insert(0, mirparse.FunctionLiveIn(register="$r9"))
            case 9:
                function.callee_saved_registers = ["$a", "$b"][: other % 3]
            case 10:
                function["newKey"] = other
            case 11:
                function.constants.append(mirparse.Constant(id=100 + len(function.constants), value="i32 1"))

    @rule(which=picks, other=picks, part=st.integers(0, 4))
    def edit_functions(self, which, other, part):
        functions = self.module.functions
        name = f"new{max(len(each.name) for each in functions) * '_'}"
        match part:
            case 0:
                functions.insert(which % (len(functions) + 1), MachineFunction(name, ["bb.0:\n  RET"]))
            case 1:
                functions.move(which % len(functions), other % len(functions))
            case 2 if len(functions) > 1:
                self.may_lose_comments = True
                del functions[which % len(functions)]
            case 3:
                twin = self.function(which).copy()
                twin.name = name
                functions.append(twin)
            case 4:
                self.function(which).new_block()

    @rule(pickled=st.booleans())
    def carry_on_with_a_copy(self, pickled):
        before = str(self.module)
        self.module = pickle.loads(pickle.dumps(self.module)) if pickled else copy.deepcopy(self.module)
        assert str(self.module) == before

    @invariant()
    def prints_what_it_holds(self):
        text = str(self.module)
        assert mirparse.equal(mirparse.parse(text), self.module)
        assert mirparse.equal(mirparse.parse(mirparse.unparse(self.module, canonical=True)), self.module)
        assert self.may_lose_comments or not comments(self.text) - comments(text)
        assert "\r" not in self.text or text.count("\r\n") == text.count("\n")
        self.untouched_lines_are_unchanged(text)
        for ours, reread in zip(self.module.functions, mirparse.parse(text).functions, strict=True):
            for register in {each.register for each in reread.walk() if isinstance(each, RegisterOperand)}:
                assert ours.register_info(register)[:2] == reread.register_info(register)[:2]

    def untouched_lines_are_unchanged(self, text):
        """A line may differ only if what it says does."""
        for ours, reread in zip(self.module.functions, mirparse.parse(text).functions, strict=True):
            if ours.name in self.keys and ours._written.has_literal_body:
                self.untouched_keys_are_unchanged(ours, text)
            for instr, again in zip(ours.instructions(), reread.instructions(), strict=True):
                was, now = instr._line, again._line
                is_whole_line = (
                    was and ours._written.has_literal_body and was.text[0] == " " and was.text[-1] == "\n"
                )
                is_whole_line = is_whole_line and instr.block.location
                if is_whole_line and said_by(was) == said_by(now):
                    assert now.text.rstrip("\r\n") == was.text.rstrip("\r\n")

    def untouched_keys_are_unchanged(self, function, text):
        was, now = self.keys[function.name], function.to_tree()
        if "changed" in text or "added" in text or self.may_lose_comments:
            return
        for offset, entry in function._written.document.node.children:
            if entry.key in was and was[entry.key] == now.get(entry.key):
                start = function._written.start + offset
                assert self.text[start : start + entry.width] in text

    @invariant()
    def answers_are_current(self):
        for function in self.module.functions:
            expected = {}
            for instr in function.instructions():
                for position, operand in enumerate(instr.operands):
                    if isinstance(operand, RegisterOperand) and isinstance(operand.register, VirtualRegister):
                        expected.setdefault((operand.register, operand.is_def), []).append((instr, position))
            for register in function.virtual_registers():
                assert [each[:2] for each in function.defs(register)] == expected.get((register, True), [])
                assert [each[:2] for each in function.uses(register)] == expected.get((register, False), [])
            edges = [edge for block in function.blocks for edge in block.out_edges()]
            for block in function.blocks:
                assert block.in_edges() == [edge for edge in edges if edge.target is block]


TestEdits = Edits.TestCase
TestEdits.settings = settings(stateful_step_count=15)
