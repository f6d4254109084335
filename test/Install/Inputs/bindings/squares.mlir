// Squares each element in place, in one block with a thread for each.

func.func @squares(%host: memref<?xf32>) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %host, %c0 : memref<?xf32>

  %t0 = gpu.wait async
  %device, %t1 = gpu.alloc async [%t0] (%n) : memref<?xf32>
  %t2 = gpu.memcpy async [%t1] %device, %host : memref<?xf32>, memref<?xf32>
  gpu.wait [%t2]

  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    %x = memref.load %device[%tx] : memref<?xf32>
    %square = arith.mulf %x, %x : f32
    memref.store %square, %device[%tx] : memref<?xf32>
    gpu.terminator
  }

  %t3 = gpu.wait async
  %t4 = gpu.memcpy async [%t3] %host, %device : memref<?xf32>, memref<?xf32>
  %t5 = gpu.dealloc async [%t4] %device : memref<?xf32>
  gpu.wait [%t5]
  return
}
