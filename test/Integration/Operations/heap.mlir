// A kernel allocates from the device's heap, and on its stack by a size that it is given.
// REQUIRES: kernels
// RUN: mgpu-run %s | FileCheck %s --match-full-lines

func.func @grow(%size: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %seven = arith.constant 7 : i32
    %stack = memref.alloca(%size) : memref<?xi32>
    linalg.fill ins(%seven : i32) outs(%stack : memref<?xi32>)
    %small = memref.alloc(%size) : memref<?xi32>
    memref.copy %stack, %small : memref<?xi32> to memref<?xi32>
    %large = memref.realloc %small : memref<?xi32> to memref<64xi32>
    %kept = memref.load %large[%c1] : memref<64xi32>
    memref.dealloc %large : memref<64xi32>
    // CHECK: 7
    vector.print %kept : i32
    gpu.terminator
  }
  return
}

func.func @main() {
  %c3 = arith.constant 3 : index
  call @grow(%c3) : (index) -> ()
  return
}
