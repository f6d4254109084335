// C = A B for 512x512 matrices of f16, as an H100 likes it. Each block computes
// a 128x64 tile of C with two warpgroups. The producer loads tiles of A and B
// with TMA into a ring of four stages, and the consumer multiplies them with
// wgmma. For each stage, one mbarrier says that it is full, and one that it is
// empty again.
//
//   mgpu-run examples/hopper_matmul.mlir

!input = memref<512x512xf16>
!output = memref<512x512xf32>
!shared = memref<?xi8, #gpu.address_space<workgroup>>
!tile_a = memref<128x64xf16, #gpu.address_space<workgroup>>
!tile_b = memref<64x64xf16, #gpu.address_space<workgroup>>
!tile_c = memref<128x64xf32, #gpu.address_space<workgroup>>
!map_a = !nvgpu.tensormap.descriptor<tensor = !tile_a, swizzle = swizzle_128b,
                                     l2promo = none, oob = zero, interleave = none>
!map_b = !nvgpu.tensormap.descriptor<tensor = !tile_b, swizzle = swizzle_128b,
                                     l2promo = none, oob = zero, interleave = none>
!operand_a = !nvgpu.warpgroup.descriptor<tensor = !tile_a>
!operand_b = !nvgpu.warpgroup.descriptor<tensor = !tile_b>
!sums = !nvgpu.warpgroup.accumulator<fragmented = vector<128x64xf32>>
!barriers = !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>, num_barriers = 4>

// Where the tiles of a step lie, after `start`.
#at_a = affine_map<(step)[start] -> (start + (step mod 4) * 24576)>
#at_b = affine_map<(step)[start] -> (start + (step mod 4) * 24576 + 16384)>
#times_64 = affine_map<(i) -> (i * 64)>
#times_128 = affine_map<(i) -> (i * 128)>

func.func @matmul(%a: !input, %b: !input, %c: !output) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %stages = arith.constant 4 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %c256 = arith.constant 256 : index
  %any_a = memref.cast %a : !input to memref<*xf16>
  %any_b = memref.cast %b : !input to memref<*xf16>
  %map_a = nvgpu.tma.create.descriptor %any_a box[%c128, %c64] : memref<*xf16> -> !map_a
  %map_b = nvgpu.tma.create.descriptor %any_b box[%c64, %c64] : memref<*xf16> -> !map_b
  // Four stages, the tile of C, and room to align them.
  %shared_bytes = arith.constant 132096 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c8, %gy = %c4, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1)
             dynamic_shared_memory_size %shared_bytes {
    %row = affine.apply #times_128(%by)
    %column = affine.apply #times_64(%bx)
    %patience = arith.constant 1000000 : index
    // The swizzle repeats each 1024 bytes.
    %shared = gpu.dynamic_shared_memory : !shared
    %address = memref.extract_aligned_pointer_as_index %shared : !shared -> index
    %start = affine.apply affine_map<(a) -> (-a mod 1024)>(%address)

    %full = nvgpu.mbarrier.create -> !barriers
    %empty = nvgpu.mbarrier.create -> !barriers
    %is_producer = arith.cmpi eq, %t, %c128 : index
    scf.if %is_producer {
      scf.for %stage = %c0 to %stages step %c1 {
        nvgpu.mbarrier.init %full[%stage], %c1 : !barriers
        nvgpu.mbarrier.init %empty[%stage], %c128 : !barriers
      }
    }
    gpu.barrier

    scf.if %is_producer {
      scf.for %step = %c0 to %c8 step %c1 {
        %stage = arith.remui %step, %stages : index
        // A new mbarrier counts as having ended the phase before its first.
        %round = affine.apply affine_map<(step) -> (step floordiv 4 + 1)>(%step)
        %parity = arith.index_cast %round : index to i1
        nvgpu.mbarrier.try_wait.parity %empty[%stage], %parity, %patience : !barriers
        %bytes = arith.constant 24576 : index
        nvgpu.mbarrier.arrive.expect_tx %full[%stage], %bytes : !barriers
        %depth = affine.apply #times_64(%step)
        %at_a = affine.apply #at_a(%step)[%start]
        %at_b = affine.apply #at_b(%step)[%start]
        %tile_a = memref.view %shared[%at_a][] : !shared to !tile_a
        %tile_b = memref.view %shared[%at_b][] : !shared to !tile_b
        nvgpu.tma.async.load %map_a[%depth, %row], %full[%stage] to %tile_a
          : !map_a, !barriers -> !tile_a
        nvgpu.tma.async.load %map_b[%column, %depth], %full[%stage] to %tile_b
          : !map_b, !barriers -> !tile_b
      }
    }

    %at_c = affine.apply affine_map<()[start] -> (start + 4 * 24576)>()[%start]
    %tile_c = memref.view %shared[%at_c][] : !shared to !tile_c
    %is_consumer = arith.cmpi ult, %t, %c128 : index
    scf.if %is_consumer {
      %zeros = nvgpu.warpgroup.mma.init.accumulator -> !sums
      %result = scf.for %step = %c0 to %c8 step %c1 iter_args(%sums = %zeros) -> !sums {
        %stage = arith.remui %step, %stages : index
        %round = arith.divui %step, %stages : index
        %parity = arith.index_cast %round : index to i1
        nvgpu.mbarrier.try_wait.parity %full[%stage], %parity, %patience : !barriers
        %at_a = affine.apply #at_a(%step)[%start]
        %at_b = affine.apply #at_b(%step)[%start]
        %tile_a = memref.view %shared[%at_a][] : !shared to !tile_a
        %tile_b = memref.view %shared[%at_b][] : !shared to !tile_b
        %left = nvgpu.warpgroup.generate.descriptor %tile_a, %map_a : !tile_a, !map_a -> !operand_a
        %right = nvgpu.warpgroup.generate.descriptor %tile_b, %map_b : !tile_b, !map_b -> !operand_b
        // This product stays in flight, but the one before it has ended.
        %next = nvgpu.warpgroup.mma %left, %right, %sums {transposeB, waitGroup = 1}
          : !operand_a, !operand_b, !sums -> !sums
        %is_later = arith.cmpi ne, %step, %c0 : index
        scf.if %is_later {
          %before = affine.apply affine_map<(step) -> ((step + 3) mod 4)>(%step)
          %token = nvgpu.mbarrier.arrive %empty[%before] : !barriers -> !nvgpu.mbarrier.token
        }
        scf.yield %next : !sums
      }
      nvvm.wgmma.wait.group.sync.aligned 0
      nvgpu.warpgroup.mma.store %result, %tile_c : !sums to !tile_c
    }
    gpu.barrier

    %count = arith.constant 8192 : index
    scf.for %index = %t to %count step %c256 {
      %i, %j = affine.delinearize_index %index into (128, 64) : index, index
      %value = memref.load %tile_c[%i, %j] : !tile_c
      %c_row = arith.addi %row, %i : index
      %c_column = arith.addi %column, %j : index
      memref.store %value, %c[%c_row, %c_column] : !output
    }
    gpu.terminator
  }
  return
}

func.func @main() {
  %host_a = memref.alloc() : !input
  %host_b = memref.alloc() : !input
  affine.for %i = 0 to 512 {
    affine.for %j = 0 to 512 {
      %x = affine.apply affine_map<(i, j) -> ((i + 2 * j) mod 7)>(%i, %j)
      %y = affine.apply affine_map<(i, j) -> ((3 * i + j) mod 11)>(%i, %j)
      %whole_x = arith.index_cast %x : index to i32
      %whole_y = arith.index_cast %y : index to i32
      %half_x = arith.sitofp %whole_x : i32 to f16
      %half_y = arith.sitofp %whole_y : i32 to f16
      memref.store %half_x, %host_a[%i, %j] : !input
      memref.store %half_y, %host_b[%i, %j] : !input
    }
  }
  %a = gpu.alloc () : !input
  %b = gpu.alloc () : !input
  %c = gpu.alloc () : !output
  gpu.memcpy %a, %host_a : !input, !input
  gpu.memcpy %b, %host_b : !input, !input
  call @matmul(%a, %b, %c) : (!input, !input, !output) -> ()
  %host_c = memref.alloc() : !output
  gpu.memcpy %host_c, %c : !output, !output

  // Each element counts with a weight of its own.
  %zero = arith.constant 0 : i64
  %sum = affine.for %index = 0 to 262144 iter_args(%so_far = %zero) -> i64 {
    %value = affine.load %host_c[%index floordiv 512, %index mod 512] : !output
    %whole = arith.fptosi %value : f32 to i64
    %weight = arith.index_cast %index : index to i64
    %term = arith.muli %whole, %weight : i64
    %next = arith.addi %so_far, %term : i64
    affine.yield %next : i64
  }
  vector.print str "The checksum of A B is "
  vector.print %sum : i64

  gpu.dealloc %a : !input
  gpu.dealloc %b : !input
  gpu.dealloc %c : !output
  memref.dealloc %host_a : !input
  memref.dealloc %host_b : !input
  memref.dealloc %host_c : !output
  return
}
