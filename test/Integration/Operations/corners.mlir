// Forms of operations that MLIR's own lowering gets wrong, or does not take.
// REQUIRES: kernels
// RUN: mgpu-run %s | FileCheck %s --match-full-lines

module attributes {gpu.container_module} {
gpu.module @sizes {
  gpu.func @print() kernel {
    %threads = gpu.block_dim y
    gpu.printf "%d\n", %threads : index
    gpu.return
  }
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cell = gpu.alloc host_shared () : memref<f32>
  %minus = arith.constant -4.0 : f32
  memref.store %minus, %cell[] : memref<f32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // From 2048 on, an f16 is a multiple of 2. The thread's index keeps these from folding.
    %t = arith.index_cast %tx : index to i32
    %zero = arith.sitofp %t : i32 to f32
    %zeros = vector.broadcast %zero : f32 to vector<6xf32>
    %given = arith.constant dense<[2048.5, -2049.5, 2049.0, -2049.0, 2050.0, 70000.0]> : vector<6xf32>
    %x = arith.addf %given, %zeros : vector<6xf32>
    %inward = arith.truncf %x toward_zero : vector<6xf32> to vector<6xf16>
    %up = arith.truncf %x upward : vector<6xf32> to vector<6xf16>
    %down = arith.truncf %x downward : vector<6xf32> to vector<6xf16>
    %away = arith.truncf %x to_nearest_away : vector<6xf32> to vector<6xf16>
    %even = arith.truncf %x to_nearest_even : vector<6xf32> to vector<6xf16>
    // CHECK:      ( 2048, -2048, 2048, -2048, 2050, 65504 )
    // CHECK-NEXT: ( 2050, -2048, 2050, -2048, 2050, inf )
    // CHECK-NEXT: ( 2048, -2050, 2048, -2050, 2050, 65504 )
    // CHECK-NEXT: ( 2048, -2050, 2050, -2050, 2050, inf )
    // CHECK-NEXT: ( 2048, -2050, 2048, -2048, 2050, inf )
    vector.print %inward : vector<6xf16>
    vector.print %up : vector<6xf16>
    vector.print %down : vector<6xf16>
    vector.print %away : vector<6xf16>
    vector.print %even : vector<6xf16>

    // LLVM pads a row of three.
    %rows = memref.alloca() : memref<2x3xf32>
    %whole = vector.type_cast %rows : memref<2x3xf32> to memref<vector<2x3xf32>>
    %numbers = arith.constant dense<[[1.0, 1.0, 1.0], [3.0, 4.0, 5.0]]> : vector<2x3xf32>
    memref.store %numbers, %whole[] : memref<vector<2x3xf32>>
    %column = memref.subview %rows[0, 1] [2, 1] [1, 1] : memref<2x3xf32> to memref<2xf32, strided<[3], offset: 1>>
    %all = arith.constant dense<true> : vector<2xi1>
    %none = arith.constant dense<0.0> : vector<2xf32>
    %second = vector.maskedload %column[%c0], %all, %none
      : memref<2xf32, strided<[3], offset: 1>>, vector<2xi1>, vector<2xf32> into vector<2xf32>
    // CHECK-NEXT: ( 1, 4 )
    vector.print %second : vector<2xf32>

    %loaded = memref.load %whole[] : memref<vector<2x3xf32>>
    %largest = vector.contract {
      indexing_maps = [affine_map<(b, k) -> (b, k)>, affine_map<(b, k) -> (b, k)>, affine_map<(b, k) -> (b)>],
      iterator_types = ["parallel", "reduction"], kind = #vector.kind<maxnumf>
    } %loaded, %loaded, %none : vector<2x3xf32>, vector<2x3xf32> into vector<2xf32>
    // CHECK-NEXT: ( 1, 25 )
    vector.print %largest : vector<2xf32>

    %shares = memref.alloca() : memref<2x3xf32>
    linalg.softmax dimension(1) ins(%rows : memref<2x3xf32>) outs(%shares : memref<2x3xf32>)
    %third = memref.load %shares[%c0, %c1] : memref<2x3xf32>
    %middle = memref.load %shares[%c1, %c1] : memref<2x3xf32>
    // CHECK-NEXT: 0.3333 0.2447
    gpu.printf "%.4f %.4f\n", %third, %middle : f32, f32

    memref.generic_atomic_rmw %cell[] : memref<f32> {
    ^bb0(%old: f32):
      %magnitude = math.absf %old : f32
      %sum = arith.addf %magnitude, %zero : f32
      memref.atomic_yield %sum : f32
    }
    gpu.terminator
  }
  // CHECK-NEXT: 4
  %updated = memref.load %cell[] : memref<f32>
  vector.print %updated : f32

  // CHECK-NEXT: 2
  // CHECK-NEXT: 2
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  gpu.launch_func @sizes::@print blocks in (%one, %one, %one) threads in (%one, %two, %one) : i32
  return
}
}
