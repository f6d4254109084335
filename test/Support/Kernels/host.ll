; Good bitcode, but not for a GPU.

target triple = "x86_64-unknown-linux-gnu"

define void @empty() {
  ret void
}
