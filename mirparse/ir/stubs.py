"""The least IR that can stand for a function or a global."""

from collections.abc import Iterable

from mirparse.values.names import quote_if_odd, spell_name


def empty_definition(name: str, attributes: str = "", labels: Iterable[str] = ()) -> str:
    """As llc makes one for a file with no IR. `labels` are of further blocks, whose addresses are taken."""
    blocks = "".join(
        f"{quote_if_odd(label)}:\n  unreachable\n" for label in dict.fromkeys(["entry", *labels])
    )
    return f"define void @{spell_name(name)}(){attributes} {{\n{blocks}}}\n"


def declaration(name: str | int, is_function: bool, thread_local: str | None = None) -> str:
    if is_function and not thread_local:
        return f"declare void @{spell_name(name)}()\n"
    return f"@{spell_name(name)} = {' '.join(filter(None, ('external', thread_local)))} global i8\n"
