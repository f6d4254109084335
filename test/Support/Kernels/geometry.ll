; geometry.ptx, for the CPU device, where each block is a cluster by itself.

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @geometry(ptr %out) {
  %nctaid.x = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %at0 = getelementptr i32, ptr %out, i32 0
  store i32 %nctaid.x, ptr %at0
  %nctaid.y = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.y()
  %at1 = getelementptr i32, ptr %out, i32 1
  store i32 %nctaid.y, ptr %at1
  %nctaid.z = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.z()
  %at2 = getelementptr i32, ptr %out, i32 2
  store i32 %nctaid.z, ptr %at2
  %ntid.x = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %at3 = getelementptr i32, ptr %out, i32 3
  store i32 %ntid.x, ptr %at3
  %ntid.y = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %at4 = getelementptr i32, ptr %out, i32 4
  store i32 %ntid.y, ptr %at4
  %ntid.z = call i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
  %at5 = getelementptr i32, ptr %out, i32 5
  store i32 %ntid.z, ptr %at5
  %cluster = getelementptr i32, ptr %out, i32 6
  store [3 x i32] [i32 1, i32 1, i32 1], ptr %cluster
  ret void
}
