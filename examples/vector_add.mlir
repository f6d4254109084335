// Adds two vectors on the device: allocate, copy in, launch, copy out.
//
//   mgpu-run examples/vector_add.mlir

func.func @add(%a: memref<?xf32>, %b: memref<?xf32>, %sum: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %threads = arith.constant 256 : index
  %n = memref.dim %sum, %c0 : memref<?xf32>
  %blocks = arith.ceildivui %n, %threads : index

  // The body is the kernel: every thread of every block runs it once.
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    // The last block has more threads than there are elements left.
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %x = memref.load %a[%i] : memref<?xf32>
      %y = memref.load %b[%i] : memref<?xf32>
      %z = arith.addf %x, %y : f32
      memref.store %z, %sum[%i] : memref<?xf32>
    }
    gpu.terminator
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1000 : index

  // On the host: a[i] = i and b[i] = i * i.
  %a = memref.alloc(%n) : memref<?xf32>
  %b = memref.alloc(%n) : memref<?xf32>
  %sum = memref.alloc(%n) : memref<?xf32>
  scf.for %i = %c0 to %n step %c1 {
    %integer = arith.index_cast %i : index to i32
    %x = arith.sitofp %integer : i32 to f32
    %square = arith.mulf %x, %x : f32
    memref.store %x, %a[%i] : memref<?xf32>
    memref.store %square, %b[%i] : memref<?xf32>
  }

  // A GPU cannot reach what memref.alloc gives, so the kernel works on copies.
  // Without `async`, each operation has finished before the next one starts.
  %device_a = gpu.alloc (%n) : memref<?xf32>
  %device_b = gpu.alloc (%n) : memref<?xf32>
  %device_sum = gpu.alloc (%n) : memref<?xf32>
  gpu.memcpy %device_a, %a : memref<?xf32>, memref<?xf32>
  gpu.memcpy %device_b, %b : memref<?xf32>, memref<?xf32>
  call @add(%device_a, %device_b, %device_sum)
      : (memref<?xf32>, memref<?xf32>, memref<?xf32>) -> ()
  gpu.memcpy %sum, %device_sum : memref<?xf32>, memref<?xf32>

  %end = arith.constant 992 : index
  %first = vector.load %sum[%c0] : memref<?xf32>, vector<8xf32>
  %last = vector.load %sum[%end] : memref<?xf32>, vector<8xf32>
  vector.print str "i + i * i, for the first and the last 8 of 1000 elements:\n"
  vector.print %first : vector<8xf32>
  vector.print %last : vector<8xf32>

  gpu.dealloc %device_a : memref<?xf32>
  gpu.dealloc %device_b : memref<?xf32>
  gpu.dealloc %device_sum : memref<?xf32>
  memref.dealloc %a : memref<?xf32>
  memref.dealloc %b : memref<?xf32>
  memref.dealloc %sum : memref<?xf32>
  return
}
