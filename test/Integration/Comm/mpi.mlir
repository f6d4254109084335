// The mpi dialect, on device and host memory. The second rank prints.
// REQUIRES: kernels, mpirun
// RUN: %mpirun -n 2 -x MGPU_COMM_TIMEOUT=60 %own_host mgpu-run %s 2>&1 | FileCheck %s --implicit-check-not=mgpu
// RUN: mgpu-run %s -o %t
// RUN: %mpirun -n 2 -x MGPU_COMM_TIMEOUT=60 %own_host %t 2>&1 | FileCheck %s --implicit-check-not=mgpu

!row = memref<?xi32>
!column = memref<2xi32, strided<[2], offset: 1>>

func.func private @onDevice(%count: index, %value: i32) -> !row {
  %row = gpu.alloc (%count) : !row
  gpu.memset %row, %value : !row, i32
  return %row : !row
}

func.func private @show(%row: !row) {
  %c0 = arith.constant 0 : index
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %count = memref.dim %row, %c0 : !row
  %host = memref.alloc(%count) : !row
  gpu.memcpy %host, %row : !row, !row
  %first = vector.load %host[%c0] : !row, vector<4xi32>
  %prints = arith.trunci %rank : i32 to i1
  scf.if %prints {
    vector.print %first : vector<4xi32>
  }
  memref.dealloc %host : !row
  return
}

func.func private @post(%row: !row, %peer: i32, %comm: !mpi.comm) -> !mpi.request {
  %request = mpi.isend(%row, %peer, %peer, %comm) : !row, i32, i32 -> !mpi.request
  return %request : !mpi.request
}

func.func @main() {
  %c4 = arith.constant 4 : index
  %large = arith.constant 100000 : index
  %nobody = arith.constant -2 : i32
  %any = arith.constant -1 : i32
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %2 = arith.constant 2 : i32
  %3 = arith.constant 3 : i32
  %started = mpi.init : !mpi.retval
  %is_fine = mpi.retval_check %started = <MPI_SUCCESS> : i1
  cf.assert %is_fine, "mpi.init has failed"
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %other = arith.subi %1, %rank : i32
  %ones = call @onDevice(%c4, %1) : (index, i32) -> !row
  %twos = call @onDevice(%c4, %size) : (index, i32) -> !row
  %threes = call @onDevice(%c4, %3) : (index, i32) -> !row
  %got = call @onDevice(%c4, %0) : (index, i32) -> !row

  // Both send first, as MPI's buffers allow. A tag overtakes, and one tag keeps its order.
  mpi.send(%ones, %1, %other, %world) : !row, i32, i32
  mpi.send(%twos, %1, %other, %world) : !row, i32, i32
  mpi.send(%threes, %2, %other, %world) : !row, i32, i32
  // CHECK: ( 3, 3, 3, 3 )
  mpi.recv(%got, %2, %other, %world) : !row, i32, i32
  call @show(%got) : (!row) -> ()
  // CHECK-NEXT: ( 1, 1, 1, 1 )
  mpi.recv(%got, %any, %any, %world) : !row, i32, i32
  mpi.recv(%got, %1, %nobody, %world) : !row, i32, i32
  call @show(%got) : (!row) -> ()
  // CHECK-NEXT: ( 2, 2, 2, 2 )
  %host = memref.alloc(%c4) : !row
  mpi.recv(%host, %1, %other, %world) : !row, i32, i32
  call @show(%host) : (!row) -> ()

  // Too large for any buffer, and both wait for the send first.
  // CHECK-NEXT: ( 0, 0, 0, 0 )
  %own = call @onDevice(%large, %rank) : (index, i32) -> !row
  %theirs = call @onDevice(%large, %3) : (index, i32) -> !row
  %sent = call @post(%own, %other, %world) : (!row, i32, !mpi.comm) -> !mpi.request
  %received = mpi.irecv(%theirs, %rank, %other, %world) : !row, i32, i32 -> !mpi.request
  mpi.wait(%sent) : !mpi.request
  mpi.wait(%received) : !mpi.request
  call @show(%theirs) : (!row) -> ()

  // One rank has device memory, and the other host memory.
  // CHECK-NEXT: ( 5, 5, 5, 5 )
  %is_second = arith.trunci %rank : i32 to i1
  %mixed = arith.select %is_second, %threes, %host : !row
  mpi.allreduce(%mixed, %got, MPI_SUM, %world) : !row, !row
  call @show(%got) : (!row) -> ()
  // CHECK-NEXT: ( 5, 0, 5, 0 )
  %column = memref.reinterpret_cast %got to offset: [1], sizes: [2], strides: [2] : !row to !column
  mpi.allreduce(%column, %column, MPI_BXOR, %world) : !column, !column
  call @show(%got) : (!row) -> ()

  // CHECK-NEXT: ( 1, 1, 1, 1 )
  %alone = mpi.comm_split(%world, %rank, %0) : !mpi.comm
  mpi.allreduce(%ones, %ones, MPI_SUM, %alone) : !row, !row
  call @show(%ones) : (!row) -> ()

  // Bytes wrap, and unsigned ones compare so.
  // CHECK-NEXT: -56
  // CHECK-NEXT: 200
  %bytes = memref.alloca() : memref<64xi8>
  %hundred = arith.constant 100 : i8
  linalg.fill ins(%hundred : i8) outs(%bytes : memref<64xi8>)
  mpi.allreduce(%bytes, %bytes, MPI_SUM, %world) : memref<64xi8>, memref<64xi8>
  %sum = memref.load %bytes[%c4] : memref<64xi8>
  %unsigned = memref.alloca() : memref<ui8>
  %chosen = arith.select %is_second, %hundred, %sum : i8
  %cast = builtin.unrealized_conversion_cast %chosen : i8 to ui8
  memref.store %cast, %unsigned[] : memref<ui8>
  mpi.allreduce(%unsigned, %unsigned, MPI_MAX, %world) : memref<ui8>, memref<ui8>
  %largest = memref.load %unsigned[] : memref<ui8>
  scf.if %is_second {
    vector.print %sum : i8
    vector.print %largest : ui8
  }
  mpi.barrier(%world)
  mpi.finalize
  return
}
