; A GPU kernel with constants to fold and a divergent branch.
define amdgpu_kernel void @scale(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %limit) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %id, %limit
  br i1 %inside, label %work, label %done

work:
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %value = load i32, ptr addrspace(1) %from
  %shifted = shl i32 %value, 3
  %masked = and i32 %shifted, 56
  %sum = add i32 %masked, 1000
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %to
  br label %done

done:
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
