"""Cuts a module down to some of its functions."""

from collections.abc import Iterable

from mirparse.core import Module
from mirparse.ir.entities import Entity, entities, key, needed, references
from mirparse.ir.stubs import declaration, empty_definition
from mirparse.trimming.needs import needs_of


def extract(module: Module, names: Iterable[str]) -> None:
    """Keep only the functions with these names. In the IR the others become declarations, or go if unused."""
    module.require_whole()
    names = set(names)
    for part in module.parts:
        gone = [function.name for function in part.functions if function.name not in names]
        part.functions = [function for function in part.functions if function.name in names]
        if gone:
            part.ir = _for_stand_ins(part, gone) if part.ir is None else _cut_down(part, part.ir)


def drop_unused_ir(module: Module) -> None:
    """Remove what no machine function needs, directly or not."""
    if module.ir is not None:
        module.ir = _cut_down(module, module.ir)


def _needs(module: Module) -> set[str]:
    return {name for function in module.functions for name in (key("@", function.name), *needs_of(function))}


def _for_stand_ins(module: Module, gone: list[str]) -> str | None:
    """Declares the removed functions that are still named, for a file in which llc made their IR."""
    needs = _needs(module)
    declared = [declaration(name, is_function=True) for name in gone if key("@", name) in needs]
    defined = [empty_definition(each.name) for each in module.functions]
    return "".join(defined + declared) if declared else None


def _cut_down(module: Module, ir: str) -> str:
    staying = {key("@", function.name) for function in module.functions}
    found = [as_needed_by(staying, entity) for entity in entities(ir)]
    # Globals without a name are numbered by their order, so they all stay.
    unnamed = [each for each in found if each.name[:1] == "@" and each.name[1:].isdigit()]
    always = unnamed + [
        each for each in found if not each.name or (each.kind == "!" and not each.name[1:].isdigit())
    ]
    kept = needed(found, _needs(module).union(*({each.name, *references(each.text)} for each in always)))
    tests = comments_of_the_test(module)
    return "".join(
        entity.above + entity.text
        if not entity.name or entity.name in kept
        else "".join(
            f"{comment}\n" for comment in entity.comments() if comment in tests and "RUN:" in comment
        )
        for entity in found
    )


def as_needed_by(staying: set[str], entity: Entity) -> Entity:
    """A declaration in place of whatever needs the body of a function that goes."""
    if entity.kind == "define":
        return entity if entity.name in staying else entity.declaration()
    words = entity.text.partition("=")[2].partition("@")[0].split() if entity.kind == "@" else []
    needs_a_body = (
        "alias" in words or "ifunc" in words or (entity.kind == "@" and "blockaddress(" in entity.text)
    )
    others = (
        {name for name in references(entity.text) if name[0] == "@"} - {entity.name}
        if needs_a_body
        else set()
    )
    return entity.declaration() if others - staying else entity


def comments_of_the_test(module: Module) -> set[str]:
    """The text of the comments that lit and FileCheck read."""
    keywords = ("RUN:", "REQUIRES:", "UNSUPPORTED:", "XFAIL:", "DEFINE:")
    for_lit = {each.text for each in module.comments() if any(word in each.text for word in keywords)}
    return for_lit | {directive.comment.text for directive in module.directives()}
