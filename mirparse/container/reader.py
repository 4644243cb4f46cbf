"""Reads the YAML that LLVM reads, which is both more and less than the standard allows."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate
from typing import Any

from mirparse import limits
from mirparse.container import scalars
from mirparse.container.nodes import EMPTY, BlockScalar, Document, Entry, Mapping, Node, Scalar, Sequence
from mirparse.diagnostics import MirError, invalid
from mirparse.memo import Memo

_GAP = re.compile(r"[ \t\n]*+(?>(?:#[^\n]*+[ \t\n]*+)*)")
_REST_OF_LINE = re.compile(r"[ \t]*+(?:#[^\n]*+)?(?:\n|\Z)")
_MARKER = re.compile(r"(?<![^\n\ufeff])(?:---|\.\.\.)(?![^ \t\n])")
_MARKER_LINE = re.compile(r"\n(?:---|\.\.\.)(?![^ \t\n])")
_NAMED_DOCUMENT = re.compile(rf"---{_GAP.pattern}(?<=\n)name: ++('?)([\w.$][\w.$-]*+)\1[ \t]*+\n(?![ \t])")
_WORD_KEY = re.compile(r"([A-Za-z][\w-]*+): ++(?=[\w'|])")
_DASH = re.compile(r"-(?![^ \t\n])")
_QUOTED = re.compile(r"""'(?>(?:[^']++|'')*)'|"(?>(?:[^"\\]++|\\[\s\S])*)\"""")
_PLAIN = re.compile(r"(?:[^ \t\n:]++|:(?=[^ \t\n])|[ \t]++(?=[^ \t\n#:]|:[^ \t\n]))+")
_PLAIN_IN_FLOW = re.compile(
    r"(?:[^ \t\n:,\[\]{}]++|:(?=[^ \t\n,\[\]{}])|[ \t\n]++(?=[^ \t\n#:,\[\]{}]|:[^ \t\n,\[\]{}]))+"
)
_ANCHOR = r"(?:&|!!)[^\s,\[\]{}:]+"
_LAST_TAG = re.compile(r"!\S*(?:\s|#[^\n]*+)*\Z")  # a stray line that llc takes for an empty document
_COLON = re.compile(r"[ \t]*+:")
_BLOCK_HEADER = re.compile(r"[|>][-+]?([1-9])?[-+]?")
_BLANK_LINES = re.compile(r"(?: *+\n)*( *+)")
_NEVER_STARTS_PLAIN = frozenset(",[]{}#&*!|>'\"%@`")
_DEEPEST_REMEMBERED = 8

Child = tuple[int, Entry]


class Reader:
    """Offsets in and out are into the file. `comments` collects each run of `#` lines as start: end."""

    def __init__(self, text: str, start: int = 0) -> None:
        # Every line ends in LF from here on, and no offset moves.
        self.text = text.replace("\r\n", " \n").replace("\r", "\n") if "\r" in text else text
        self.start = start
        self.first = start or int(text.startswith("\ufeff"))
        self.comments: dict[int, int] = {}
        self.depth = 0

    def documents(self, is_wanted: Callable[[str], bool] | None = None) -> Iterator[Document | MirError]:
        """Each non-empty document, or the error that makes it unreadable.

        One that starts with a `name` which is not wanted is passed over without being read.
        """
        text, start, pos = self.text, self.start, self.first
        node: Node
        while (pos := self.skip(pos)) < len(text):
            marker = text[pos] if self.at_marker(pos) else ""
            opening = pos if marker else pos - self.column(pos)
            if marker == ".":
                pos += 3
            elif _LAST_TAG.match(text, pos) and start > self.start:
                return
            elif text.startswith(("%YAML", "%TAG"), opening):
                pos = text.find("\n", pos) % (len(text) + 1)
            elif is_wanted and (head := _NAMED_DOCUMENT.match(text, pos)) and not is_wanted(head[2]):
                following = _MARKER_LINE.search(text, head.end() - 1)
                pos = following.start() + 1 if following else len(text)
            else:
                try:
                    self.depth = 0
                    if text.startswith("---\nname: ", pos):  # as nearly all do
                        node_start, node = pos + 4, self.block_collection(pos + 4, is_sequence=False)
                    else:
                        node_start, node = self.value(pos + 3 * len(marker), -1, may_be_mapping=True)
                    pos = node_start + node.width
                    if node is not EMPTY:
                        pos, closed = self.document_end(pos, node)
                        yield Document(start, opening, node_start, node, pos, closed)
                        start = pos
                except MirError as error:
                    yield error
                    following = _MARKER.search(text, max(pos + 1, error.diagnostic.span.start))
                    start = pos = following.start() if following else len(text)

    def document_end(self, pos: int, node: Node) -> tuple[int, bool]:
        following = self.skip(pos)
        if self.at_marker(following):
            if self.text[following] == ".":
                return self.line_end(following + 3), True
        elif following < len(self.text) and not isinstance(node, BlockScalar):
            raise self.unexpected(following)
        return pos if self.text[pos - 1] == "\n" else self.line_end(pos), False

    def line_end(self, pos: int) -> int:
        if self.text.startswith("\n", pos):
            return pos + 1
        rest = _REST_OF_LINE.match(self.text, pos)
        if rest and "#" in rest[0]:  # this comment stays behind, and those below it go on
            self.comments[self.text.index("#", pos)] = rest.end()
        return rest.end() if rest else pos

    def skip(self, pos: int) -> int:
        if self.text[pos : pos + 1] not in " \t\n#":
            return pos
        gap = _GAP.match(self.text, pos)
        assert gap
        end = gap.end()
        if (comment := self.text.find("#", pos, end)) >= 0:
            self.comments[comment] = end
        return end

    def column(self, pos: int) -> int:
        return pos - (self.text.rfind("\n", 0, pos) + 1 or self.first)

    def at_marker(self, pos: int) -> bool:
        return self.text.startswith(("---", "..."), pos) and _MARKER.match(self.text, pos) is not None

    def unexpected(self, pos: int) -> MirError:
        before = self.text[pos - self.column(pos) : pos]
        if before.strip(" \t"):
            return invalid("unexpected text after the value", pos)
        if self.text.startswith(";", pos):
            return invalid(
                "a ';' comment must be indented like the body; outside it, comments start with '#'", pos
            )
        return invalid("this line's indentation matches no key or item above it", pos)

    def enter(self, pos: int) -> None:
        self.depth += 1
        if self.depth > limits.NESTING:
            raise invalid(f"nesting is deeper than the limit of {limits.NESTING} levels", pos, code="limit")

    # Block style

    def value(self, after: int, indent: int, may_be_mapping: bool) -> tuple[int, Node]:
        """The node that follows a colon, a dash or `---` whose collection stands at column `indent`."""
        text = self.text
        after, pos = self.skip_anchor(after)
        if pos == len(text) or self.at_marker(pos):
            return after, EMPTY
        if text.find("\n", after, pos) >= 0:
            column = self.column(pos)
            under_its_key = column == indent and not may_be_mapping and _DASH.match(text, pos)
            if column <= indent and not under_its_key:
                return after, EMPTY
            may_be_mapping = True
        if may_be_mapping and _WORD_KEY.match(text, pos):
            return pos, self.block_collection(pos, is_sequence=False)
        if _DASH.match(text, pos):
            return pos, self.block_collection(pos, is_sequence=True)
        if text[pos] in "|>":
            return pos, self.block_scalar(pos, indent)
        if text[pos] in "[{":
            return pos, self.flow_collection(pos)
        if may_be_mapping and self.key(pos):
            return pos, self.block_collection(pos, is_sequence=False)
        return pos, self.scalar(pos, indent)

    def skip_anchor(self, after: int) -> tuple[int, int]:
        """Where the anchor or tag that follows ends, if one does, and where the next thing starts."""
        pos = self.skip(after)
        if self.text[pos : pos + 1] in "&!" and (anchor := re.compile(_ANCHOR).match(self.text, pos)):
            return anchor.end(), self.skip(anchor.end())
        return after, pos

    def key(self, pos: int) -> tuple[str, int] | None:
        """The key at `pos` and the offset after its colon, if one stands there."""
        text = self.text
        if text[pos] in "'\"":
            quoted = self.quoted(pos)
            key, end = quoted.value, pos + quoted.width
        elif text[pos] not in _NEVER_STARTS_PLAIN and (plain := _PLAIN.match(text, pos)):
            key, end = plain[0], plain.end()
        else:
            return None
        colon = _COLON.match(text, end)
        return (key, colon.end()) if colon else None

    def block_collection(self, start: int, is_sequence: bool) -> Mapping | Sequence:
        self.enter(start)
        text, pos, indent = self.text, start, self.column(start)
        margin = " " * indent
        whole_entry = _whole_entry(min(indent, _DEEPEST_REMEMBERED), is_sequence).match
        children: list[Child] = []
        if indent < _DEEPEST_REMEMBERED and (run := _one_line_entries(indent, is_sequence).match(text, pos)):
            texts = (margin + run[0]).split("\n")[:-1]
            entries: list[Any] = list(map(_entries.__getitem__, texts))
            if all(entries):
                offsets = accumulate([len(each) + 1 for each in texts], initial=0)
                children += zip(offsets, entries, strict=False)
                pos = run.end()
        while True:
            lines = whole_entry(text, pos) if indent < _DEEPEST_REMEMBERED else None
            entry = _entries[margin + lines[1]] if lines else None
            if entry and lines and lines[2] is not None:  # and a sibling follows directly
                children.append((pos - start, entry))
                pos = lines.end()
                continue
            entry = entry or self.block_entry(pos, indent, is_sequence)
            children.append((pos - start, entry))
            end = pos + entry.width
            pos = self.skip(end)
            if pos == len(text) or self.at_marker(pos):
                break
            column = self.column(pos)
            if column > indent or pos - column < end:
                raise self.unexpected(pos)
            if column < indent or (is_sequence and not _DASH.match(text, pos)):
                break
        self.depth -= 1
        return (Sequence if is_sequence else Mapping)(end - start, children, flow=False)

    def block_entry(self, pos: int, indent: int, is_item: bool) -> Entry:
        text = self.text
        if simple := _WORD_KEY.match(text, pos):  # nearly all are, and need none of the care below
            at = simple.end()
            return Entry(
                simple[1], at - pos, (self.block_scalar if text[at] == "|" else self.scalar)(at, indent)
            )
        if is_item and text.startswith("- {", pos):
            return Entry("", 2, self.flow_collection(pos + 2))
        if text.startswith(";", pos):
            raise self.unexpected(pos)
        key = ("", pos + 1) if is_item else None if _DASH.match(text, pos) else self.key(pos)
        if key is None:
            raise invalid("expected a key and a colon, such as 'name:'", pos)
        value_start, value = self.value(key[1], indent, may_be_mapping=is_item)
        return Entry(key[0], value_start - pos, value)

    def block_scalar(self, start: int, parent_indent: int) -> BlockScalar:
        text = self.text
        header = _BLOCK_HEADER.match(text, start)
        assert header
        first = self.line_end(header.end())
        if first == header.end() < len(text):
            raise invalid(f"expected a line break after '{header[0]}'", first)
        blanks = _BLANK_LINES.match(text, first)
        assert blanks
        indent, outer = int(header[1] or len(blanks[1])), max(parent_indent, 0)
        if indent <= outer or blanks.end() == len(text):
            if parent_indent < 0 and re.compile(r"(?!name:)[a-z@%!;]").match(text, blanks.end()):
                raise invalid("the IR module must be indented by at least one space", blanks.end())
            return BlockScalar(first - start, first - start, outer + 2, header[0][0] == ">")
        last_line = _less_indented_line(indent).search(text, first - 1)
        end = last_line.start() + 1 if last_line else len(text)
        following = self.skip(end)
        if following < len(text) and text[following - 1] != "\n" and self.column(following) > outer:
            if "#" in text[end:following]:
                comment = text.index("#", end)
                raise invalid("a '#' comment ends the block here; comments inside it start with ';'", comment)
            if "\t" in text[following - self.column(following) : following]:
                raise invalid("a tab cannot indent the body or the IR module; use spaces", following - 1)
            raise invalid("this line is indented less than the first line of its block", following)
        return BlockScalar(end - start, first - start, indent, header[0][0] == ">")

    # Scalars

    def quoted(self, pos: int) -> Scalar:
        match = _QUOTED.match(self.text, pos)
        if not match:
            raise invalid("this quote is never closed", pos)
        inner = match[0][1:-1]
        try:
            value = scalars.unescape(inner) if match[0][0] == '"' else scalars.fold(inner).replace("''", "'")
        except MirError as error:
            raise invalid(error.message, pos, match.end()) from None
        return Scalar(len(match[0]), value, True)

    def scalar(self, start: int, indent: int | None) -> Scalar:
        """`indent` is None within `[ ]` and `{ }`."""
        text = self.text
        if text[start] in "'\"":
            return self.quoted(start)
        plain = (_PLAIN_IN_FLOW if indent is None else _PLAIN).match(text, start)
        if text[start] in _NEVER_STARTS_PLAIN or not plain:
            if text[start] in ",]}:":
                raise invalid(f"unexpected '{text[start]}'", start)
            raise invalid(f"a value that starts with '{text[start]}' must be in quotes", start)
        end = plain.end()
        while indent is not None and (more := _continuation(indent + 1).match(text, end)):
            if more[1]:
                raise invalid("a tab cannot indent a key; use spaces", more.start(1))
            if self.at_marker(more.end()) or not (plain := _PLAIN.match(text, more.end())):
                break
            end = plain.end()
        return Scalar(end - start, scalars.fold(text[start:end]))

    # Flow style

    def flow_collection(self, start: int) -> Mapping | Sequence:
        self.enter(start)
        text = self.text
        closer = "]" if text[start] == "[" else "}"
        children: list[Child] = []
        pos = start + 1
        while True:
            if closer == "}" and (simple := _SIMPLE_PAIR.match(text, pos)):
                children.append((simple.start(1) - start, _pairs[simple[1]]))
                pos = simple.end()
                continue
            pos = self.skip(pos)
            if pos == len(text) or self.at_marker(pos):
                raise invalid(f"this '{text[start]}' is never closed", start)
            if text[pos] == closer:
                break
            if text[pos] != ",":
                entry = self.flow_pair(pos) if closer == "}" else self.flow_item(pos, pos, "")
                children.append((pos - start, entry))
                pos = self.skip(pos + entry.width)
                if pos < len(text) and text[pos] not in (",", closer) and not self.at_marker(pos):
                    raise invalid(f"expected ',' or '{closer}'", pos)
            else:
                pos += 1
        self.depth -= 1
        return (Sequence if closer == "]" else Mapping)(pos + 1 - start, children, flow=True)

    def flow_pair(self, pos: int) -> Entry:
        key = self.scalar(pos, None)
        colon = _COLON.match(self.text, pos + key.width)
        if not colon or "\n" in self.text[pos : pos + key.width]:
            raise invalid("expected a key, a colon and a space, such as 'id: 0'", pos, pos + key.width)
        return self.flow_item(pos, colon.end(), key.value)

    def flow_item(self, start: int, after: int, key: str) -> Entry:
        text = self.text
        after, pos = self.skip_anchor(after)
        node: Node
        if after > start and (pos == len(text) or text[pos] in ",}"):
            pos, node = after, EMPTY
        elif pos == len(text):
            raise invalid("expected a value", pos)
        elif text[pos] in "[{":
            node = self.flow_collection(pos)
        elif after > start and _DASH.match(text, pos) and not text.startswith("- }", pos):
            node = self.dashed_items(pos)
        else:
            node = self.scalar(pos, None)
        return Entry(key, pos - start, node)

    def dashed_items(self, start: int) -> Sequence:
        """`- a` lines inside `{ }`. This is no YAML, but llc writes `fwdArgRegs` so."""
        self.enter(start)
        children: list[Child] = []
        pos = end = start
        while _DASH.match(self.text, pos):
            entry = self.flow_item(pos, pos + 1, "")
            children.append((pos - start, entry))
            end = pos + entry.width
            pos = self.skip(end)
        self.depth -= 1
        return Sequence(end - start, children, flow=False)


@cache
def _less_indented_line(indent: int) -> re.Pattern[str]:
    return re.compile(rf"\n(?!{' ' * indent})(?! *+(?:\n|\Z))")


@cache
def _continuation(indent: int) -> re.Pattern[str]:
    """The gap before a line that continues a plain scalar, or before a tab that LLVM refuses there."""
    tab = rf" {{0,{indent - 1}}}+(\t)" if indent else "(?!)()"
    return re.compile(rf"[ \t]*+\n(?>(?: *+\n)*)(?:{tab}|(?>(?:[ \t]*+\n)*) {{{indent}}}[ \t]*+(?=[^#]))")


# Most entries have been seen before. These patterns only guess where one ends: what it means is
# decided by reading its text alone, once.


@cache
def _whole_entry(indent: int, is_item: bool) -> re.Pattern[str]:
    """Group 1 is an entry's lines, where the next line cannot continue it. Group 2 leads to a sibling."""
    lines = rf"{'- ' if is_item else '(?!-)'}[^\n|]*+(?>(?:\n {{{indent + 1}}}[^\n]*+){{0,60}})"
    sibling = rf"\n {{{indent}}}(?={'- ' if is_item else '[A-Za-z]'})"
    return re.compile(rf"({lines})(?:({sibling})|(?=\n {{0,{indent}}}+(?:[A-Za-z]|\.\.\.\n)))")


@cache
def _one_line_entries(indent: int, is_item: bool) -> re.Pattern[str]:
    """Entries of one line each, up to the start of a sibling."""
    head = "- " if is_item else "[A-Za-z]"
    return re.compile(rf"(?:{head}.*+\n {{{indent}}}(?={head}))+")


def _read_entry(text: str) -> Entry | None:
    if word := _WORD_ENTRY.fullmatch(text):  # such as each function's name
        return Entry(word[2], len(word[1]), Scalar(len(word[3]), word[3]))
    if (numbered := _NUMBERED_ITEM.match(text)) and numbered[1].strip("0"):
        return _renumbered(numbered)
    reader = Reader(text)
    indent = len(text) - len(text.lstrip(" "))
    try:
        entry = reader.block_entry(indent, indent, is_item=text.startswith("- ", indent))
    except MirError:
        return None
    stands_alone = not reader.comments and "|" not in text and ">" not in text
    return entry if stands_alone and not text[indent + entry.width :].strip(" ") else None


def _renumbered(item: re.Match[str]) -> Entry | None:
    """Reads a list item from the cached one that differs only in its `id`, as most in `registers` do."""
    model: Any = _entries[item.string[: item.start(1)] + "0" * len(item[1]) + item.string[item.end(1) :]]
    if model is None:
        return None
    (offset, zeros), *rest = model.value.children
    number = Entry(zeros.key, zeros.value_offset, Scalar(zeros.value.width, item[1]))
    return Entry("", model.value_offset, Mapping(model.value.width, [(offset, number), *rest], True))


_WORD_ENTRY = re.compile(r" *+(([A-Za-z][\w-]*+): ++)(\w[\w.$-]*+)")
_NUMBERED_ITEM = re.compile(r" *+- \{ id: ([0-9]++),")
_SIMPLE_PAIR = re.compile(
    r"[ \n]*+([A-Za-z][\w-]*+: ++(?:'[^'\n]*+'|[\w$][\w.$-]*+|-\d++|\[ *+\]))(?:,| *+(?=\}))"
)

_entries = Memo(_read_entry, capacity=1 << 15, longest_key=4000)
_pairs = Memo[str, Entry](lambda text: Reader(text).flow_pair(0), capacity=1 << 15)
