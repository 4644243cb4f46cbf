"""References to metadata, and the few nodes that MIR can spell out."""

from mirparse.values.base import Value, value
from mirparse.values.names import quote
from mirparse.values.operands import FlaggableOperand, Placeholder


@value
class MetadataRef(FlaggableOperand):
    """`!7`: a node of the IR module, or of the function's `machineMetadataNodes`."""

    id: int

    def _spell_unflagged(self) -> str:
        return f"!{self.id}"


@value
class DebugName(FlaggableOperand):
    """`!"count"`: a dump gives a variable's or a label's name in place of its node."""

    name: str

    def _spell_unflagged(self) -> str:
        return f'!"{self.name}"'


NodeRef = MetadataRef | Placeholder


@value
class DIExpression(FlaggableOperand):
    """Elements are `DW_OP_*` and `DW_ATE_*` names, numbers, and a fork's own such as `DIOpDeref(i64)`."""

    elements: tuple[str | int, ...] = ()

    def _spell_unflagged(self) -> str:
        return f"!DIExpression({', '.join(map(str, self.elements))})"


@value
class DILocation(Value):
    """A source position that is written in place: `!DILocation(line: 1, scope: !2)`."""

    line: int
    scope: NodeRef
    column: int = 0
    inlined_at: "NodeRef | DILocation | None" = None
    is_implicit_code: bool = False
    atom_group: int = 0
    atom_rank: int = 0

    def _spell(self) -> str:
        optional = {
            "column": self.column,
            "scope": self.scope,
            "inlinedAt": self.inlined_at,
            "isImplicitCode": self.is_implicit_code and "true",
            "atomGroup": self.atom_group,
            "atomRank": self.atom_rank,
        }
        fields = "".join(f", {name}: {given}" for name, given in optional.items() if given)
        return f"!DILocation(line: {self.line}{fields})"


Metadata = NodeRef | DIExpression | DILocation


@value
class ForeignMetadata(Value):
    """IR text within a tuple, such as `ptr @g`, which only trunk reads there."""

    ir: str

    def _spell(self) -> str:
        return self.ir


@value
class MetadataTuple(Value):
    """`!{!1, !"name"}`. A `str` element is a metadata string, and None is `null`."""

    elements: tuple[Value | str | None, ...] = ()

    def _spell(self) -> str:
        spelled = (f"!{quote(e)}" if isinstance(e, str) else str(e or "null") for e in self.elements)
        return f"!{{{', '.join(spelled)}}}"


@value
class MetadataDefinition(Value):
    """An entry of `machineMetadataNodes`. A `str` node is IR text, which only trunk reads here."""

    ref: NodeRef
    node: MetadataTuple | DIExpression | DILocation | str
    distinct: bool = False

    def _spell(self) -> str:
        return f"{self.ref} = {'distinct ' * self.distinct}{self.node}"
