// An async.execute region may yield a token while its work is still queued.
// RUN: mgpu-run %s 2>&1 | FileCheck %s --match-full-lines --implicit-check-not={{.}}

!data = memref<1048576xi32>
!future = !async.value<!gpu.async.token>

func.func @main() {
  %five = arith.constant 5 : i32
  %host = memref.alloc() : !data
  %any = memref.cast %host : !data to memref<*xi32>
  gpu.host_register %any : memref<*xi32>
  %device = gpu.alloc () : !data

  %first, %filled = async.execute -> !future {
    %t0 = gpu.wait async
    %t1 = gpu.memset async [%t0] %device, %five : !data, i32
    async.yield %t1 : !gpu.async.token
  }
  %second, %copied = async.execute [%first] (%filled as %ready: !future) -> !future {
    %t0 = gpu.wait async [%ready]
    %t1 = gpu.memcpy async [%t0] %host, %device : !data, !data
    async.yield %t1 : !gpu.async.token
  }
  %token = async.await %copied : !future
  gpu.wait [%token]

  // CHECK: 5
  %value = affine.load %host[1048575] : !data
  vector.print %value : i32
  gpu.host_unregister %any : memref<*xi32>
  return
}
