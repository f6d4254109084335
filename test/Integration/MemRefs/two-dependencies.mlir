// A launch behind two streams, which MLIR's own passes do not lower.
// REQUIRES: kernels
// RUN: %legalize %s | FileCheck %s --check-prefix=REWRITE
// RUN: mgpu-run %s 2>&1 | FileCheck %s

// REWRITE: %[[BOTH:.*]] = gpu.wait async [%{{.*}}, %{{.*}}]
// REWRITE-NEXT: gpu.launch_func async [%[[BOTH]]]
// CHECK: 42
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %six = arith.constant 6 : i32
  %seven = arith.constant 7 : i32
  %host = memref.alloc() : memref<1xi32>
  %a = gpu.alloc() : memref<1xi32>
  %b = gpu.alloc() : memref<1xi32>
  %a0 = gpu.wait async
  %a1 = gpu.memset async [%a0] %a, %six : memref<1xi32>, i32
  %b0 = gpu.wait async
  %b1 = gpu.memset async [%b0] %b, %seven : memref<1xi32>, i32
  %done = gpu.launch async [%a1, %b1] blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                                      threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %x = memref.load %a[%tx] : memref<1xi32>
    %y = memref.load %b[%tx] : memref<1xi32>
    %product = arith.muli %x, %y : i32
    memref.store %product, %a[%tx] : memref<1xi32>
    gpu.terminator
  }
  %copied = gpu.memcpy async [%done] %host, %a : memref<1xi32>, memref<1xi32>
  gpu.wait [%copied]
  %result = memref.load %host[%c0] : memref<1xi32>
  vector.print %result : i32
  return
}
