; hello.ptx, for the CPU device.

target triple = "nvptx64-nvidia-cuda"

@format = internal constant [10 x i8] c"hello %u\0A\00"

declare i32 @vprintf(ptr, ptr)

define ptx_kernel void @hello(i32 %value) {
  %arguments = alloca i32
  store i32 %value, ptr %arguments
  call i32 @vprintf(ptr @format, ptr %arguments)
  ret void
}
