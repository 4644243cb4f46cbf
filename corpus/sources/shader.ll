; Two functions that need the same types and constants.
define spir_func i32 @add_seven(i32 %x) {
entry:
  %sum = add i32 %x, 7
  ret i32 %sum
}

define spir_func float @scale(i32 %x, float %y) {
entry:
  %product = mul i32 %x, 7
  %real = sitofp i32 %product to float
  %result = fmul float %real, %y
  ret float %result
}
