// PIPELINE: --gpu-lower-to-nvvm-pipeline="cubin-chip=sm_90 cubin-features=+ptx80 cubin-format=isa"
// One block of 256 threads passes numbers round a ring 100000 times, with one barrier each time.

!ring = memref<2x256xindex, #gpu.address_space<workgroup>>

func.func @main() {
  %c1 = arith.constant 1 : index
  %threads = arith.constant 256 : index
  %all = arith.constant 256 : i64
  %wrong = gpu.alloc host_shared () : memref<i64>
  memref.store %all, %wrong[] : memref<i64>
  %start = func.call @rtclock() : () -> f64
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) workgroup(%ring : !ring) {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %steps = arith.constant 100000 : index
    %next = affine.apply affine_map<(t) -> ((t + 1) mod 256)>(%tx)
    %last = scf.for %step = %zero to %steps step %one iter_args(%held = %tx) -> index {
      %side = arith.andi %step, %one : index
      memref.store %held, %ring[%side, %tx] : !ring
      gpu.barrier
      %taken = memref.load %ring[%side, %next] : !ring
      scf.yield %taken : index
    }
    %want = affine.apply affine_map<(t) -> ((t + 100000) mod 256)>(%tx)
    %right = arith.cmpi eq, %last, %want : index
    %change = arith.extsi %right : i1 to i64
    %old = memref.atomic_rmw addi %change, %wrong[] : (i64, memref<i64>) -> i64
    gpu.terminator
  }
  %stop = func.call @rtclock() : () -> f64
  %errors = memref.load %wrong[] : memref<i64>
  func.call @report(%errors, %start, %stop) : (i64, f64, f64) -> ()
  return
}

func.func private @rtclock() -> f64
llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.mlir.global private constant @report_format("errors %ld\0Aseconds %.6f\0A\00")

func.func @report(%errors: i64, %start: f64, %stop: f64) {
  %seconds = arith.subf %stop, %start : f64
  %format = llvm.mlir.addressof @report_format : !llvm.ptr
  %0 = llvm.call @printf(%format, %errors, %seconds) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64, f64) -> i32
  return
}
