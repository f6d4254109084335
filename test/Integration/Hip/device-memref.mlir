// The ROCm runtime's way to hand registered memory to a kernel works on every
// back end. The functions are declared as MLIR's own ROCm tests declare them.
// REQUIRES: kernels
// RUN: %lower %s | mlir-runner --entry-point-result=void \
// RUN:   --shared-libs=%mlir_rocm_runtime,%mlir_runner_utils | FileCheck %s

func.func @main() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %floats = memref.alloc(%c3) : memref<?xf32>
  %integers = memref.alloc(%c3) : memref<?xi32>
  %anyFloats = memref.cast %floats : memref<?xf32> to memref<*xf32>
  %anyIntegers = memref.cast %integers : memref<?xi32> to memref<*xi32>
  gpu.host_register %anyFloats : memref<*xf32>
  gpu.host_register %anyIntegers : memref<*xi32>
  %f = call @mgpuMemGetDeviceMemRef1dFloat(%floats) : (memref<?xf32>) -> memref<?xf32>
  %i = call @mgpuMemGetDeviceMemRef1dInt32(%integers) : (memref<?xi32>) -> memref<?xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %number = arith.addi %tx, %sx : index
    %integer = arith.index_cast %number : index to i32
    %float = arith.sitofp %integer : i32 to f32
    memref.store %float, %f[%tx] : memref<?xf32>
    memref.store %integer, %i[%tx] : memref<?xi32>
    gpu.terminator
  }
  // CHECK: [3, 4, 5]
  call @printMemrefF32(%anyFloats) : (memref<*xf32>) -> ()
  // CHECK: rank = 1 offset = 0 sizes = [3] strides = [1]
  // CHECK-NEXT: [3, 4, 5]
  %seen = memref.cast %i : memref<?xi32> to memref<*xi32>
  call @printMemrefI32(%seen) : (memref<*xi32>) -> ()
  return
}

func.func private @mgpuMemGetDeviceMemRef1dFloat(memref<?xf32>) -> memref<?xf32>
func.func private @mgpuMemGetDeviceMemRef1dInt32(memref<?xi32>) -> memref<?xi32>
func.func private @printMemrefF32(memref<*xf32>)
func.func private @printMemrefI32(memref<*xi32>)
