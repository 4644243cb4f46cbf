"""Lines that say something valid, but are spelled in a way that trips llc's lexer or parser."""

from functools import partial
from itertools import pairwise, takewhile

from mirparse.checks import forms
from mirparse.checks.release import ReleaseRules
from mirparse.core import MachineInstr
from mirparse.diagnostics import Fix
from mirparse.targets.releases import NEVER, TRUNK, since
from mirparse.values.floats import FloatImmediate
from mirparse.values.metadata import DIExpression
from mirparse.values.operands import CFIDirective
from mirparse.values.statements import Attributes


class SpellingRules(ReleaseRules):
    def may_fault_instructions(self) -> bool:
        has_symbol = any(each.deactivation_symbol for each in self.inventory.values(Attributes))
        return has_symbol or bool(self.inventory.values(FloatImmediate, DIExpression, CFIDirective))

    def check_instruction(self, instr: MachineInstr) -> None:
        content = instr.content
        operands, attributes = content.operands, content.attributes
        has_more = attributes.debug_instr_number or attributes.debug_location
        if attributes.deactivation_symbol and has_more and not attributes.omits_comma:
            fix = Fix("remove it", partial(_omit_comma, instr))
            self.found(NEVER, "a comma after 'deactivation-symbol'", instr, "deactivation_symbol", fix)
        for position, operand in enumerate(operands):
            if isinstance(operand, FloatImmediate) and _has_trunks_float(instr, operand):
                what, fix = (
                    "this spelling of a floating-point constant",
                    Fix(f"write '{operand}'", instr.respell),
                )
                self.found(forms.FLOAT_SPELLINGS, what, instr, position, fix)
            elif isinstance(operand, DIExpression) and _stumbles_after(instr, position):
                message = f"llc {self.release} needs the '(' directly after '!DIExpression'"
                self.report("syntax", instr, position, message, Fix("close the gap", instr.respell))
            elif isinstance(operand, CFIDirective) and operand.name == "escape" and attributes.present():
                fix = Fix("remove it", partial(setattr, instr, "debug_location", None), "a debug location")
                what = "a comma after the last byte of an escape"
                self.found(NEVER, what, instr, "cfi_bytes", fix if attributes.debug_location else None)

    def check_function(self) -> None:
        function = self.function
        if function.name == "" and function.module and function.module.ir is not None:
            self.found(since(TRUNK), "finding an IR function that has no name", function, ("name",))
        if self.inventory.values(DIExpression) or any(block.bundled for block in self.inventory.blocks):
            self._check_line_ends()

    def _check_line_ends(self) -> None:
        """Line ends depend on an instruction's neighbours, and not on its content alone."""
        instrs = list(self.function.instructions())
        for instr, following in pairwise([*instrs, None]):
            assert instr
            content = instr.content
            if content.memory_operands:
                if following and following.bundled and not instr.bundled and content.opcode != "BUNDLE":
                    message = "only BUNDLE can open a bundle after its memory operands"
                    self.report("syntax", instr, "bundle_start", message)
            elif content.operands and type(content.operands[-1]) is DIExpression:
                is_last = (
                    instr is instrs[-1] and instr.block is self.function.blocks[-1] and not instr.bundled
                )
                if not (is_last or content.attributes.present()) and _code(instr)[-1:] == [")"]:
                    message = f"llc {self.release} misses a line break after '!DIExpression(...)'"
                    self.report(
                        "syntax", instr, len(content.operands) - 1, f"{message}; end the line with a comma"
                    )


def _has_trunks_float(instr: MachineInstr, operand: FloatImmediate) -> bool:
    for previous, (kind, token, _, _) in pairwise(instr.tokens()):
        if kind == "TRUNK_FLOAT" or token.startswith("f0x"):
            return True
        if kind == "DECIMAL_FLOAT" and previous.text == operand.type != "double":
            return operand.type not in ("half", "bfloat", "float") or float(token) != operand.value
    return False


def _stumbles_after(instr: MachineInstr, position: int) -> bool:
    """llc loses its place after `!DIExpression (`. It gets over one space, unless a comma follows."""
    gaps = (b.start - a.end for a, b in pairwise(instr.tokens()) if a.text == "!DIExpression")
    if (gap := max(gaps, default=0)) != 1:
        return gap > 1
    content = instr.content
    goes_on = content.operands[position + 1 :] or content.attributes.present()
    return bool(goes_on) or [*takewhile(lambda token: token not in ("::", "{"), _code(instr))][-1] == ","


def _code(instr: MachineInstr) -> list[str]:
    return [token.text for token in instr.tokens() if token.kind not in ("NOTE", "COMMENT")]


def _omit_comma(instr: MachineInstr) -> None:
    instr.content = instr.content.replace(attributes=instr.attributes.replace(omits_comma=True))
    instr.respell()
