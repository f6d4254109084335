module attributes {gpu.container_module} {
func.func @twice(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = arith.addf %x, %x : tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

func.func @several(%x: tensor<4xi32>, %y: tensor<4xi32>)
    -> (tensor<4xi32>, tensor<4xi1>, tensor<4xi32>, tensor<4xi32>) {
  %known = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %sum = arith.addi %x, %known : tensor<4xi32>
  %less = arith.cmpi slt, %x, %y : tensor<4xi32>
  return %sum, %less, %x, %known : tensor<4xi32>, tensor<4xi1>, tensor<4xi32>, tensor<4xi32>
}

func.func @sum(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %first = arith.addf %x, %x : tensor<?xf32>
  %sum = linalg.add ins(%first, %y : tensor<?xf32>, tensor<?xf32>) outs(%first : tensor<?xf32>) -> tensor<?xf32>
  return %sum : tensor<?xf32>
}

func.func @add(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  linalg.add ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return
}

func.func @fill_any(%value: f32, %m: memref<?x?xf32, strided<[?, ?], offset: ?>>) {
  linalg.fill ins(%value : f32) outs(%m : memref<?x?xf32, strided<[?, ?], offset: ?>>)
  return
}

func.func @square_odd(%m: memref<3xf32, strided<[-2], offset: 5>>) {
  linalg.square ins(%m : memref<3xf32, strided<[-2], offset: 5>>) outs(%m : memref<3xf32, strided<[-2], offset: 5>>)
  return
}

// Host code and a kernel both use the memref.
func.func @fill_and_read(%value: f32, %m: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %old = memref.load %m[%c0] : memref<?xf32>
  linalg.fill ins(%value : f32) outs(%m : memref<?xf32>)
  %new = memref.load %m[%c0] : memref<?xf32>
  %both = arith.addf %old, %new : f32
  return %both : f32
}

func.func @address(%m: memref<?xf32>) -> index {
  %aligned = memref.assume_alignment %m, 64 : memref<?xf32>
  %address = memref.extract_aligned_pointer_as_index %aligned : memref<?xf32> -> index
  %pointer = arith.index_cast %address : index to i64
  %first = llvm.inttoptr %pointer : i64 to !llvm.ptr
  %seven = arith.constant 7.0 : f32
  llvm.store %seven, %first : f32, !llvm.ptr
  return %address : index
}

func.func @numbers(%a: i1, %b: i8, %c: ui16, %d: index, %e: f16, %f: bf16, %g: f32, %h: f64, %i: complex<f32>)
    -> (i1, i8, ui16, index, f16, bf16, f32, f64, complex<f32>) {
  return %a, %b, %c, %d, %e, %f, %g, %h, %i : i1, i8, ui16, index, f16, bf16, f32, f64, complex<f32>
}

func.func @double_complex(%x: tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
  %y = linalg.add ins(%x, %x : tensor<2xcomplex<f32>>, tensor<2xcomplex<f32>>) outs(%x : tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>>
  return %y : tensor<2xcomplex<f32>>
}

func.func @"needs quotes"(%x: memref<*xf32>) {
  return
}

gpu.module @own {
  gpu.func @scale(%factor: f32, %m: memref<?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.global_id x
    %count = memref.dim %m, %c0 : memref<?xf32>
    %inside = arith.cmpi ult, %i, %count : index
    scf.if %inside {
      %old = memref.load %m[%i] : memref<?xf32>
      %new = arith.mulf %old, %factor : f32
      memref.store %new, %m[%i] : memref<?xf32>
    }
    gpu.return
  }
}
}
