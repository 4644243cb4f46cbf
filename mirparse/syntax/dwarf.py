"""The DWARF names that a DIExpression may hold."""

_OPERATIONS = """
    addr deref const1u const1s const2u const2s const4u const4s const8u const8s constu consts dup
    drop over pick swap rot xderef abs and div minus mod mul neg not or plus plus_uconst shl shr
    shra xor bra eq ge gt le lt ne skip regx fbreg bregx piece deref_size xderef_size nop
    push_object_address call2 call4 call_ref form_tls_address call_frame_cfa bit_piece
    implicit_value stack_value implicit_pointer addrx constx entry_value const_type regval_type
    deref_type xderef_type convert reinterpret GNU_push_tls_address HP_is_value HP_fltconst4
    HP_fltconst8 HP_mod_range HP_unmod_range HP_tls INTEL_bit_piece WASM_location WASM_location_int
    APPLE_uninit GNU_implicit_pointer GNU_entry_value PGI_omp_thread_num GNU_addr_index
    GNU_const_index LLVM_user LLVM_fragment LLVM_convert LLVM_tag_offset LLVM_entry_value
    LLVM_implicit_pointer LLVM_arg LLVM_extract_bits_sext LLVM_extract_bits_zext
"""
_ENCODINGS = """
    address boolean complex_float float signed signed_char unsigned unsigned_char imaginary_float
    packed_decimal numeric_string edited signed_fixed unsigned_fixed decimal_float UTF UCS ASCII
    HP_complex_float HP_float128 HP_complex_float128 HP_floathpintel HP_imaginary_float90
    HP_imaginary_float128
"""

NAMES = frozenset(
    [f"DW_OP_{name}" for name in _OPERATIONS.split()]
    + [f"DW_OP_{family}{number}" for family in ("lit", "reg", "breg") for number in range(32)]
    + [f"DW_ATE_{name}" for name in _ENCODINGS.split()]
)
