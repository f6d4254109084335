// Reverses numbers through the far end of 48 KiB, then of 200 KiB, of dynamic
// shared memory, into host_shared memory.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s

!bytes = memref<?xi8, #gpu.address_space<workgroup>>
!words = memref<4xi32, #gpu.address_space<workgroup>>

func.func @reverse(%size: i32) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %out = gpu.alloc host_shared () : memref<4xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1)
             dynamic_shared_memory_size %size {
    %all = gpu.dynamic_shared_memory : !bytes
    %end = arith.index_cast %size : i32 to index
    %offset = affine.apply affine_map<(n) -> (n - 16)>(%end)
    %shared = memref.view %all[%offset][] : !bytes to !words
    %value = arith.index_cast %tx : index to i32
    memref.store %value, %shared[%tx] : !words
    gpu.barrier
    %mirror = affine.apply affine_map<(t) -> (3 - t)>(%tx)
    %other = memref.load %shared[%mirror] : !words
    %sum = arith.addi %other, %size : i32
    memref.store %sum, %out[%tx] : memref<4xi32>
    gpu.terminator
  }
  %any = memref.cast %out : memref<4xi32> to memref<*xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  return
}

func.func @main() {
  %default = arith.constant 49152 : i32
  %large = arith.constant 204800 : i32
  // CHECK: [49155, 49154, 49153, 49152]
  call @reverse(%default) : (i32) -> ()
  // CHECK: [204803, 204802, 204801, 204800]
  call @reverse(%large) : (i32) -> ()
  return
}

func.func private @printMemrefI32(memref<*xi32>)
