// The reader's own program.

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.mlir.global private constant @format("answer %d\0A\00")

func.func @main() {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %answer = arith.constant 42 : i32
  %cell = gpu.alloc host_shared () : memref<i32>
  memref.store %zero, %cell[] : memref<i32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %answer, %cell[] : memref<i32>
    gpu.terminator
  }
  %value = memref.load %cell[] : memref<i32>
  %format = llvm.mlir.addressof @format : !llvm.ptr
  %0 = llvm.call @printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
  return
}
