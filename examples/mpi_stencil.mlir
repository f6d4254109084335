// Lets heat spread over a plate of 50 x 64 cells, with one process per GPU. Each
// rank has a band of rows, and a halo: a copy of the row above and the row below.
//
//   mpirun -n 2 -x MGPU_DEVICE=local-rank \
//       mgpu-run examples/mpi_stencil.mlir --shared-libs libmpi.so.40
//
// It calls Open MPI directly, since MLIR 22 does not lower mpi.comm_size.

// With the halo and the plate's edges, which stay at 0.
!band = memref<?x66xf64>
!row = memref<66xf64>
!row_view = memref<66xf64, strided<[1], offset: ?>>
!ptr = !llvm.ptr

// Open MPI's handles are the addresses of these. A failed call ends the job.
llvm.mlir.global external @ompi_mpi_comm_world() : i8
llvm.mlir.global external @ompi_mpi_double() : i8
llvm.mlir.global external @ompi_mpi_uint64_t() : i8
llvm.mlir.global external @ompi_mpi_op_sum() : i8
func.func private @MPI_Init(!ptr, !ptr) -> i32
func.func private @MPI_Comm_rank(!ptr, !ptr) -> i32
func.func private @MPI_Comm_size(!ptr, !ptr) -> i32
func.func private @MPI_Sendrecv_replace(!ptr, i32, !ptr, i32, i32, i32, i32, !ptr, !ptr) -> i32
func.func private @MPI_Reduce(!ptr, !ptr, i32, !ptr, !ptr, i32, !ptr) -> i32
func.func private @MPI_Finalize() -> i32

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

// Sends row %out to rank %to, and receives row %in from rank %from. The rows go
// through the host, so MPI need not know about GPUs.
func.func @shift(%band: !band, %out: index, %to: i32, %in: index, %from: i32) {
  %buffer = memref.alloca() : !row
  %edge = memref.subview %band[%out, 0] [1, 66] [1, 1] : !band to !row_view
  gpu.memcpy %buffer, %edge : !row, !row_view

  %index = memref.extract_aligned_pointer_as_index %buffer : !row -> index
  %address = arith.index_cast %index : index to i64
  %data = llvm.inttoptr %address : i64 to !ptr
  %count = arith.constant 66 : i32
  %zero = arith.constant 0 : i32
  %double = llvm.mlir.addressof @ompi_mpi_double : !ptr
  %world = llvm.mlir.addressof @ompi_mpi_comm_world : !ptr
  %no_status = llvm.mlir.zero : !ptr
  call @MPI_Sendrecv_replace(%data, %count, %double, %to, %zero, %from, %zero, %world, %no_status)
      : (!ptr, i32, !ptr, i32, i32, i32, i32, !ptr, !ptr) -> i32

  %received = arith.cmpi sge, %from, %zero : i32
  scf.if %received {
    %halo = memref.subview %band[%in, 0] [1, 66] [1, 1] : !band to !row_view
    gpu.memcpy %halo, %buffer : !row_view, !row
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %height = arith.constant 50 : index
  %steps = arith.constant 100 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32

  %null = llvm.mlir.zero : !ptr
  %world = llvm.mlir.addressof @ompi_mpi_comm_world : !ptr
  %answer = llvm.alloca %one x i64 : (i32) -> !ptr
  call @MPI_Init(%null, %null) : (!ptr, !ptr) -> i32
  call @MPI_Comm_rank(%world, %answer) : (!ptr, !ptr) -> i32
  %rank = llvm.load %answer : !ptr -> i32
  call @MPI_Comm_size(%world, %answer) : (!ptr, !ptr) -> i32
  %ranks = llvm.load %answer : !ptr -> i32

  // The first and the last rank have MPI_PROC_NULL for a neighbour.
  %nobody = arith.constant -2 : i32
  %previous = arith.subi %rank, %one : i32
  %next = arith.addi %rank, %one : i32
  %is_first = arith.cmpi eq, %rank, %zero : i32
  %is_last = arith.cmpi eq, %next, %ranks : i32
  %above = arith.select %is_first, %nobody, %previous : i32
  %below = arith.select %is_last, %nobody, %next : i32

  // Rows 1 to %rows of the band are the plate's from %start on.
  %r = arith.index_cast %rank : i32 to index
  %n = arith.index_cast %ranks : i32 to index
  %enough = arith.cmpi ule, %n, %height : index
  cf.assert %enough, "there are more ranks than rows"
  %start = affine.apply affine_map<()[r, n, h] -> ((r * h) floordiv n)>()[%r, %n, %height]
  %end = affine.apply affine_map<()[r, n, h] -> ((r * h + h) floordiv n)>()[%r, %n, %height]
  %rows = arith.subi %end, %start : index
  %last = arith.addi %rows, %c1 : index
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

  // Nothing here names a device: MGPU_DEVICE has chosen it.
  %a = gpu.alloc (%size) : !band
  %b = gpu.alloc (%size) : !band
  gpu.memcpy %a, %host : !band, !band
  gpu.memcpy %b, %host : !band, !band
  %final, %spare = scf.for %step = %c0 to %steps step %c1
      iter_args(%old = %a, %new = %b) -> (!band, !band) {
    func.call @shift(%old, %c1, %above, %last, %below) : (!band, index, i32, index, i32) -> ()
    func.call @shift(%old, %rows, %below, %c0, %above) : (!band, index, i32, index, i32) -> ()
    func.call @relax(%old, %new, %rows) : (!band, !band, index) -> ()
    scf.yield %new, %old : !band, !band
  }
  gpu.memcpy %host, %final : !band, !band

  // Add the cells' bits as integers: a sum of floats would depend on the split.
  %of_rank = affine.parallel (%i, %j) = (0, 0) to (symbol(%rows), 64) reduce ("addi") -> i64 {
    %heat = affine.load %host[%i + 1, %j + 1] : !band
    %bits = arith.bitcast %heat : f64 to i64
    affine.yield %bits : i64
  }
  %part = llvm.alloca %one x i64 : (i32) -> !ptr
  llvm.store %of_rank, %part : i64, !ptr
  %uint64 = llvm.mlir.addressof @ompi_mpi_uint64_t : !ptr
  %sum = llvm.mlir.addressof @ompi_mpi_op_sum : !ptr
  call @MPI_Reduce(%part, %answer, %one, %uint64, %sum, %zero, %world)
      : (!ptr, !ptr, i32, !ptr, !ptr, i32, !ptr) -> i32
  scf.if %is_first {
    %checksum = llvm.load %answer : !ptr -> i64
    vector.print str "Checksum of the plate: "
    vector.print %checksum : i64
  }

  gpu.dealloc %a : !band
  gpu.dealloc %b : !band
  memref.dealloc %host : !band
  call @MPI_Finalize() : () -> i32
  return
}
