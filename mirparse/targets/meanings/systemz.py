"""The masks of condition codes."""

from mirparse.targets.meanings import Family, Role, one_of

# By the condition codes that a mask takes, as what each code says depends on the instruction that set it.
_CONDITION = Role(
    "condition",
    "e|he|le|nl|nh|no|nlh=CC 0 (equal); l|lh|le|ne|nh|no|nhe=CC 1 (low); h|lh|he|ne|nl|no|nle=CC 2 (high);"
    " o|ne|nl|nh|nlh|nhe|nle=CC 3 (overflow or unordered)",
)

FAMILIES = (
    Family(
        _CONDITION,
        one_of("_ o h nle l nhe lh ne e nlh he nl le nh no"),
        "cond4:(?!valid).*",
        {
            "BC|BIC|BCR|BRCL?|Call(BCR|BRCL)|Cond(Return(_XPLINK)?|Trap)": 1,
            "CL?G?[IR]([BJ](Call|Return)?|T)|CLFIT": 2,
            "CLG?T": -1,
            r"(LOC|STOC|SEL)(?!\w*Asm)\w*": ".*i(i)",
        },
    ),
)
