// y = 2 x + 1, and then y[i] += y[n - 1 - i], through a temporary.

func.func @sums(%x: memref<?xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %threads = arith.constant 256 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  %blocks = arith.ceildivui %n, %threads : index

  // This code makes a stream of its own, and never waits for it.
  %t0 = gpu.wait async
  %scaled, %t1 = gpu.alloc async [%t0] (%n) : memref<?xf32>
  %t2 = gpu.launch async [%t1] blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
                               threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %one = arith.constant 1.0 : f32
      %value = memref.load %x[%i] : memref<?xf32>
      %twice = arith.addf %value, %value : f32
      %result = arith.addf %twice, %one : f32
      memref.store %result, %scaled[%i] : memref<?xf32>
    }
    gpu.terminator
  }
  %t3 = gpu.launch async [%t2] blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
                               threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %mirror = affine.apply affine_map<(i)[n] -> (n - 1 - i)>(%i)[%n]
      %left = memref.load %scaled[%i] : memref<?xf32>
      %right = memref.load %scaled[%mirror] : memref<?xf32>
      %sum = arith.addf %left, %right : f32
      memref.store %sum, %y[%i] : memref<?xf32>
    }
    gpu.terminator
  }
  %t4 = gpu.dealloc async [%t3] %scaled : memref<?xf32>
  return
}
