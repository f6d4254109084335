// An empty memref gives a null block, a grid of zero and a free of null.
// RUN: %lower %s | %run | FileCheck %s

func.func @roundTrip(%n: index) {
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %host = memref.alloc(%n) : memref<?xi32>
  %any = memref.cast %host : memref<?xi32> to memref<*xi32>
  gpu.host_register %any : memref<*xi32>
  %t0 = gpu.wait async
  %device, %t1 = gpu.alloc async [%t0] (%n) : memref<?xi32>
  %t2 = gpu.launch async [%t1]
             blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %one, %device[%bx] : memref<?xi32>
    gpu.terminator
  }
  %t3 = gpu.memcpy async [%t2] %host, %device : memref<?xi32>, memref<?xi32>
  %t4 = gpu.dealloc async [%t3] %device : memref<?xi32>
  gpu.wait [%t4]
  gpu.host_unregister %any : memref<*xi32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  call @roundTrip(%c0) : (index) -> ()
  // CHECK-NOT: mgpu
  // CHECK: done
  vector.print str "done\n"
  return
}
