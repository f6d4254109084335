// The memref and linalg dialects in kernels, and their address spaces.
// REQUIRES: kernels
// RUN: mgpu-run %s | FileCheck %s --match-full-lines

!Shared = memref<4xi32, #gpu.address_space<workgroup>>
!Global = memref<4xi32, #gpu.address_space<global>>

module attributes {gpu.container_module} {
gpu.module @kernels {
  memref.global "private" constant @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
  memref.global "private" constant @shape : memref<2xindex> = dense<[3, 2]>

  gpu.func @views(%c1: index) kernel {
    %c0 = arith.constant 0 : index
    %table = memref.get_global @table : memref<2x3xi32>
    memref.prefetch %table[%c0, %c1], read, locality<3>, data : memref<2x3xi32>
    %flat = memref.collapse_shape %table [[0, 1]] : memref<2x3xi32> into memref<6xi32>
    %tall = memref.expand_shape %flat [[0, 1]] output_shape [3, 2] : memref<6xi32> into memref<3x2xi32>
    %shape = memref.get_global @shape : memref<2xindex>
    %shaped = memref.reshape %flat(%shape) : (memref<6xi32>, memref<2xindex>) -> memref<?x?xi32>
    %turned = memref.transpose %table (i, j) -> (j, i) : memref<2x3xi32> to memref<3x2xi32, strided<[1, 3]>>
    %odd = memref.reinterpret_cast %flat to offset: [%c1], sizes: [3], strides: [2]
      : memref<6xi32> to memref<3xi32, strided<[2], offset: ?>>
    %a = memref.load %tall[%c1, %c0] : memref<3x2xi32>
    %b = memref.load %shaped[%c1, %c1] : memref<?x?xi32>
    %c = memref.load %turned[%c1, %c1] : memref<3x2xi32, strided<[1, 3]>>
    %d = memref.load %odd[%c1] : memref<3xi32, strided<[2], offset: ?>>
    // CHECK: views 3 4 5 4
    gpu.printf "views %d %d %d %d\n", %a, %b, %c, %d : i32, i32, i32, i32

    %column = memref.subview %table[0, %c1] [2, 1] [1, 1] : memref<2x3xi32> to memref<2xi32, strided<[3], offset: ?>>
    %base, %offset, %size, %stride = memref.extract_strided_metadata %column
      : memref<2xi32, strided<[3], offset: ?>> -> memref<i32>, index, index, index
    %any = memref.cast %shaped : memref<?x?xi32> to memref<*xi32>
    %rank = memref.rank %any : memref<*xi32>
    %width = memref.dim %shaped, %c1 : memref<?x?xi32>
    // CHECK-NEXT: offset 1, stride 3, rank 2, width 2
    gpu.printf "offset %d, stride %d, rank %d, width %d\n", %offset, %stride, %rank, %width : index, index, index, index

    memref.alloca_scope {
      %bytes = memref.alloca() {alignment = 64} : memref<16xi8>
      %aligned = memref.assume_alignment %bytes, 64 : memref<16xi8>
      %pair = memref.view %aligned[%c0][] : memref<16xi8> to memref<2xi32>
      %to, %from = memref.distinct_objects %pair, %column : memref<2xi32>, memref<2xi32, strided<[3], offset: ?>>
      memref.copy %from, %to : memref<2xi32, strided<[3], offset: ?>> to memref<2xi32>
      %copied = memref.load %to[%c1] : memref<2xi32>
      %address = memref.extract_aligned_pointer_as_index %bytes : memref<16xi8> -> index
      %low = arith.index_cast %address : index to i6
      // CHECK-NEXT: copied 5, at 0
      gpu.printf "copied %d, at %u\n", %copied, %low : i32, i6
    }
    gpu.return
  }

  func.func @mirror(%mine: i32) -> i32 {
    %t = gpu.thread_id x
    %other = affine.apply affine_map<(t) -> (3 - t)>(%t)
    %shared = memref.alloca() : memref<4xi32, 3>
    memref.store %mine, %shared[%t] : memref<4xi32, 3>
    gpu.barrier
    %theirs = memref.load %shared[%other] : memref<4xi32, 3>
    return %theirs : i32
  }

  gpu.func @spaces(%out: !Global) private(%own : memref<2xi32, 5>) kernel {
    %c0 = arith.constant 0 : index
    %t = gpu.thread_id x
    %i = arith.index_cast %t : index to i32
    %mirrored = func.call @mirror(%i) : (i32) -> i32
    %shared = memref.alloc() : !Shared
    memref.store %mirrored, %shared[%t] : !Shared
    gpu.barrier
    %generic = memref.memory_space_cast %shared : !Shared to memref<4xi32>
    %first = memref.load %generic[%c0] : memref<4xi32>
    memref.dealloc %shared : !Shared
    linalg.fill ins(%mirrored : i32) outs(%own : memref<2xi32, 5>)
    %sum = memref.alloc() : memref<i32, #gpu.address_space<private>>
    memref.store %first, %sum[] : memref<i32, #gpu.address_space<private>>
    linalg.dot ins(%own, %own : memref<2xi32, 5>, memref<2xi32, 5>) outs(%sum : memref<i32, #gpu.address_space<private>>)
    %result = memref.load %sum[] : memref<i32, #gpu.address_space<private>>
    memref.store %result, %out[%t] : !Global
    gpu.return
  }

  gpu.func @atomics(%floats: memref<3xf32>, %half: memref<1xf16>, %whole: memref<1xi64>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %t = gpu.thread_id x
    %next = arith.addi %t, %c1 : index
    %n = arith.index_cast %next : index to i64
    %x = arith.sitofp %n : i64 to f32
    %h = arith.sitofp %n : i64 to f16
    %0 = memref.atomic_rmw mulf %x, %floats[%c0] : (f32, memref<3xf32>) -> f32
    %1 = memref.atomic_rmw maximumf %x, %floats[%c1] : (f32, memref<3xf32>) -> f32
    %2 = memref.atomic_rmw maxnumf %x, %floats[%c2] : (f32, memref<3xf32>) -> f32
    %3 = memref.atomic_rmw muli %n, %whole[%c0] : (i64, memref<1xi64>) -> i64
    %4 = memref.generic_atomic_rmw %half[%c0] : memref<1xf16> {
    ^bb0(%old: f16):
      %new = arith.subf %old, %h : f16
      memref.atomic_yield %new : f16
    }
    gpu.return
  }
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  gpu.launch_func @kernels::@views blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%c1 : index)

  // CHECK-NEXT: ( 21, 11, 5, 3 )
  %out = gpu.alloc () : !Global
  %zero = arith.constant 0 : i32
  gpu.memset %out, %zero : !Global, i32
  gpu.launch_func @kernels::@spaces blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1) args(%out : !Global)
  %host = memref.alloca() : memref<4xi32>
  gpu.memcpy %host, %out : memref<4xi32>, !Global
  gpu.dealloc %out : !Global
  %results = vector.load %host[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %results : vector<4xi32>

  %floats = gpu.alloc host_shared () : memref<3xf32>
  %half = gpu.alloc host_shared () : memref<1xf16>
  %whole = gpu.alloc host_shared () : memref<1xi64>
  %one_f32 = arith.constant 1.0 : f32
  %one_f16 = arith.constant 1.0 : f16
  %one_i64 = arith.constant 1 : i64
  linalg.fill ins(%one_f32 : f32) outs(%floats : memref<3xf32>)
  linalg.fill ins(%one_f16 : f16) outs(%half : memref<1xf16>)
  linalg.fill ins(%one_i64 : i64) outs(%whole : memref<1xi64>)
  gpu.launch_func @kernels::@atomics blocks in (%c1, %c1, %c1) threads in (%c6, %c1, %c1)
    args(%floats : memref<3xf32>, %half : memref<1xf16>, %whole : memref<1xi64>)
  // CHECK-NEXT: ( 720, 6, 6 )
  %f = vector.load %floats[%c0] : memref<3xf32>, vector<3xf32>
  vector.print %f : vector<3xf32>
  // CHECK-NEXT: -20
  %h = memref.load %half[%c0] : memref<1xf16>
  vector.print %h : f16
  // CHECK-NEXT: 720
  %w = memref.load %whole[%c0] : memref<1xi64>
  vector.print %w : i64
  return
}
}
