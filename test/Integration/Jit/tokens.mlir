// Tokens that reach the runtime as the wrong kind of handle, or after they were
// destroyed. All of this passes MLIR's verifier.
// RUN: %lower %s | %run | FileCheck %s

!data = memref<1048576xi32>

// The token is an argument, so the lowering takes its stream for an event.
func.func @printLast(%ready: !gpu.async.token, %device: !data) {
  %last = arith.constant 1048575 : index
  %host = memref.alloc() : !data
  %t0 = gpu.wait async [%ready]
  %t1 = gpu.memcpy async [%t0] %host, %device : !data, !data
  gpu.wait [%t1]
  %value = memref.load %host[%last] : !data
  vector.print %value : i32
  return
}

func.func @main() {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %t0 = gpu.wait async
  %device, %t1 = gpu.alloc async [%t0] () : !data
  %t2 = gpu.memset async [%t1] %device, %one : !data, i32
  // CHECK: 1
  call @printLast(%t2, %device) : (!gpu.async.token, !data) -> ()

  // Each wait destroys the stream, which is then used again.
  gpu.wait [%t2]
  gpu.wait [%t2]
  %t3 = gpu.memset async [%t2] %device, %two : !data, i32
  // CHECK-NEXT: 2
  call @printLast(%t3, %device) : (!gpu.async.token, !data) -> ()
  return
}
