"""The names and slots of the IR module. It is not parsed, so where a fact is in doubt it is left open."""

import re
from collections.abc import Iterable
from functools import cached_property

from mirparse.memo import memoized
from mirparse.values.names import IRName, unquote

_NAME = r'(?:"[^"]*+"|[-\w.$]++)'
_COMMENT = re.compile(r'("[^"]*+")|;.*+')
_STRING = re.compile(r'"[^"]*+"')
# Each starts with a literal, which is far quicker to search for than a `\b` or a choice.
_VARIABLE = re.compile(rf"@(?P<name>{_NAME})\s*+=", re.ASCII)
_FUNCTION = re.compile(rf"de(?<!\wde)(?:fine|clare)\s[^@]{{0,4000}}+@(?P<name>{_NAME})\s*+\(", re.ASCII)
_NAMELESS_GLOBAL = re.compile(r"(?m)^[ \t]*+(?:[a-z_]++ ){0,8}?(?:global|constant) |@\"\"")
_METADATA = re.compile(r"!(\d{1,10})\s*+=\s*+(?:distinct\s++)?!(\w*)")
_RANGE = re.compile(r"!(\d{1,10})\s*+=\s*+(?:distinct\s++)?!\{\s*+i(\d{1,8})\s")
_BLOCK_ADDRESS = re.compile(rf"blockaddress\s*+\(\s*+@({_NAME})\s*+,\s*+%({_NAME})", re.ASCII)
_BRACKET = re.compile(r"[(){}\[\]<>,]")
_MAY_HAVE_TYPE = re.compile(r"\b(?:prefix|prologue|personality)\b.*[{<]")
_ASSIGNMENT = rf"%({_NAME})\s*+=\s*+(\w*)"
_NAMED_VALUE = re.compile(rf'%(?!\d{{1,19}}+[\s=])({_NAME})\s*+=\s*+(\w*)|"[^"]*+"', re.ASCII)
_DEFINITION = re.compile(rf'{_ASSIGNMENT}|(?<![-\w.$])({_NAME})[ \t]*+:|"[^"]*+"', re.ASCII)
_INSTRUCTION = re.compile(rf"%({_NAME}) *+= *+(\w++)(.*)", re.ASCII)
_ADDRESS_SPACE = re.compile(r"addrspace\((\d{1,8})\)")
_TYPED_USE = re.compile(
    rf"{_ADDRESS_SPACE.pattern}\*?(?: ++\w++(?:\(\w++\))?){{0,10}} ++%({_NAME})", re.ASCII
)
_PARAMETER_NAME = re.compile(rf"\S\s*+%({_NAME})\s*+\Z", re.ASCII)
_TERMINATOR = re.compile(
    r"(?:%\S+ *= *)?(?:ret|br|switch|indirectbr|invoke|callbr|resume|unreachable|catch\w+|cleanupret)\b"
)
# Lines that start no value: instructions without one, debug records, and the later lines of an instruction.
_NO_VALUE = re.compile(
    r"(?:store|fence|ret|br|switch|indirectbr|resume|unreachable|catchret|cleanupret)\b"
    r"|(?:\w*tail )?(?:call|invoke|callbr) [\w ]*?\bvoid [@%(a]"
)
_CONTINUATION = re.compile(r"#dbg_|to label|cleanup$|catch |filter |i\d+ [-\w]+, *label |[\]]|$")


def _name(spelling: str) -> IRName:
    return int(spelling) if spelling.isdigit() and len(spelling) < 20 else unquote(spelling)


def block_addresses(ir: str) -> set[tuple[IRName, IRName]]:
    """The function and the block of each `blockaddress` in a piece of IR."""
    return {(_name(function), _name(block)) for function, block in _BLOCK_ADDRESS.findall(ir)}


def _without_comment(line: str) -> str:
    return _COMMENT.sub(r"\1", line) if '"' in line else line.partition(";")[0]


def _masked(text: str) -> str:
    """The same text with each string blanked, so that a search finds nothing within one."""
    return _STRING.sub(lambda string: f'"{" " * (len(string[0]) - 2)}"', text)


class IRFunction:
    """The local names of one function. `slots` is None where the numbering cannot be told for certain."""

    def __init__(self, text: str) -> None:
        """`text` starts after the parenthesis that opens the parameters."""
        self._parameters, self._body = _split(text)
        arguments = [_PARAMETER_NAME.search(each) for each in self._parameters if each not in ("", "...")]
        names = [_name(match[1]) if match else None for match in arguments]
        self._named_arguments = [name for name in names if isinstance(name, str)]
        self.unnamed_arguments = len(names) - len(self._named_arguments)

    @cached_property
    def _assignments(self) -> list[tuple[str, str]]:
        """Each named result, with its instruction's opcode."""
        return [(unquote(name), opcode) for name, opcode in _NAMED_VALUE.findall(self._body) if name]

    @cached_property
    def values(self) -> set[str]:
        return {*self._named_arguments, *(name for name, _ in self._assignments)}

    @cached_property
    def allocas(self) -> set[str]:
        return {name for name, opcode in self._assignments if opcode == "alloca"}

    @cached_property
    def blocks(self) -> set[str]:
        with_colons = [line.strip() for line in self._body.split("\n") if ":" in line]  # quicker to search
        labels = (_name(label) for _, _, label in _DEFINITION.findall("\n".join(with_colons)) if label)
        return {name for name in labels if isinstance(name, str)}

    @cached_property
    def slots(self) -> list[bool] | None:
        """For each numbered slot, whether it is a block and not a value."""
        return _slots(self.unnamed_arguments, self._body)

    @cached_property
    def address_spaces(self) -> dict[IRName, int]:
        """The address space of each pointer that is not in space 0, from a use or else its definition."""
        found, text = {}, "\n".join([*self._parameters, self._body])
        for name, opcode, rest in _INSTRUCTION.findall(text):
            result = (
                rest.partition(",")[0] if opcode == "load" else rest.partition("@")[0].rpartition(" to ")[2]
            )
            if space := _ADDRESS_SPACE.search(result):
                found[_name(name)] = int(space[1])
        return found | {_name(name): int(space) for space, name in _TYPED_USE.findall(text)}


def _split(text: str) -> tuple[list[str], str]:
    """A function's parameters, and what stands between its braces."""
    parameters: list[str] = []
    code, depth, start = _masked(text), 1, 0
    for match in _BRACKET.finditer(code):
        depth += (match[0] in "({[<") - (match[0] in ")}]>")
        if depth == 0 or (depth == 1 and match[0] == ","):
            parameters.append(text[start : match.start()].strip())
            start = match.end()
        if depth == 0:
            break
    opening = code.find("{", start)
    if depth or opening < 0 or (closing := _closing_brace(code, opening)) is None:
        return parameters, ""
    if _MAY_HAVE_TYPE.search(text, start, opening + 1):  # those braces may have been a type
        return parameters, text[start:]
    return parameters, text[opening + 1 : closing]


def _closing_brace(code: str, opening: int) -> int | None:
    depth, position = 0, opening
    while (closing := code.find("}", position)) >= 0:
        depth += code.count("{", position, closing) - 1
        if depth == 0:
            return closing
        position = closing + 1
    return None


def _slots(unnamed_arguments: int, body: str) -> list[bool] | None:
    slots = [False] * unnamed_arguments
    in_block = False
    for line in map(str.strip, body.split("\n")):
        first = _DEFINITION.match(line)
        if first and first[3]:
            slots += [True] * first[3].isdigit()
            in_block, line = True, line[first.end() :].lstrip()
            first = _DEFINITION.match(line)
        if _CONTINUATION.match(line):
            continue
        if not (first and first[1]) and not _NO_VALUE.match(line):
            return None
        rest = line[first.end() :] if first else line
        if ("=" in rest or ":" in rest) and any(
            value or label for value, _, label in _DEFINITION.findall(rest)
        ):
            return None  # several on one line
        slots += [True] * (not in_block) + [False] * bool(first and first[1].isdigit())
        in_block = not _TERMINATOR.match(line)
    return slots


class IRIndex:
    """Each part is indexed when it is first asked for. With no IR, llc makes a stand-in for each function."""

    def __init__(self, ir: str | None) -> None:
        self.has_ir = ir is not None
        self._ir = ir or ""
        self._bodies: dict[IRName, IRFunction] = {}

    @staticmethod
    @memoized(2)
    def of(ir: str | None) -> "IRIndex":
        """A cached index, which the functions of a module share. Do not add stand-ins to it."""
        return IRIndex(ir)

    @cached_property
    def has_address_spaces(self) -> bool:
        return "addrspace" in self._ir

    def add_stand_in(self, name: str) -> None:
        self.globals[name] = (0, 0)
        self._bodies[name] = IRFunction(") { entry: unreachable }")

    @cached_property
    def _text(self) -> str:
        return "\n".join([_without_comment(line) if ";" in line else line for line in self._ir.split("\n")])

    @cached_property
    def globals(self) -> dict[IRName, tuple[int, int] | None]:
        """Each global, with the extent of its text if it is a function."""
        found: dict[IRName, tuple[int, int] | None] = {}
        text, code = self._text, _masked(self._text)
        matches = [*_VARIABLE.finditer(code), *_FUNCTION.finditer(code)]
        end = len(text)
        for match in sorted(matches, key=re.Match.start, reverse=True):
            extent = match.end(), end if match[0].startswith("define") else match.end()
            found[_name(text[slice(*match.span("name"))])] = extent if match.re is _FUNCTION else None
            end = match.start()
        return found

    def ir_names(self, names: Iterable[str]) -> list[IRName]:
        """The IR's name for each of a module's functions. Those named `''` are `@0`, `@1` and so on."""
        extents = {name: at for name, at in self.globals.items() if isinstance(name, int) and at}
        defined = (name for name, (start, end) in extents.items() if start < end)
        unnamed = iter(sorted(defined, key=extents.__getitem__))
        return [name or next(unnamed, name) for name in names]

    @cached_property
    def metadata(self) -> dict[int, str]:
        """Each numbered node's kind, such as 'DILocation'; '' for a tuple."""
        return {int(number): kind for number, kind in _METADATA.findall(self._text)}

    @cached_property
    def range_bits(self) -> dict[int, int]:
        """For each numbered tuple that starts with an integer, as a `!range` does, that integer's width."""
        return {int(number): int(bits) for number, bits in _RANGE.findall(self._text)}

    @cached_property
    def address_spaces(self) -> dict[IRName, int]:
        """The address space of each global that is not in space 0."""
        pattern = rf"@({_NAME}) *+=(?: ++[a-z_]++(?!\()){{0,10}} ++{_ADDRESS_SPACE.pattern}"
        return {_name(name): int(space) for name, space in re.findall(pattern, self._text, re.ASCII)}

    def header(self, name: IRName) -> str:
        """The rest of the line that defines a function."""
        start, end = self.globals.get(name) or (0, 0)
        return self._text[start:end].partition("\n")[0]

    def cpu(self, name: IRName) -> str | None:
        """A function's own "target-cpu", which wins over llc's -mcpu."""
        if not self._names_a_cpu:
            return None
        header = self.header(name)
        groups = (self._attribute_groups.get(number, "") for number in re.findall(r"#(\d+)", header))
        stated = re.search(r'"target-cpu" *= *"([^"]*)"', " ".join([header, *groups]))
        return stated[1] if stated else None

    @cached_property
    def _names_a_cpu(self) -> bool:
        return '"target-cpu"' in self._ir

    @cached_property
    def _attribute_groups(self) -> dict[str, str]:
        return dict(re.findall(r"attributes +#(\d+) *= *\{([^}]*)", self._text))

    def may_have_global(self, name: IRName) -> bool:
        if name in self.globals:
            return True
        # llc declares and renames intrinsics as it reads, and a global can have a number that is not written.
        return (
            self._has_nameless_globals if isinstance(name, int) else self.has_ir and name.startswith("llvm.")
        )

    @cached_property
    def _has_nameless_globals(self) -> bool:
        return _NAMELESS_GLOBAL.search(self._text) is not None

    def function(self, name: IRName) -> IRFunction | None:
        if name not in self._bodies and (extent := self.globals.get(name)):
            self._bodies[name] = IRFunction(self._text[extent[0] : extent[1]])
        return self._bodies.get(name)
