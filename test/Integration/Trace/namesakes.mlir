// Outlining gives these kernels one name. A trace tells them apart.
// REQUIRES: kernels
// UNSUPPORTED: checked
// RUN: env MGPU_TRACE=summary mgpu-run %s 2>&1 | FileCheck %s
// CHECK-DAG: {{^ +}}1 {{[0-9.]+ [0-9.]+}} main_kernel{{$}}
// CHECK-DAG: {{^ +}}20 {{[0-9.]+ [0-9.]+}} main_kernel #2{{$}}

func.func @main() {
  %c1 = arith.constant 1 : index
  %cell = gpu.alloc() : memref<index>
  gpu.launch blocks(%i, %j, %k) in (%a = %c1, %b = %c1, %c = %c1) threads(%x, %y, %z) in (%d = %c1, %e = %c1, %f = %c1) {
    memref.store %x, %cell[] : memref<index>
    gpu.terminator
  }
  affine.for %trip = 0 to 20 {
    gpu.launch blocks(%i, %j, %k) in (%a = %c1, %b = %c1, %c = %c1) threads(%x, %y, %z) in (%d = %c1, %e = %c1, %f = %c1) {
      memref.store %trip, %cell[] : memref<index>
      gpu.terminator
    }
  }
  gpu.dealloc %cell : memref<index>
  return
}
