"""The releases whose verifier has each rule. A rule that is not here is in all that have its opcode.

Each row was found by giving a case to llc 12 to 22. tests/test_verifier_releases.py asks them again.
"""

from mirparse.targets.releases import since, until

RULES: dict[str, range] = {
    "INSERT_SUBREG's value fits the index": since(13),
    "G_CONCAT_VECTORS has two sources": since(13),
    "debug-use is for debug instructions": since(14),
    "ties in bundles are two-address": since(14),
    "a shift is of scalars or of vectors": since(14),
    "no whole def is undef": since(15),
    "an access's ordering fits it": since(15),
    "asm goto's targets are successors": since(16),
    "REG_SEQUENCE takes pairs": since(16),
    "no operand is one too many": since(18),
    "G_BSWAP swaps whole pairs": since(18),
    "intrinsics are convergent by their opcode": since(18),
    "call frames need adjustsStack": since(19),
    "a vector's index has the target's size": since(19),
    "G_PTR_ADD's offset has the index size": since(19),
    "a comparison's result has 2 bits": since(20),
    "!range has the load's width": since(20),
    "!range has the load's shape": since(21),
    "a scalar shuffles as a vector of one": until(21),
}

# The releases that hold an opcode's operands to its signature.
SIGNATURES_CHECKED: dict[str, range] = {
    **dict.fromkeys(("G_MEMCPY", "G_MEMMOVE", "G_MEMSET"), since(13)),
    "G_ASSERT_ALIGN": since(16),
    **dict.fromkeys(("G_EXTRACT_VECTOR_ELT", "G_INSERT_VECTOR_ELT"), since(19)),
    **dict.fromkeys(("G_SMIN", "G_SMAX", "G_UMIN", "G_UMAX"), since(22)),
}
