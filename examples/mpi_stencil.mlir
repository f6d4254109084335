// Lets heat spread over a plate of 50 x 64 cells, with one process per GPU. Each
// rank has a band of rows, and a halo: a copy of the row above and the row below.
// The halos go from device to device, and the host waits only at the end.
//
//   mpirun -n 4 mgpu-run examples/mpi_stencil.mlir

// As many places as there are ranks.
shard.grid @ranks(shape = ?)

// With the halo and the plate's edges, which stay at 0.
!band = memref<?x66xf64>

// Each cell becomes the mean of its four neighbours.
func.func @relax(%old: !band, %new: !band, %rows: index) {
  %c1 = arith.constant 1 : index
  %columns = arith.constant 64 : index
  gpu.launch blocks(%i, %by, %bz) in (%gx = %rows, %gy = %c1, %gz = %c1)
             threads(%j, %ty, %tz) in (%sx = %columns, %sy = %c1, %sz = %c1) {
    %north = affine.load %old[symbol(%i), symbol(%j) + 1] : !band
    %south = affine.load %old[symbol(%i) + 2, symbol(%j) + 1] : !band
    %west = affine.load %old[symbol(%i) + 1, symbol(%j)] : !band
    %east = affine.load %old[symbol(%i) + 1, symbol(%j) + 2] : !band
    %vertical = arith.addf %north, %south : f64
    %horizontal = arith.addf %west, %east : f64
    %sum = arith.addf %vertical, %horizontal : f64
    %quarter = arith.constant 0.25 : f64
    %mean = arith.mulf %sum, %quarter : f64
    affine.store %mean, %new[symbol(%i) + 1, symbol(%j) + 1] : !band
    gpu.terminator
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %height = arith.constant 50 : index
  %steps = arith.constant 100 : index

  mpi.init
  %rank = shard.process_linear_index on @ranks : index
  %ranks = shard.grid_shape @ranks : index
  %enough = arith.cmpi ule, %ranks, %height : index
  cf.assert %enough, "there are more ranks than rows"

  // Rows 1 to %rows of the band are the plate's from %start on.
  %start = affine.apply affine_map<()[r, n, h] -> ((r * h) floordiv n)>()[%rank, %ranks, %height]
  %end = affine.apply affine_map<()[r, n, h] -> ((r * h + h) floordiv n)>()[%rank, %ranks, %height]
  %rows = arith.subi %end, %start : index
  %size = arith.addi %rows, %c2 : index

  // At first, the plate's cell (i, j) has the heat (7 i + 3 j) mod 19.
  %cold = arith.constant 0.0 : f64
  %host = memref.alloc(%size) : !band
  affine.parallel (%i, %j) = (0, 0) to (symbol(%size), 66) {
    affine.store %cold, %host[%i, %j] : !band
  }
  affine.parallel (%i, %j) = (0, 0) to (symbol(%rows), 64) {
    %pattern = affine.apply affine_map<(i, j)[s] -> ((7 * (s + i) + 3 * j) mod 19)>(%i, %j)[%start]
    %integer = arith.index_cast %pattern : index to i32
    %heat = arith.sitofp %integer : i32 to f64
    affine.store %heat, %host[%i + 1, %j + 1] : !band
  }

  // Nothing here names a device: each rank has that of its number on its machine.
  %a = gpu.alloc (%size) : !band
  %b = gpu.alloc (%size) : !band
  gpu.memcpy %a, %host : !band, !band
  gpu.memcpy %b, %host : !band, !band
  %final, %spare = scf.for %step = %c0 to %steps step %c1
      iter_args(%old = %a, %new = %b) -> (!band, !band) {
    %whole = shard.update_halo %old on @ranks split_axes = [[0]] halo_sizes = [1, 1] : !band
    func.call @relax(%whole, %new, %rows) : (!band, !band, index) -> ()
    scf.yield %new, %whole : !band, !band
  }
  gpu.memcpy %host, %final : !band, !band

  // Add the cells' bits as integers: a sum of floats would depend on the split.
  %of_rank = affine.parallel (%i, %j) = (0, 0) to (symbol(%rows), 64) reduce ("addi") -> i64 {
    %heat = affine.load %host[%i + 1, %j + 1] : !band
    %bits = arith.bitcast %heat : f64 to i64
    affine.yield %bits : i64
  }
  %sum = memref.alloca() : memref<i64>
  memref.store %of_rank, %sum[] : memref<i64>
  %world = mpi.comm_world : !mpi.comm
  mpi.allreduce(%sum, %sum, MPI_SUM, %world) : memref<i64>, memref<i64>
  %is_first = arith.cmpi eq, %rank, %c0 : index
  scf.if %is_first {
    %checksum = memref.load %sum[] : memref<i64>
    vector.print str "Checksum of the plate: "
    vector.print %checksum : i64
  }

  gpu.dealloc %a : !band
  gpu.dealloc %b : !band
  memref.dealloc %host : !band
  mpi.finalize
  return
}
