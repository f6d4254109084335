// Pool threads that never touched the device hand a token from one to the next.
// RUN: %lower_async %s | %run | FileCheck %s

!data = memref<1048576xi32>

func.func @main() {
  %five = arith.constant 5 : i32
  %last = arith.constant 1048575 : index
  %host = memref.alloc() : !data
  %t0 = gpu.wait async
  %device, %t1 = gpu.alloc async [%t0] () : !data
  gpu.wait [%t1]

  %filled, %future = async.execute -> !async.value<!llvm.ptr> {
    %a0 = gpu.wait async
    %a1 = gpu.memset async [%a0] %device, %five : !data, i32
    %stream = builtin.unrealized_conversion_cast %a1 : !gpu.async.token to !llvm.ptr
    async.yield %stream : !llvm.ptr
  }
  %copied = async.execute [%filled] (%future as %stream: !async.value<!llvm.ptr>) {
    %ready = builtin.unrealized_conversion_cast %stream : !llvm.ptr to !gpu.async.token
    %b0 = gpu.wait async [%ready]
    %b1 = gpu.memcpy async [%b0] %host, %device : !data, !data
    gpu.wait [%b1]
    async.yield
  }
  async.await %copied : !async.token
  %value = memref.load %host[%last] : !data
  // CHECK: 5
  vector.print %value : i32
  return
}
