"""Cuts the IR module into its top-level entities, so that those that nothing needs can go."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mirparse.values.names import IRName, unquote

NAME = r'(?:"[^"]*+"|[-\w.$]++)'
_STRUCTURE = re.compile(r'"[^"]*+"|;.*+|[(){}\[\]\n]')
_REFERENCE = re.compile(rf'([@%$])({NAME})|([!#])(\d++)|"[^"]*+"|;.*+', re.ASCII)
_HEAD = re.compile(
    rf"\s*+(?:(define|declare)\b|(attributes)\s|([@%$!]){NAME}\s*+=|(target|source_filename|module)\b)"
)
_BLOCK_ADDRESS = re.compile(rf"\bblockaddress\(\s*+@({NAME})\s*+,\s*+%({NAME})")
_COMMENT = re.compile(r'"[^"]*+"|(;.*+)')
_ATTACHMENT = re.compile(r'("[^"]*+")|,? *+!([A-Za-z][\w.-]*+) ++!(?:\d++|\{\}|DI\w++\([^)]*+\))')
_DEBUG_ATTACHMENTS = ("dbg", "DIAssignID", "heapallocsite", "srcloc")
_LINKAGE = re.compile(r"\s++(?:private|internal|available_externally|(?:linkonce|weak)(?:_odr)?|dllexport)\b")
_ONLY_WITH_A_BODY = re.compile(r"\s(?:personality|prefix|prologue)\s[\s\S]*|\scomdat\b(?:\s*\([^)]*\))?")


def key(sigil: str, name: IRName) -> str:
    return f"{sigil}{name}"


def references(text: str) -> set[str]:
    """Globals, types, comdats, attribute groups and metadata. A local value looks like a type."""
    return {key(a or c, unquote(b or d)) for a, b, c, d in _REFERENCE.findall(text) if a or c}


def block_addresses(text: str) -> list[tuple[IRName, IRName]]:
    """The function and the block of each `blockaddress`."""
    return [(read_name(function), read_name(block)) for function, block in _BLOCK_ADDRESS.findall(text)]


def read_name(spelled: str) -> IRName:
    return int(spelled) if spelled.isdecimal() else unquote(spelled)


class Entity(NamedTuple):
    above: str  # blank lines and comments
    text: str  # to the end of its line
    kind: str  # 'define', 'declare', 'attributes', 'target' and the like, or the sigil of what it names
    name: str  # with its sigil
    signature_end: int = 0  # of a function: past its parameters
    body_start: int = 0

    @property
    def header(self) -> str:
        return self.text[: self.body_start].rstrip()

    def comments(self) -> list[str]:
        return [comment.rstrip() for comment in _COMMENT.findall(self.above + self.text) if comment]

    def declaration(self) -> "Entity":
        """A declaration with the same signature, to replace the definition of a function or an alias."""
        is_local = bool(re.search(r"\b(?:private|internal)\s", self.text[: self.text.find("@", 1)]))
        if self.kind != "define":
            name = self.text.partition("=")[0]
            return self._replace(
                text=f"{name}= external {'dso_local ' * ('dso_local' in self.text)}global i8\n"
            )
        head, at, rest = self.text[: self.signature_end].partition("@")
        head = _LINKAGE.sub("", head).replace(
            "define", "declare" + " dso_local" * (is_local and "dso_local" not in head), 1
        )
        tail = _ONLY_WITH_A_BODY.sub("", without_attachments(self.header[self.signature_end :]))
        return self._replace(kind="declare", text=f"{head}{at}{rest}{tail.rstrip()}\n")

    def stub(self) -> "Entity":
        """The function with no code."""
        return self._replace(text=f"{without_attachments(self.header)} {{ unreachable }}\n")


def attachments(text: str) -> set[str]:
    """The kinds of metadata on an instruction or a global, such as 'llvm.loop'."""
    return {kind for _, kind in _ATTACHMENT.findall(text) if kind}


def without_attachments(text: str) -> str:
    return _ATTACHMENT.sub(lambda match: match[1] or "", text)


def without_debug_attachments(text: str) -> str:
    return _ATTACHMENT.sub(lambda match: "" if match[2] in _DEBUG_ATTACHMENTS else match[0], text)


def without_comments(text: str) -> str:
    return _COMMENT.sub(lambda match: "" if match[1] else match[0], text)


def entities(ir: str) -> list[Entity]:
    """The module's top-level entities. Joining each one's `above` and `text` gives the module back."""
    found: list[Entity] = []
    above = ""
    for start, end, signature_end, body_start in _extents(ir):
        text = ir[start:end]
        if not _COMMENT.sub(lambda match: "" if match[1] else "x", text).strip():
            above += text
            continue
        head = _HEAD.match(text)
        if not head and found and not above:  # it continues the line before
            found[-1] = found[-1]._replace(text=found[-1].text + text)
            continue
        kind = next(filter(None, head.groups())) if head else ""
        sigil = "@" if kind in ("define", "declare") else "#" if kind == "attributes" else kind
        named = re.search(rf"{re.escape(sigil)}({NAME})", text) if len(sigil) == 1 else None
        name = key(sigil, unquote(named[1])) if named else ""
        found.append(Entity(above, text, kind, name, signature_end - start, body_start - start))
        above = ""
    return found + [Entity(above, "", "", "")] * bool(above)


def _extents(ir: str) -> Iterator[tuple[int, int, int, int]]:
    start = depth = signature_end = body_start = 0
    for match in _STRUCTURE.finditer(ir):
        token = match[0]
        if token in "({[":
            body_start = match.start() if token == "{" and not depth and signature_end else body_start
            depth += 1
        elif token in ")}]":
            depth = max(depth - 1, 0)
            if token == ")" and not depth and not signature_end and ir.find("@", start, match.start()) >= 0:
                signature_end = match.end()
        elif (
            token == "\n"
            and not depth
            and (body_start or not re.compile(r"\s*define\b").match(ir, start, match.end()))
        ):
            yield start, match.end(), signature_end, body_start
            start, signature_end, body_start = match.end(), 0, 0
    if start < len(ir):
        yield start, len(ir), signature_end, body_start


def needed(available: list[Entity], roots: Iterable[str]) -> set[str]:
    """The names of the roots, and of every entity that they refer to, directly or not."""
    by_name = {entity.name: entity for entity in available if entity.name}
    found: set[str] = set()
    pending = list(roots)
    while pending:
        if (name := pending.pop()) not in found and name in by_name:
            found.add(name)
            text = by_name[name].text
            pending += references(text)
            pending += [key("$", name[1:])] * ("comdat" in text)
    return found
