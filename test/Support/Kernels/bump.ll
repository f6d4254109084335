; bump.ptx, for the CPU device.

target triple = "nvptx64-nvidia-cuda"

@counter = addrspace(1) global i32 41

define ptx_kernel void @bump(ptr %out) {
  %old = atomicrmw add ptr addrspace(1) @counter, i32 1 monotonic
  %new = add i32 %old, 1
  store i32 %new, ptr %out
  ret void
}
