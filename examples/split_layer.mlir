// A layer of a network, relu(x * up) * down, whose 256 hidden units are split over
// the ranks. Each rank makes only its own columns of `up` and rows of `down`, and
// one all-reduce adds the ranks' products.
//
//   mpirun -n 4 mgpu-run examples/split_layer.mlir

shard.grid @ranks(shape = ?)

!batch = tensor<32x64xf32>
!hidden = tensor<32x?xf32>
!matrix = tensor<?x?xf32>

func.func private @layer(%x: !batch, %up: !matrix, %down: !matrix) -> !batch {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %units = tensor.dim %up, %c1 : !matrix
  %wide = tensor.splat %zero[%units] : !hidden
  %sums = linalg.matmul ins(%x, %up : !batch, !matrix) outs(%wide : !hidden) -> !hidden
  %active = linalg.max ins(%sums, %wide : !hidden, !hidden) outs(%sums : !hidden) -> !hidden
  %narrow = tensor.splat %zero : !batch
  %part = linalg.matmul ins(%active, %down : !hidden, !matrix) outs(%narrow : !batch) -> !batch
  %y = shard.all_reduce %part on @ranks grid_axes = [0] : !batch -> !batch
  return %y : !batch
}

// A piece, from (%top, %left) on, of the matrix whose element (i, j) is
// (3 i + 5 j + i j) mod 7 - 3. Sums of such small integers are exact in any order.
func.func private @piece(%top: index, %left: index, %rows: index, %columns: index) -> !matrix {
  %piece = tensor.generate %rows, %columns {
  ^bb0(%row: index, %column: index):
    %i = arith.addi %top, %row : index
    %j = arith.addi %left, %column : index
    %product = arith.muli %i, %j : index
    %pattern = affine.apply affine_map<(i, j, p) -> ((3 * i + 5 * j + p) mod 7 - 3)>(%i, %j, %product)
    %integer = arith.index_cast %pattern : index to i32
    %number = arith.sitofp %integer : i32 to f32
    tensor.yield %number : f32
  } : !matrix
  return %piece : !matrix
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %rank = shard.process_linear_index on @ranks : index
  %ranks = shard.grid_shape @ranks : index
  %first = affine.apply affine_map<()[r, n] -> ((256 * r) floordiv n)>()[%rank, %ranks]
  %end = affine.apply affine_map<()[r, n] -> ((256 * r + 256) floordiv n)>()[%rank, %ranks]
  %units = arith.subi %end, %first : index

  %input = call @piece(%c1, %c0, %c32, %c64) : (index, index, index, index) -> !matrix
  %x = tensor.cast %input : !matrix to !batch
  %up = call @piece(%c0, %first, %c64, %units) : (index, index, index, index) -> !matrix
  %down = call @piece(%first, %c1, %units, %c64) : (index, index, index, index) -> !matrix
  %y = call @layer(%x, %up, %down) : (!batch, !matrix, !matrix) -> !batch

  %is_first = arith.cmpi eq, %rank, %c0 : index
  scf.if %is_first {
    %padding = arith.constant 0.0 : f32
    %row = vector.transfer_read %y[%c1, %c0], %padding : !batch, vector<8xf32>
    vector.print str "The second row begins "
    vector.print %row : vector<8xf32>
  }
  return
}
