// gpu.memset takes elements of any width, in any strided layout.
// REQUIRES: kernels
// RUN: mgpu-run %s 2>&1 | FileCheck %s --match-full-lines
// RUN: %legalize %s | mlir-opt --lower-affine | %lower | %run | FileCheck %s --match-full-lines

func.func @fill_i8() {
  %old = arith.constant 3 : i8
  %new = arith.constant -7 : i8
  %data = gpu.alloc host_shared () : memref<6xi8>
  %odd = memref.subview %data[1] [2] [2] : memref<6xi8> to memref<2xi8, strided<[2], offset: 1>>
  gpu.memset %data, %old : memref<6xi8>, i8
  gpu.memset %odd, %new : memref<2xi8, strided<[2], offset: 1>>, i8
  affine.for %i = 2 to 6 {
    %element = affine.load %data[%i] : memref<6xi8>
    vector.print %element : i8
  }
  // CHECK: 3
  // CHECK-NEXT: -7
  // CHECK-NEXT: 3
  // CHECK-NEXT: 3
  return
}

func.func @fill_f32() {
  %old = arith.constant -1.0 : f32
  %new = arith.constant 2.5 : f32
  %data = gpu.alloc host_shared () : memref<6xf32>
  %odd = memref.subview %data[1] [2] [2] : memref<6xf32> to memref<2xf32, strided<[2], offset: 1>>
  gpu.memset %data, %old : memref<6xf32>, f32
  gpu.memset %odd, %new : memref<2xf32, strided<[2], offset: 1>>, f32
  affine.for %i = 2 to 6 {
    %element = affine.load %data[%i] : memref<6xf32>
    vector.print %element : f32
  }
  // CHECK-NEXT: -1
  // CHECK-NEXT: 2.5
  // CHECK-NEXT: -1
  // CHECK-NEXT: -1
  return
}

func.func @fill_i64() {
  %old = arith.constant -2 : i64
  %new = arith.constant 81985529216486895 : i64
  %data = gpu.alloc host_shared () : memref<6xi64>
  %odd = memref.subview %data[1] [2] [2] : memref<6xi64> to memref<2xi64, strided<[2], offset: 1>>
  gpu.memset %data, %old : memref<6xi64>, i64
  gpu.memset %odd, %new : memref<2xi64, strided<[2], offset: 1>>, i64
  affine.for %i = 2 to 6 {
    %element = affine.load %data[%i] : memref<6xi64>
    vector.print %element : i64
  }
  // CHECK-NEXT: -2
  // CHECK-NEXT: 81985529216486895
  // CHECK-NEXT: -2
  // CHECK-NEXT: -2
  return
}

func.func @fill_index() {
  %old = arith.constant 5 : index
  %new = arith.constant 9 : index
  %data = gpu.alloc host_shared () : memref<6xindex>
  %odd = memref.subview %data[1] [2] [2] : memref<6xindex> to memref<2xindex, strided<[2], offset: 1>>
  gpu.memset %data, %old : memref<6xindex>, index
  gpu.memset %odd, %new : memref<2xindex, strided<[2], offset: 1>>, index
  affine.for %i = 2 to 6 {
    %element = affine.load %data[%i] : memref<6xindex>
    vector.print %element : index
  }
  // CHECK-NEXT: 5
  // CHECK-NEXT: 9
  // CHECK-NEXT: 5
  // CHECK-NEXT: 5
  return
}

func.func @fill_i1() {
  %old = arith.constant true
  %new = arith.constant false
  %data = gpu.alloc host_shared () : memref<6xi1>
  %odd = memref.subview %data[1] [2] [2] : memref<6xi1> to memref<2xi1, strided<[2], offset: 1>>
  gpu.memset %data, %old : memref<6xi1>, i1
  gpu.memset %odd, %new : memref<2xi1, strided<[2], offset: 1>>, i1
  affine.for %i = 2 to 6 {
    %element = affine.load %data[%i] : memref<6xi1>
    vector.print %element : i1
  }
  // CHECK-NEXT: 1
  // CHECK-NEXT: 0
  // CHECK-NEXT: 1
  // CHECK-NEXT: 1
  return
}

func.func @fill_complex_f64() {
  %old = complex.constant [1.0, 2.0] : complex<f64>
  %new = complex.constant [3.0, 4.0] : complex<f64>
  %data = gpu.alloc host_shared () : memref<6xcomplex<f64>>
  %odd = memref.subview %data[1] [2] [2] : memref<6xcomplex<f64>> to memref<2xcomplex<f64>, strided<[2], offset: 1>>
  gpu.memset %data, %old : memref<6xcomplex<f64>>, complex<f64>
  gpu.memset %odd, %new : memref<2xcomplex<f64>, strided<[2], offset: 1>>, complex<f64>
  affine.for %i = 2 to 6 {
    %element = affine.load %data[%i] : memref<6xcomplex<f64>>
    %part = complex.im %element : complex<f64>
    vector.print %part : f64
  }
  // CHECK-NEXT: 2
  // CHECK-NEXT: 4
  // CHECK-NEXT: 2
  // CHECK-NEXT: 2
  return
}

func.func @main() {
  call @fill_i8() : () -> ()
  call @fill_f32() : () -> ()
  call @fill_i64() : () -> ()
  call @fill_index() : () -> ()
  call @fill_i1() : () -> ()
  call @fill_complex_f64() : () -> ()
  return
}
