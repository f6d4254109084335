// Memory operations work with tokens, without them, and mixed. MLIR's own passes
// lower only the first kind.
// RUN: mgpu-run %s 2>&1 | FileCheck %s --match-full-lines --implicit-check-not={{.}}

!data = memref<?xi32>

func.func @synchronous(%host: !data, %n: index, %value: i32) {
  %device = gpu.alloc (%n) : !data
  gpu.memset %device, %value : !data, i32
  gpu.memcpy %host, %device : !data, !data
  gpu.dealloc %device : !data
  return
}

func.func @asynchronous(%host: !data, %n: index, %value: i32) {
  %t0 = gpu.wait async
  %device, %t1 = gpu.alloc async [%t0] (%n) : !data
  %t2 = gpu.memset async [%t1] %device, %value : !data, i32
  %t3 = gpu.memcpy async [%t2] %host, %device : !data, !data
  %t4 = gpu.dealloc async [%t3] %device : !data
  gpu.wait [%t4]
  return
}

// The copy waits for a token, and the host waits for the copy.
func.func @mixed(%host: !data, %n: index, %value: i32) {
  %device = gpu.alloc (%n) : !data
  %t0 = gpu.wait async
  %t1 = gpu.memset async [%t0] %device, %value : !data, i32
  gpu.memcpy [%t1] %host, %device : !data, !data
  gpu.dealloc %device : !data
  return
}

// An operation may start a chain by itself, or join two.
func.func @chains(%host: !data, %n: index, %value: i32) {
  %zero = arith.constant 0 : i32
  %a, %a0 = gpu.alloc async (%n) : !data
  %a1 = gpu.memset async [%a0] %a, %value : !data, i32
  %b, %b0 = gpu.alloc async (%n) : !data
  %b1 = gpu.memset async [%b0] %b, %zero : !data, i32
  %joined = gpu.memcpy async [%a1, %b1] %b, %a : !data, !data
  gpu.memcpy [%joined] %host, %b : !data, !data
  gpu.dealloc %a : !data
  gpu.dealloc %b : !data
  return
}

func.func @shared(%host: !data, %n: index, %value: i32) {
  %t0 = gpu.wait async
  %shared, %t1 = gpu.alloc async [%t0] host_shared (%n) : !data
  %t2 = gpu.memset async [%t1] %shared, %value : !data, i32
  gpu.wait [%t2]
  memref.copy %shared, %host : !data to !data
  gpu.dealloc %shared : !data
  return
}

func.func @print_last(%host: !data) {
  %value = affine.load %host[99999] : !data
  vector.print %value : i32
  return
}

func.func @main() {
  %n = arith.constant 100000 : index
  %host = memref.alloc(%n) : !data
  // A copy to registered memory is still running when its call returns.
  %any = memref.cast %host : !data to memref<*xi32>
  gpu.host_register %any : memref<*xi32>

  // CHECK: 1
  %one = arith.constant 1 : i32
  call @synchronous(%host, %n, %one) : (!data, index, i32) -> ()
  call @print_last(%host) : (!data) -> ()
  // CHECK-NEXT: 2
  %two = arith.constant 2 : i32
  call @asynchronous(%host, %n, %two) : (!data, index, i32) -> ()
  call @print_last(%host) : (!data) -> ()
  // CHECK-NEXT: 3
  %three = arith.constant 3 : i32
  call @mixed(%host, %n, %three) : (!data, index, i32) -> ()
  call @print_last(%host) : (!data) -> ()
  // CHECK-NEXT: 4
  %four = arith.constant 4 : i32
  call @chains(%host, %n, %four) : (!data, index, i32) -> ()
  call @print_last(%host) : (!data) -> ()
  // CHECK-NEXT: 5
  %five = arith.constant 5 : i32
  call @shared(%host, %n, %five) : (!data, index, i32) -> ()
  call @print_last(%host) : (!data) -> ()

  gpu.host_unregister %any : memref<*xi32>
  return
}
