; Vectors, intrinsics, flags and exception handling.
define <4 x float> @mix(<4 x float> %a, <4 x float> %b, ptr %out) {
entry:
  %shuffled = shufflevector <4 x float> %a, <4 x float> %b, <4 x i32> <i32 0, i32 5, i32 undef, i32 7>
  %sum = fadd nnan nsz <4 x float> %shuffled, <float 1.5, float 1.5, float 1.5, float 1.5>
  %root = call <4 x float> @llvm.sqrt.v4f32(<4 x float> %sum)
  %small = fcmp olt <4 x float> %root, %a
  %chosen = select <4 x i1> %small, <4 x float> %root, <4 x float> %b
  store <4 x float> %chosen, ptr %out, align 4, !nontemporal !0
  ret <4 x float> %chosen
}

define i32 @guarded(i32 %x) personality ptr @__gxx_personality_v0 {
entry:
  %result = invoke i32 @risky(i32 %x) to label %fine unwind label %caught

fine:
  ret i32 %result

caught:
  %pad = landingpad { ptr, i32 } catch ptr null
  ret i32 -1
}

declare <4 x float> @llvm.sqrt.v4f32(<4 x float>)
declare i32 @risky(i32)
declare i32 @__gxx_personality_v0(...)

!0 = !{i32 1}
