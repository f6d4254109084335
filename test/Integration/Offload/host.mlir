// Tensors that host code reads, writes, or carries through loops, branches and calls.
// REQUIRES: kernels
// RUN: env MGPU_TRACE=summary mgpu-run %s 2>&1 | FileCheck %s

!row = tensor<4xf32>

func.func private @printMemrefF32(tensor<*xf32>)

func.func private @show(%row: !row) {
  %any = tensor.cast %row : !row to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}

// It cannot be inlined.
func.func private @doubled(%row: !row, %times: index) -> !row {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %done = arith.cmpi eq, %times, %c0 : index
  %result = scf.if %done -> !row {
    scf.yield %row : !row
  } else {
    %twice = arith.addf %row, %row : !row
    %left = arith.subi %times, %c1 : index
    %rest = func.call @doubled(%twice, %left) : (!row, index) -> !row
    scf.yield %rest : !row
  }
  return %result : !row
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %limit = arith.constant 100.0 : f32
  %start = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : !row
  // CHECK: [1, 2, 3, 4]
  call @show(%start) : (!row) -> ()

  // The host decides when the device stops.
  %grown = scf.while (%row = %start) : (!row) -> !row {
    %last = tensor.extract %row[%c3] : !row
    %goes = arith.cmpf olt, %last, %limit : f32
    scf.condition(%goes) %row : !row
  } do {
  ^bb0(%row: !row):
    %next = arith.mulf %row, %start : !row
    scf.yield %next : !row
  }
  // CHECK: [1, 16, 81, 256]
  call @show(%grown) : (!row) -> ()

  // The host writes elements, and the device works on them between the trips.
  %mixed = scf.for %i = %c0 to %c4 step %c1 iter_args(%row = %grown) -> !row {
    %element = tensor.extract %start[%i] : !row
    %written = tensor.insert %element into %row[%i] : !row
    %next = arith.addf %written, %start : !row
    scf.yield %next : !row
  }
  // CHECK: [5, 8, 9, 8]
  call @show(%mixed) : (!row) -> ()

  // Two tensors take turns.
  %fibonacci:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %start, %b = %mixed) -> (!row, !row) {
    %sum = arith.addf %a, %b : !row
    scf.yield %b, %sum : !row, !row
  }
  // CHECK: [17, 28, 33, 32]
  call @show(%fibonacci#1) : (!row) -> ()

  %eightfold = call @doubled(%start, %c3) : (!row, index) -> !row
  %first = tensor.extract %eightfold[%c0] : !row
  %made = tensor.from_elements %first, %limit, %first, %limit : !row
  %sum = arith.addf %made, %eightfold : !row
  // CHECK: [16, 116, 32, 132]
  call @show(%sum) : (!row) -> ()

  // A kernel of the program's own, and memory of the host's own.
  %buffer = bufferization.to_buffer %sum : !row to memref<4xf32>
  %onHost = memref.alloc() : memref<4xf32>
  gpu.launch blocks(%i, %j, %k) in (%a = %c1, %b = %c1, %c = %c1) threads(%x, %y, %z) in (%d = %c1, %e = %c1, %f = %c1) {
    memref.store %limit, %buffer[%c0] : memref<4xf32>
    gpu.terminator
  }
  memref.copy %buffer, %onHost : memref<4xf32> to memref<4xf32>
  %back = bufferization.to_tensor %onHost restrict : memref<4xf32> to !row
  %less = arith.subf %back, %start : !row
  // CHECK: [99, 114, 29, 128]
  call @show(%less) : (!row) -> ()
  memref.dealloc %onHost : memref<4xf32>

  // One block would leave a GPU idle over this.
  %ones = tensor.generate {
  ^bb0(%i: index, %j: index):
    %number = arith.index_cast %i : index to i32
    tensor.yield %number : i32
  } : tensor<3x70001xi32>
  %seven = arith.constant dense<7> : tensor<3xi32>
  %totals = linalg.reduce { arith.addi } ins(%ones : tensor<3x70001xi32>) outs(%seven : tensor<3xi32>) dimensions = [1]
  %padding = arith.constant 0 : i32
  %read = vector.transfer_read %totals[%c0], %padding : tensor<3xi32>, vector<3xi32>
  // CHECK: ( 7, 70008, 140009 )
  vector.print %read : vector<3xi32>

  %square = tensor.expand_shape %less [[0, 1]] output_shape [2, 2] : !row into tensor<2x2xf32>
  %tiles = tensor.empty() : tensor<2x1x2x1xf32>
  %packed = linalg.pack %square outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 1] into %tiles
    : tensor<2x2xf32> -> tensor<2x1x2x1xf32>
  %flat = tensor.collapse_shape %packed [[0, 1, 2, 3]] : tensor<2x1x2x1xf32> into !row
  // CHECK: [99, 29, 114, 128]
  call @show(%flat) : (!row) -> ()

  %device = gpu.alloc() : memref<4xf32>
  linalg.fill ins(%limit : f32) outs(%device : memref<4xf32>)
  linalg.softmax dimension(0) ins(%device : memref<4xf32>) outs(%device : memref<4xf32>)
  %shares = bufferization.to_tensor %device : memref<4xf32> to !row
  // CHECK: [0.25, 0.25, 0.25, 0.25]
  call @show(%shares) : (!row) -> ()
  gpu.dealloc %device : memref<4xf32>
  return
}

// CHECK: reduce_{{[0-9]+}}_parts
// CHECK: blocks never freed: 0
