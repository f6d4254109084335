// PIPELINE: --gpu-lower-to-nvvm-pipeline="cubin-chip=sm_90 cubin-features=+ptx80 cubin-format=isa"
// 20000 synchronous launches of an empty kernel. The kernels before and after them count themselves.

func.func @count(%counter: memref<i64>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1 : i64
    %old = memref.load %counter[] : memref<i64>
    %new = arith.subi %old, %one : i64
    memref.store %new, %counter[] : memref<i64>
    gpu.terminator
  }
  return
}

func.func @empty() {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    gpu.terminator
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %launches = arith.constant 20000 : index
  %two = arith.constant 2 : i64
  %missing = gpu.alloc host_shared () : memref<i64>
  memref.store %two, %missing[] : memref<i64>
  func.call @count(%missing) : (memref<i64>) -> ()
  %start = func.call @rtclock() : () -> f64
  scf.for %i = %c0 to %launches step %c1 {
    func.call @empty() : () -> ()
  }
  %stop = func.call @rtclock() : () -> f64
  func.call @count(%missing) : (memref<i64>) -> ()
  %errors = memref.load %missing[] : memref<i64>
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
