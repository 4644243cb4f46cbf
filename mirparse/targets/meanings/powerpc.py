"""The predicates of branches and selects."""

from mirparse.targets.meanings import Family, Role, Site

# The bit of the condition register that is tested, and whether it must be set.
_PREDICATES = {12: "lt", 44: "gt", 76: "eq", 108: "un", 4: "ge", 36: "le", 68: "ne", 100: "nu"}
_HINTS = {0: "", 2: "-", 3: "+"}


def _predicate(site: Site) -> str | None:
    name, hint = _PREDICATES.get(site.value & ~3), _HINTS.get(site.bits(0, 2))
    return None if name is None or hint is None else name + hint


_CONDITION = Role(
    "condition",
    r"lt=less; gt=greater; eq=equal; un=unordered; ge=not less; le=not greater; ne=not equal; nu=ordered;"
    r" \w+-=unlikely; \w+\+=likely",
)

FAMILIES = (
    Family(
        _CONDITION,
        _predicate,
        r"pred:\w+\.(0|bibo)|\w+:BROPC",
        {"BCC(L?A?|CTRL?8?|LRL?)|CTRL_DEP": 0, r"SELECT_CC_\w+": -1},
    ),
)
