"""The masks of condition codes."""

from mirparse.targets.meanings import Family, one_of

FAMILIES = (
    Family(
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
