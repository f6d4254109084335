// Registering a constant, a scalar, a column, and one buffer more than once.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s

!column = memref<3xi32, strided<[2], offset: 1>>

memref.global "private" constant @primes : memref<3xi32> = dense<[2, 3, 5]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %ten = arith.constant 10 : i32
  %primes = memref.get_global @primes : memref<3xi32>
  %scale = memref.alloc() : memref<i32>
  memref.store %ten, %scale[] : memref<i32>
  %matrix = memref.alloc() : memref<3x2xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    memref.store %ten, %matrix[%i, %c0] : memref<3x2xi32>
  }
  %column = memref.subview %matrix[0, 1] [3, 1] [1, 1] : memref<3x2xi32> to !column

  %anyPrimes = memref.cast %primes : memref<3xi32> to memref<*xi32>
  %anyScale = memref.cast %scale : memref<i32> to memref<*xi32>
  %anyMatrix = memref.cast %matrix : memref<3x2xi32> to memref<*xi32>
  %anyColumn = memref.cast %column : !column to memref<*xi32>
  gpu.host_register %anyPrimes : memref<*xi32>
  gpu.host_register %anyScale : memref<*xi32>
  gpu.host_register %anyMatrix : memref<*xi32>
  gpu.host_register %anyColumn : memref<*xi32>
  gpu.host_register %anyColumn : memref<*xi32>
  gpu.host_unregister %anyMatrix : memref<*xi32>
  gpu.host_unregister %anyColumn : memref<*xi32>

  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %prime = memref.load %primes[%tx] : memref<3xi32>
    %factor = memref.load %scale[] : memref<i32>
    %product = arith.muli %prime, %factor : i32
    memref.store %product, %column[%tx] : !column
    gpu.terminator
  }
  // CHECK: [10, 20]
  // CHECK-NEXT: [10, 30]
  // CHECK-NEXT: [10, 50]
  call @printMemrefI32(%anyMatrix) : (memref<*xi32>) -> ()
  return
}

func.func private @printMemrefI32(memref<*xi32>)
