// C = A B for 128x128 matrices, with the kernel as a function of its own. Each
// block computes a 16x16 tile of C. It stages tiles of A and B in shared memory,
// where all of its threads can use what one of them has loaded.
//
//   mgpu-run examples/tiled_matmul.mlir

!matrix = memref<128x128xf32>
!tile = memref<16x16xf32, #gpu.address_space<workgroup>>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @matmul(%a: !matrix, %b: !matrix, %c: !matrix)
        workgroup(%tile_a: !tile, %tile_b: !tile) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %width = arith.constant 16 : index
      %n = arith.constant 128 : index
      %zero = arith.constant 0.0 : f32
      %tx = gpu.thread_id x
      %ty = gpu.thread_id y
      %column = gpu.global_id x
      %row = gpu.global_id y

      %result = scf.for %base = %c0 to %n step %width
          iter_args(%so_far = %zero) -> f32 {
        // Each thread loads one element of each tile.
        %a_column = arith.addi %base, %tx : index
        %b_row = arith.addi %base, %ty : index
        %from_a = memref.load %a[%row, %a_column] : !matrix
        %from_b = memref.load %b[%b_row, %column] : !matrix
        memref.store %from_a, %tile_a[%ty, %tx] : !tile
        memref.store %from_b, %tile_b[%ty, %tx] : !tile
        // No thread may read the tiles until they are whole...
        gpu.barrier
        %with_tile = scf.for %k = %c0 to %width step %c1
            iter_args(%sum = %so_far) -> f32 {
          %x = memref.load %tile_a[%ty, %k] : !tile
          %y = memref.load %tile_b[%k, %tx] : !tile
          %product = arith.mulf %x, %y fastmath<contract> : f32
          %more = arith.addf %sum, %product fastmath<contract> : f32
          scf.yield %more : f32
        }
        // ...nor overwrite them while another still reads.
        gpu.barrier
        scf.yield %with_tile : f32
      }
      memref.store %result, %c[%row, %column] : !matrix
      gpu.return
    }
  }

  func.func @main() {
    %c1 = arith.constant 1 : index
    %width = arith.constant 16 : index
    %tiles = arith.constant 8 : index
    %a = gpu.alloc host_shared () : !matrix
    %b = gpu.alloc host_shared () : !matrix
    %c = gpu.alloc host_shared () : !matrix

    // A[i][j] = (i + 2 j) mod 7 and B[i][j] = (3 i + j) mod 11.
    affine.for %i = 0 to 128 {
      affine.for %j = 0 to 128 {
        %p = affine.apply affine_map<(i, j) -> ((i + 2 * j) mod 7)>(%i, %j)
        %q = affine.apply affine_map<(i, j) -> ((3 * i + j) mod 11)>(%i, %j)
        %x = func.call @to_f32(%p) : (index) -> f32
        %y = func.call @to_f32(%q) : (index) -> f32
        memref.store %x, %a[%i, %j] : !matrix
        memref.store %y, %b[%i, %j] : !matrix
      }
    }

    gpu.launch_func @kernels::@matmul
        blocks in (%tiles, %tiles, %c1) threads in (%width, %width, %c1)
        args(%a : !matrix, %b : !matrix, %c : !matrix)

    vector.print str "The bottom right corner of A B:\n"
    affine.for %i = 124 to 128 {
      %line = affine.vector_load %c[%i, 124] : !matrix, vector<4xf32>
      vector.print %line : vector<4xf32>
    }

    gpu.dealloc %a : !matrix
    gpu.dealloc %b : !matrix
    gpu.dealloc %c : !matrix
    return
  }

  func.func @to_f32(%index: index) -> f32 {
    %integer = arith.index_cast %index : index to i32
    %float = arith.sitofp %integer : i32 to f32
    return %float : f32
  }
}
