// y = a * x + y on the device. C calls it as _mlir_ciface_saxpy.

func.func @saxpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>)
    attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %threads = arith.constant 256 : index
  %n = memref.dim %y, %c0 : memref<?xf32>
  %blocks = arith.ceildivui %n, %threads : index

  %device_x = gpu.alloc (%n) : memref<?xf32>
  %device_y = gpu.alloc (%n) : memref<?xf32>
  gpu.memcpy %device_x, %x : memref<?xf32>, memref<?xf32>
  gpu.memcpy %device_y, %y : memref<?xf32>, memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %xi = memref.load %device_x[%i] : memref<?xf32>
      %yi = memref.load %device_y[%i] : memref<?xf32>
      %scaled = arith.mulf %a, %xi : f32
      %sum = arith.addf %scaled, %yi : f32
      memref.store %sum, %device_y[%i] : memref<?xf32>
    }
    gpu.terminator
  }
  gpu.memcpy %y, %device_y : memref<?xf32>, memref<?xf32>
  gpu.dealloc %device_x : memref<?xf32>
  gpu.dealloc %device_y : memref<?xf32>
  return
}
