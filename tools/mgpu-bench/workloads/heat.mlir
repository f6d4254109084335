// PIPELINE: --gpu-lower-to-nvvm-pipeline="cubin-chip=sm_90 cubin-features=+ptx80 cubin-format=isa"
// 10000 steps of diffusion on a ring of 16384 f64 cells, one synchronous launch each. The buffers swap and the time step
// grows on each trip. The start is one wave, whose decay is known, so a stale time step fails the check.

!ring = memref<16384xf64>

module attributes {gpu.container_module} {
gpu.module @ring {
  gpu.func @diffuse(%from: !ring, %to: !ring, %dt: f64) kernel {
    %block = gpu.block_id x
    %width = gpu.block_dim x
    %thread = gpu.thread_id x
    %first = arith.muli %block, %width : index
    %i = arith.addi %first, %thread : index
    %one = arith.constant 1 : index
    %last = arith.constant 16383 : index
    %below = arith.addi %i, %last : index
    %above = arith.addi %i, %one : index
    %l = arith.andi %below, %last : index
    %r = arith.andi %above, %last : index
    %left = memref.load %from[%l] : !ring
    %here = memref.load %from[%i] : !ring
    %right = memref.load %from[%r] : !ring
    %fromLeft = arith.subf %left, %here : f64
    %fromRight = arith.subf %right, %here : f64
    %flow = arith.addf %fromLeft, %fromRight : f64
    %change = arith.mulf %flow, %dt : f64
    %new = arith.addf %here, %change : f64
    memref.store %new, %to[%i] : !ring
    gpu.return
  }
}

func.func @to_f64(%k: index) -> f64 {
  %int = arith.index_cast %k : index to i64
  %v = arith.sitofp %int : i64 to f64
  return %v : f64
}

// cos(2 pi i / 512)
func.func @wave(%i: index) -> f64 {
  %h = arith.constant 0.01227184630308513 : f64
  %x = func.call @to_f64(%i) : (index) -> f64
  %angle = arith.mulf %x, %h : f64
  %v = math.cos %angle : f64
  return %v : f64
}

func.func @time_step(%step: index) -> f64 {
  %growth = arith.constant 4.0e-5 : f64
  %x = func.call @to_f64(%step) : (index) -> f64
  %dt = arith.mulf %x, %growth : f64
  return %dt : f64
}

func.func @diffuse(%from: !ring, %to: !ring, %step: index) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c256 = arith.constant 256 : index
  %dt = func.call @time_step(%step) : (index) -> f64
  gpu.launch_func @ring::@diffuse blocks in (%c64, %c1, %c1) threads in (%c256, %c1, %c1)
    args(%from : !ring, %to : !ring, %dt : f64)
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 16384 : index
  %steps = arith.constant 10000 : index
  %host = memref.alloc() : !ring
  scf.for %i = %c0 to %n step %c1 {
    %v = func.call @wave(%i) : (index) -> f64
    memref.store %v, %host[%i] : !ring
  }
  %t0 = gpu.wait async
  %a, %t1 = gpu.alloc async [%t0] () : !ring
  %b, %t2 = gpu.alloc async [%t1] () : !ring
  %t3 = gpu.memcpy async [%t2] %b, %host : !ring, !ring
  gpu.wait [%t3]

  // The first time step is 0, so this only copies.
  func.call @diffuse(%b, %a, %c0) : (!ring, !ring, index) -> ()
  %start = func.call @rtclock() : () -> f64
  %result, %spare = scf.for %step = %c0 to %steps step %c1 iter_args(%from = %a, %to = %b) -> (!ring, !ring) {
    func.call @diffuse(%from, %to, %step) : (!ring, !ring, index) -> ()
    scf.yield %to, %from : !ring, !ring
  }
  %stop = func.call @rtclock() : () -> f64

  %u0 = gpu.wait async
  %u1 = gpu.memcpy async [%u0] %host, %result : !ring, !ring
  %u2 = gpu.dealloc async [%u1] %a : !ring
  %u3 = gpu.dealloc async [%u2] %b : !ring
  gpu.wait [%u3]

  %one = arith.constant 1.0 : f64
  %cosine = func.call @wave(%c1) : (index) -> f64
  %half = arith.subf %cosine, %one : f64
  %rate = arith.addf %half, %half : f64
  %decay = scf.for %step = %c0 to %steps step %c1 iter_args(%old = %one) -> f64 {
    %dt = func.call @time_step(%step) : (index) -> f64
    %loss = arith.mulf %dt, %rate : f64
    %kept = arith.addf %one, %loss : f64
    %new = arith.mulf %old, %kept : f64
    scf.yield %new : f64
  }
  %none = arith.constant 0 : i64
  %tolerance = arith.constant 1.0e-10 : f64
  %errors = scf.for %i = %c0 to %n step %c1 iter_args(%e = %none) -> i64 {
    %v = func.call @wave(%i) : (index) -> f64
    %want = arith.mulf %v, %decay : f64
    %got = memref.load %host[%i] : !ring
    %diff = arith.subf %got, %want : f64
    %abs = math.absf %diff : f64
    %bad = arith.cmpf ugt, %abs, %tolerance : f64
    %inc = arith.extui %bad : i1 to i64
    %next = arith.addi %e, %inc : i64
    scf.yield %next : i64
  }
  memref.dealloc %host : !ring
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
}
