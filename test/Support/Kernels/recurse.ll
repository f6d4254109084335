; A kernel that calls itself until it has no stack left.

target triple = "nvptx64-nvidia-cuda"

define internal void @descend(ptr %outer) noinline {
  %inner = alloca ptr
  store volatile ptr %outer, ptr %inner
  call void @descend(ptr %inner)
  store volatile ptr null, ptr %inner
  ret void
}

define ptx_kernel void @recurse() {
  call void @descend(ptr null)
  ret void
}
