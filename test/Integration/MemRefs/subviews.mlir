// gpu.memcpy takes any strided layout on either side, on the host or the device.
// REQUIRES: kernels
// RUN: mgpu-run %s 2>&1 | FileCheck %s
// RUN: %legalize %s | %lower | %run | FileCheck %s

!grid = memref<4x5xi32>
!window = memref<2x3xi32, strided<[5, 1], offset: 6>>
!any = memref<?x?xi32, strided<[?, ?], offset: ?>>

memref.global "private" constant @numbers : !grid = dense<[
  [0, 1, 2, 3, 4], [10, 11, 12, 13, 14], [20, 21, 22, 23, 24], [30, 31, 32, 33, 34]]>

func.func private @printMemrefI32(memref<*xi32>)

func.func @print(%device: !grid) {
  %host = memref.alloca() : !grid
  gpu.memcpy %host, %device : !grid, !grid
  %any = memref.cast %host : !grid to memref<*xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  return
}

func.func @copy_any(%to: !any, %from: !any) {
  gpu.memcpy %to, %from : !any, !any
  return
}

func.func @main() {
  %zero = arith.constant 0 : i32
  %numbers = memref.get_global @numbers : !grid
  %a = gpu.alloc() : !grid
  %b = gpu.alloc() : !grid
  %small = gpu.alloc() : memref<2x3xi32>

  // From a window of the host, and into one of the device.
  // CHECK: [0, 0, 0, 0, 0],
  // CHECK-NEXT: [0, 11, 12, 13, 0],
  // CHECK-NEXT: [0, 21, 22, 23, 0],
  // CHECK-NEXT: [0, 0, 0, 0, 0]]
  %from = memref.subview %numbers[1, 1] [2, 3] [1, 1] : !grid to !window
  %into = memref.subview %a[1, 1] [2, 3] [1, 1] : !grid to !window
  %t0 = gpu.wait async
  %t1 = gpu.memset async [%t0] %a, %zero : !grid, i32
  %u0 = gpu.wait async
  %u1 = gpu.memcpy async [%u0] %small, %from : memref<2x3xi32>, !window
  %both = gpu.memcpy async [%t1, %u1] %into, %small : !window, memref<2x3xi32>
  gpu.wait [%both]
  call @print(%a) : (!grid) -> ()

  // Transposed, into every second column.
  // CHECK: [11, 0, 21, 0, 0],
  // CHECK-NEXT: [12, 0, 22, 0, 0],
  // CHECK-NEXT: [13, 0, 23, 0, 0],
  // CHECK-NEXT: [0, 0, 0, 0, 0]]
  %turned = memref.transpose %into (i, j) -> (j, i)
      : !window to memref<3x2xi32, strided<[1, 5], offset: 6>>
  %columns = memref.subview %b[0, 0] [3, 2] [1, 2] : !grid to memref<3x2xi32, strided<[5, 2]>>
  gpu.memset %b, %zero : !grid, i32
  gpu.memcpy %columns, %turned
      : memref<3x2xi32, strided<[5, 2]>>, memref<3x2xi32, strided<[1, 5], offset: 6>>
  call @print(%b) : (!grid) -> ()

  // A row, reversed and broadcast, in a layout that only the run knows.
  // CHECK-COUNT-4: [34, 33, 32, 31, 30]
  %c0 = arith.constant 0 : index
  %back = arith.constant -1 : index
  %rows = arith.constant 4 : index
  %length = arith.constant 5 : index
  %last = arith.constant 19 : index
  %repeated = memref.reinterpret_cast %numbers to
      offset: [%last], sizes: [%rows, %length], strides: [%c0, %back] : !grid to !any
  %whole = memref.cast %b : !grid to !any
  call @copy_any(%whole, %repeated) : (!any, !any) -> ()
  call @print(%b) : (!grid) -> ()

  // One element, into the host.
  // CHECK: 22
  %host = memref.alloca() : memref<i32>
  %one = memref.subview %a[2, 2] [1, 1] [1, 1] : !grid to memref<i32, strided<[], offset: 12>>
  gpu.memcpy %host, %one : memref<i32>, memref<i32, strided<[], offset: 12>>
  %value = memref.load %host[] : memref<i32>
  vector.print %value : i32
  return
}
