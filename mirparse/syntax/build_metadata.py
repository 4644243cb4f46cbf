"""Builders for the grammar's rules on metadata."""

from collections.abc import Sequence
from typing import Any

from mirparse.diagnostics import invalid
from mirparse.suggestions import did_you_mean
from mirparse.syntax import numbers
from mirparse.syntax.binding import builds
from mirparse.values import metadata as md
from mirparse.values.names import unquote
from mirparse.values.operands import Placeholder

_LOCATION_FIELDS = {
    "line": ("line", "a number"),
    "column": ("column", "a number"),
    "scope": ("scope", "a metadata node"),
    "inlinedAt": ("inlined_at", "a metadata node or a DILocation"),
    "isImplicitCode": ("is_implicit_code", "'true' or 'false'"),
    "atomGroup": ("atom_group", "a number"),
    "atomRank": ("atom_rank", "a number"),
}


@builds("METADATA_NUMBER")
def numbered_metadata(metadata_number: str) -> md.MetadataRef:
    return md.MetadataRef(numbers.unsigned(metadata_number[1:].lstrip(), 32, "a metadata number"))


@builds("PLACEHOLDER")
def placeholder(placeholder: str) -> Placeholder:
    return Placeholder(placeholder)


@builds("WORD|LOWER_WORD|HYPHENATED_WORD|DI_OPERATION?", "INTEGER?")
def dwarf_element(word: str | None, integer: str | None) -> str | int:
    if integer is not None:
        return numbers.unsigned(integer, 64, "an element of a DIExpression")
    return " ".join(str(word).split())


@builds("dwarf_element*")
def di_expression(dwarf_elements: tuple[str | int, ...] = ()) -> md.DIExpression:
    return md.DIExpression(dwarf_elements)


@builds("word", "INTEGER?", "BOOLEAN?", "metadata_ref?", "di_location?")
def location_field(
    word: str,
    integer: str | None = None,
    boolean: str | None = None,
    metadata_ref: md.NodeRef | None = None,
    di_location: md.DILocation | None = None,
) -> tuple[str, Any]:
    if word not in _LOCATION_FIELDS:
        raise invalid(f"a DILocation has no field '{word}'{did_you_mean(word, _LOCATION_FIELDS)}")
    field, wanted = _LOCATION_FIELDS[word]
    given: object
    match word:
        case "scope":
            given = metadata_ref
        case "inlinedAt":
            given = metadata_ref or di_location
        case "isImplicitCode":
            given = boolean and boolean == "true"
        case _:
            given = integer and numbers.unsigned(integer, 64, f"'{word}'")
    if given is None:
        raise invalid(f"'{word}' takes {wanted}")
    return field, given


@builds("location_field*")
def di_location(location_fields: Sequence[tuple[str, Any]] = ()) -> md.DILocation:
    fields = dict(location_fields)
    for required in ("line", "scope"):
        if required not in fields:
            raise invalid(f"a DILocation needs a '{required}'")
    return md.DILocation(**fields)


@builds("metadata*")
def metadata_run(metadatas: tuple[md.Metadata, ...]) -> tuple[md.Metadata, ...]:
    return metadatas


@builds("STRING")
def metadata_string(string: str) -> str:
    return unquote(string)


@builds(ignoring="NULL")
def null_element() -> None:
    return None


@builds("tuple_element*")
def metadata_tuple(tuple_elements: tuple[Any, ...] = ()) -> md.MetadataTuple:
    return md.MetadataTuple(tuple_elements)


@builds("metadata_ref", "metadata_tuple|di_expression|di_location|FOREIGN_IR", "DISTINCT?")
def metadata_definition(
    metadata_ref: md.NodeRef, part: Any, distinct: str | None = None
) -> md.MetadataDefinition:
    return md.MetadataDefinition(metadata_ref, part, distinct is not None)


@builds("FOREIGN_IR")
def foreign_element(ir: str) -> md.ForeignMetadata:
    return md.ForeignMetadata(ir.rstrip())
