"""The names of the IR module, which are found without parsing it."""

from mirparse.ir.index import IRIndex

IR = """
@text = constant [24 x i8] c"@no = define void @no() "
@"odd }" = global i32 0
declare void @outside({ i32 })
define void @"f {"(i32 %"a, b", { i8, i8 }) "key"="{" {
"first }":
  %slot = alloca { i8, { i8 } }
  %1 = call i32 asm "} %no = alloca", "=r"()
  %"2" = add i32 %1, 1
  br label %last
last:
  ret void
}
"""


def test_strings_hold_no_globals():
    assert set(IRIndex(IR).globals) == {"text", "odd }", "outside", "f {"}


def test_strings_and_types_do_not_end_a_function():
    function = IRIndex(IR).function("f {")
    assert (function.values, function.allocas) == ({"a, b", "slot", "2"}, {"slot"})
    assert (function.blocks, function.unnamed_arguments) == ({"first }", "last"}, 1)
