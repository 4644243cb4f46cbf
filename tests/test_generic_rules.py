"""Each of GlobalISel's rules: an instruction that breaks it and one that does not, with llc as the judge."""

import re

import pytest
from support import llc, mir, needs, run_llc

import mirparse as m

# `%s32` is a register of that type, `%v2s32` a vector, and `%n2s32` a scalable one. `s32 =` defines one.
BROKEN = """
s32 = G_ADD %s32, %s64                                    | must be s32
s32 = G_ADD %s32, 1                                       | must be a register
s32 = G_ADD %s32, undef $w0                               | physical register
s32 = G_ADD %s32, undef %s32                              | cannot be 'undef'
v2s32 = G_CONSTANT i64 1                                  | a scalar or a pointer
s32 = G_CONSTANT 1                                        | such as 'i32 1'
s32 = G_FCONSTANT i32 1                                   | such as 'float 1.0'
s32 = G_FCONSTANT double 1.0                              | another size
p0 = G_CONSTANT_POOL 0                                    | constant of the pool
p0 = G_PTRAUTH_GLOBAL_VALUE %s64, 0, %s64, 0              | a pointer
s32 = G_LOAD %p0                                          | exactly one memory operand
s32 = G_LOAD %p0 :: (load release (s32))                  | ordering 'release'
G_STORE %s32, %p0 :: (store acquire (s32))                | ordering 'acquire'
G_STORE %s32, %p0 :: (store (s64))                        | more bytes
s32 = G_ZEXTLOAD %p0 :: (load (s32))                      | fewer bits
G_MEMCPY %p0, %p0, %s64, 0 :: (load (s8)), (store (s8))   | (store), (load)
G_MEMCPY %p0, %p0, %s64, 0 :: (store (s8)), (load (s32))  | as many bytes
G_MEMCPY_INLINE %p0, %p0, %s64 :: (store 1), (load unknown-size) | as many bytes
G_MEMCPY_INLINE %p0, %p0, %s64 :: (store 8), (load (<vscale x 2 x s32>)) | as many bytes
G_BZERO %p1, %s64, 0 :: (store 1 into stack, addrspace 0) | in address space 0
G_MEMMOVE %p0, %p1, %s64, 0 :: (store (s8)), (load (s8))  | in address space 0
G_MEMMOVE %p0, %p0, %s64, 2 :: (store (s8)), (load (s8))  | from 0 to 1
G_MEMSET %s64, %s8, %s64, 0 :: (store (s8))               | a pointer
G_BZERO %p0, %s64, 0                                      | (store)
p0 = G_DYN_STACKALLOC %p0, 1                              | a scalar
G_PREFETCH %p0, 0, 4, 0                                   | from 0 to 3
p0 = G_ASSERT_ALIGN %p0, 0                                | from 1 to
p0 = G_BITCAST %s64                                       | between a pointer
s64 = G_BITCAST %s64                                      | must change the type
s64 = G_BITCAST %n2s32                                    | keep the size
s64 = G_INTTOPTR %s64                                     | a pointer or a vector of pointers
p0 = G_PTRTOINT %p0                                       | a scalar or a vector of scalars
v2s32 = G_PTRTOINT %p0                                    | as many elements
p0 = G_ADDRSPACE_CAST %p0                                 | change the address space
p0 = G_PTR_ADD %p0, %s32                                  | offset of 64 bits
v2p0 = G_PTR_ADD %v2p0, %v2s32                            | offset of 64 bits
p270 = G_PTR_ADD %p270, %s64                              | offset of 32 bits
p0 = G_PTRMASK %p0, %v2s32                                | as many elements
s32 = G_SEXT %s32                                         | wider
s64 = G_TRUNC_SSAT_S %s32                                 | narrower
s32 = G_TRUNC %p0                                         | a scalar or
v4s32 = G_SELECT %v2s1, %v4s32, %v4s32                    | as many elements
s1 = G_ICMP intpred(eq), %v2s32, %v2s32                   | as many elements
s1 = G_SCMP %s32, %s32                                    | at least 2 bits
s8 = G_UCMP %p0, %p0                                      | a scalar or
p0 = G_SMAX %p0, %p0                                      | a scalar or
s32 = G_LROUND %p0                                        | a scalar or
s1 = G_IS_FPCLASS %s32, 1024                              | from 0 to 1023
v2s32 = G_SHL %v2s32, %s32                                | only scalars or only vectors
v2s32 = G_UBFX %v2s32, %s32, %s32                         | a scalar or a pointer
s32 = G_EXTRACT %s64, 33                                  | smaller part
s32 = G_INSERT %s32, %s32, 0                              | smaller part
s32 = G_SEXT_INREG %s32, 32                               | number of bits
s32 = G_ASSERT_ZEXT %s32, 0                               | number of bits
%0:gpr(s32) = G_ASSERT_ZEXT %s32, 8                       | change the bank
%0:gpr32(s32) = G_ASSERT_SEXT %s32, 8                     | change the register class
s8 = G_BSWAP %s8                                          | multiple of 16
s32 = G_INTRINSIC %s32                                    | takes an intrinsic
G_INTRINSIC intrinsic(@llvm.trap)                         | needs G_INTRINSIC_W_SIDE_EFFECTS
s32 = G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.abs.i32) | needs G_INTRINSIC
s32 = G_INTRINSIC_CONVERGENT intrinsic(@llvm.abs)         | needs G_INTRINSIC
s32 = G_INTRINSIC intrinsic(@llvm.amdgcn.readlane)        | needs G_INTRINSIC_CONVERGENT
G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.s.barrier)  | needs G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS
G_BRCOND %s1, 1                                           | a block
p0 = G_JUMP_TABLE 0                                       | a jump table
G_UBSANTRAP 128                                           | from -128 to 127
s64 = G_MERGE_VALUES %s32, %s8                            | one type for all its sources
v2s32 = G_BUILD_VECTOR %s32, %s32, %s32                   | needs 2 sources
v2s32 = G_BUILD_VECTOR_TRUNC %s32, %s32                   | wider than
v4s32 = G_CONCAT_VECTORS %v4s32                           | cannot make
s32, s8 = G_UNMERGE_VALUES %s64                           | one type for all its results
v2s1, v2s1 = G_UNMERGE_VALUES %v2s32                      | cannot cut
s8, s8 = G_UNMERGE_VALUES %s64                            | into 2 of s8
s32 = G_EXTRACT_VECTOR_ELT %v2s32, %s32                   | index of 64 bits
v2s32 = G_INSERT_VECTOR_ELT %v2s32, %v2s32, %s64          | a scalar or a pointer
v2s32 = G_EXTRACT_SUBVECTOR %v4s32, 1                     | multiple of 2
v4s32 = G_INSERT_SUBVECTOR %v4s32, %v2s1, 0               | to be a part of
v2s1 = G_SHUFFLE_VECTOR %v2s32, %v2s32, shufflemask(0, 1) | cannot make
v2s32 = G_SHUFFLE_VECTOR %v2s32, %v2s32, shufflemask(0, 4) | each below 4
v2s32 = G_SPLAT_VECTOR %s32                               | a scalable vector
n2s32 = G_SPLAT_VECTOR %s8                                | as wide as
s32 = G_VSCALE i32 0                                      | cannot take 0
n2s32 = G_STEP_VECTOR i64 1                               | positive step
v2s32 = G_VECREDUCE_FMAXIMUM %v2s32                       | a scalar
s32 = G_VECREDUCE_SEQ_FADD %s32, %s32                     | a vector
v2s32 = G_FCONSTANT double 1.0                            | operand 0 of
s64 = G_CONSTANT_POOL %const.0                            | operand 0 of
p0 = G_ANYEXT %s32                                        | operand 0 of
p0 = G_LLROUND %s32                                       | operand 0 of
p0 = G_IS_FPCLASS %s32, 1                                 | operand 0 of
s1 = G_IS_FPCLASS %p0, 1                                  | operand 1 of
s32 = G_SEXT_INREG %s32, i32 8                            | operand 2 of
s64 = G_INSERT %s64, %s32, i32 0                          | operand 3 of
v2s32 = G_MERGE_VALUES %s32, %s32                         | operand 0 of
s128 = G_MERGE_VALUES %v2s32, %v2s32                      | operand 1 of
p0 = G_INTTOPTR %p0                                       | operand 1 of
s64 = G_PTRTOINT %s64                                     | operand 1 of
s64 = G_ADDRSPACE_CAST %p0                                | operand 0 of
p0 = G_ADDRSPACE_CAST %s64                                | operand 1 of
s64 = G_PTR_ADD %s64, %s64                                | operand 0 of
p0 = G_PTRMASK %p0, %p0                                   | operand 2 of
G_STORE %s32, %s64 :: (store 4)                           | operand 1 of
G_MEMCPY %s64, %p0, %s64, 0 :: (store 1), (load 1)        | operand 0 of
G_MEMCPY %p0, %s64, %s64, 0 :: (store 1), (load 1)        | operand 1 of
G_MEMCPY_INLINE %s64, %p0, %s64 :: (store 1), (load 1)    | operand 0 of
G_MEMCPY_INLINE %p0, %s64, %s64 :: (store 1), (load 1)    | operand 1 of
G_MEMSET %p0, %s8, %s64, 2 :: (store 1)                   | operand 3 of
G_BZERO %s64, %s64, 0 :: (store 1)                        | operand 0 of
G_BZERO %p0, %s64, 2 :: (store 1)                         | operand 2 of
s64 = G_DYN_STACKALLOC %s64, 1                            | operand 0 of
p0 = G_DYN_STACKALLOC %s64, i32 1                         | operand 2 of
G_PREFETCH %s64, 0, 0, 0                                  | operand 0 of
G_PREFETCH %p0, 2, 0, 0                                   | operand 1 of
G_PREFETCH %p0, 0, 0, 2                                   | operand 3 of
G_BR 1                                                    | operand 0 of
s64 = G_JUMP_TABLE %jump-table.0                          | operand 0 of
G_BRJT %s64, %jump-table.0, %s64                          | operand 0 of
G_BRJT %p0, 0, %s64                                       | operand 1 of
G_BRJT %p0, %jump-table.0, %p0                            | operand 2 of
s64 = G_BUILD_VECTOR %s32, %s32                           | operand 0 of
v4s32 = G_BUILD_VECTOR %v2s32, %v2s32                     | operand 1 of
s128 = G_CONCAT_VECTORS %v2s32, %v2s32                    | operand 0 of
v2s32 = G_CONCAT_VECTORS %s32, %s32                       | operand 1 of
n2s32 = G_SPLAT_VECTOR %v2s32                             | operand 1 of
v2s32 = G_STEP_VECTOR i32 1                               | operand 0 of
n2s32 = G_STEP_VECTOR 1                                   | operand 1 of
s32 = G_VSCALE 1                                          | operand 1 of
v2s32 = G_EXTRACT_VECTOR_ELT %v4s32, %s64                 | operand 0 of
s32 = G_EXTRACT_VECTOR_ELT %s64, %s64                     | operand 1 of
s64 = G_INSERT_VECTOR_ELT %s64, %s32, %s64                | operand 0 of
s32 = G_EXTRACT_SUBVECTOR %v4s32, 0                       | operand 0 of
v2s32 = G_EXTRACT_SUBVECTOR %s128, 0                      | operand 1 of
v2s32 = G_EXTRACT_SUBVECTOR %v4s32, i32 0                 | operand 2 of
s128 = G_INSERT_SUBVECTOR %s128, %v2s32, 0                | operand 0 of
v4s32 = G_INSERT_SUBVECTOR %v4s32, %s32, 0                | operand 2 of
v4s32 = G_INSERT_SUBVECTOR %v4s32, %v2s32, i32 0          | operand 3 of
s32 = G_SHUFFLE_VECTOR %v2s32, %v2s32, shufflemask(0, 1)  | operand 0 of
v2s32 = G_SHUFFLE_VECTOR %s32, %s32, shufflemask(0, 1)    | operand 1 of
v2s32 = G_SHUFFLE_VECTOR %v2s32, %v2s32, 0                | operand 3 of
v2s32 = G_VECREDUCE_SEQ_FMUL %s32, %v2s32                 | operand 0 of
s32 = G_VECREDUCE_SEQ_FMUL %v2s32, %v2s32                 | operand 1 of
"""
SOUND = """
p0 = G_CONSTANT i64 0
p270 = G_PTR_ADD %p270, %s32
s64 = G_SEXT %s32
s32 = G_SHL %s32, %s8
s32 = G_ASSERT_ZEXT %s32, 8
s32 = G_SEXT_INREG %s32, 8
s32 = G_BSWAP %s32
s64 = G_MERGE_VALUES %s32, %s32
v2s32 = G_BUILD_VECTOR %s32, %s32
n2s32 = G_LOAD %p0 :: (load (s128))
s32 = G_SEXTLOAD %p0 :: (load acquire (s8))
G_MEMCPY %p0, %p1, %s64, 1 :: (store (s8)), (load (s8), addrspace 1)
G_BZERO %p0, %s64, 0 :: (store (s8))
G_PREFETCH %p0, 1, 3, 1
s64 = G_BITCAST %v2s32
p1 = G_ADDRSPACE_CAST %p0
v2s32 = G_SELECT %s1, %v2s32, %v2s32
s8 = G_SCMP %s32, %s32
v2s1 = G_IS_FPCLASS %v2s32, 1023
s64 = G_INSERT %s64, %s32, 32
v2s32 = G_BUILD_VECTOR_TRUNC %s64, %s64
v4s32 = G_CONCAT_VECTORS %v2s32, %v2s32
s32, s32 = G_UNMERGE_VALUES %v2s32
s32 = G_EXTRACT_VECTOR_ELT %v2s32, %s64
v4s32 = G_INSERT_SUBVECTOR %v4s32, %v2s32, 2
v2s32 = G_SHUFFLE_VECTOR %v2s32, %v2s32, shufflemask(undef, 3)
n2s32 = G_SPLAT_VECTOR %s64
n2s32 = G_STEP_VECTOR i32 2
s32 = G_VECREDUCE_SEQ_FADD %s32, %v2s32
G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.trap)
s32 = G_INTRINSIC intrinsic(@llvm.abs.i32), %s32, 0
s32 = G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.readlane)
G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.s.barrier)
"""
TABLES = """
constants: [ { id: 0, value: i32 1 } ]
jumpTable: { kind: block-address, entries: [ { id: 0, blocks: [ '%bb.0' ] } ] }
"""
CASES = [[part.strip() for part in line.split("|")] for line in BROKEN.strip().split("\n")]


def spelled(name):
    kind, count, element = re.fullmatch(r"(?:([vn])(\d+))?(\w+)", name).groups()
    return f"<{'vscale x ' * (kind == 'n')}{count} x {element}>" if kind else element


def text_of(line):
    sources = [
        f"%{name}:_({spelled(name)}) = G_IMPLICIT_DEF" for name in set(re.findall(r"%([nvsp]\d\w*)", line))
    ]
    results, equals, rest = line.rpartition(" = ")
    if results and "%" not in results:
        results = ", ".join(f"%{n}:_({spelled(name)})" for n, name in enumerate(results.split(", ")))
    return mir("\n".join([*sources, results + equals + rest]), TABLES, "aarch64")


@pytest.mark.parametrize(("line", "message"), CASES)
def test_a_broken_rule_is_reported(line, message):
    [error] = m.check(text_of(line), llvm=22)
    assert (error.code, message in error.message) == ("bad-operand", True)


@needs("llc-22")
@pytest.mark.parametrize("line", [line for line, _ in CASES])
def test_llcs_verifier_agrees(line):
    assert b"Bad machine code" in run_llc(text_of(line), "-mtriple=aarch64", "-run-pass=none").stderr


@needs("llc-22")
@pytest.mark.parametrize("line", SOUND.strip().split("\n"))
def test_no_false_alarm(line):
    assert llc(text_of(line), "-mtriple=aarch64") and m.check(text_of(line), llvm=22) == []
