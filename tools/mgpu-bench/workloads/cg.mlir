// PIPELINE: --gpu-lower-to-nvvm-pipeline="cubin-chip=sm_90 cubin-features=+ptx80 cubin-format=isa"
// 600 iterations of conjugate gradients on a five-point Laplacian with 16384 f64 unknowns. Each is twice four
// synchronous launches and a readback of 8 bytes, from which the host computes the next scalars. The solution is known.

!vector = memref<16384xf64>
!parts = memref<64xf64>
!scalar = memref<1xf64>

module attributes {gpu.container_module} {
gpu.module @solver {
  // out = x + a y
  gpu.func @combine(%out: !vector, %x: !vector, %a: f64, %y: !vector) kernel {
    %block = gpu.block_id x
    %width = gpu.block_dim x
    %thread = gpu.thread_id x
    %first = arith.muli %block, %width : index
    %i = arith.addi %first, %thread : index
    %xi = memref.load %x[%i] : !vector
    %yi = memref.load %y[%i] : !vector
    %scaled = arith.mulf %a, %yi : f64
    %sum = arith.addf %xi, %scaled : f64
    memref.store %sum, %out[%i] : !vector
    gpu.return
  }

  func.func @neighbour(%x: !vector, %i: index, %step: index) -> f64 {
    %n = arith.constant 16384 : index
    %zero = arith.constant 0.0 : f64
    %j = arith.addi %i, %step : index
    %isInside = arith.cmpi ult, %j, %n : index
    %v = scf.if %isInside -> f64 {
      %xj = memref.load %x[%j] : !vector
      scf.yield %xj : f64
    } else {
      scf.yield %zero : f64
    }
    return %v : f64
  }

  // out = A x
  gpu.func @apply(%out: !vector, %x: !vector) kernel {
    %block = gpu.block_id x
    %width = gpu.block_dim x
    %thread = gpu.thread_id x
    %first = arith.muli %block, %width : index
    %i = arith.addi %first, %thread : index
    %west = arith.constant -1 : index
    %east = arith.constant 1 : index
    %north = arith.constant -128 : index
    %south = arith.constant 128 : index
    %four = arith.constant 4.0 : f64
    %w = func.call @neighbour(%x, %i, %west) : (!vector, index, index) -> f64
    %e = func.call @neighbour(%x, %i, %east) : (!vector, index, index) -> f64
    %n = func.call @neighbour(%x, %i, %north) : (!vector, index, index) -> f64
    %s = func.call @neighbour(%x, %i, %south) : (!vector, index, index) -> f64
    %xi = memref.load %x[%i] : !vector
    %we = arith.addf %w, %e : f64
    %ns = arith.addf %n, %s : f64
    %around = arith.addf %we, %ns : f64
    %centre = arith.mulf %four, %xi : f64
    %v = arith.subf %centre, %around : f64
    memref.store %v, %out[%i] : !vector
    gpu.return
  }

  gpu.func @multiply(%parts: !parts, %x: !vector, %y: !vector) kernel {
    %block = gpu.block_id x
    %width = gpu.block_dim x
    %thread = gpu.thread_id x
    %first = arith.muli %block, %width : index
    %i = arith.addi %first, %thread : index
    %xi = memref.load %x[%i] : !vector
    %yi = memref.load %y[%i] : !vector
    %product = arith.mulf %xi, %yi : f64
    %sum = gpu.all_reduce add %product uniform {} : (f64) -> f64
    memref.store %sum, %parts[%block] : !parts
    gpu.return
  }

  gpu.func @add_up(%total: !scalar, %parts: !parts) kernel {
    %zero = arith.constant 0 : index
    %thread = gpu.thread_id x
    %part = memref.load %parts[%thread] : !parts
    %sum = gpu.all_reduce add %part uniform {} : (f64) -> f64
    memref.store %sum, %total[%zero] : !scalar
    gpu.return
  }
}

func.func @combine(%out: !vector, %x: !vector, %a: f64, %y: !vector) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c256 = arith.constant 256 : index
  gpu.launch_func @solver::@combine blocks in (%c64, %c1, %c1) threads in (%c256, %c1, %c1)
    args(%out : !vector, %x : !vector, %a : f64, %y : !vector)
  return
}

func.func @apply(%out: !vector, %x: !vector) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c256 = arith.constant 256 : index
  gpu.launch_func @solver::@apply blocks in (%c64, %c1, %c1) threads in (%c256, %c1, %c1) args(%out : !vector, %x : !vector)
  return
}

func.func @queue_dot(%answer: !scalar, %total: !scalar, %parts: !parts, %x: !vector, %y: !vector) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c256 = arith.constant 256 : index
  gpu.launch_func @solver::@multiply blocks in (%c64, %c1, %c1) threads in (%c256, %c1, %c1)
    args(%parts : !parts, %x : !vector, %y : !vector)
  gpu.launch_func @solver::@add_up blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1) args(%total : !scalar, %parts : !parts)
  %t0 = gpu.wait async
  %t1 = gpu.memcpy async [%t0] %answer, %total : !scalar, !scalar
  gpu.wait [%t1]
  return
}

func.func @solution(%i: index) -> f64 {
  %k = affine.apply affine_map<(i) -> ((i * 37) mod 101)>(%i)
  %int = arith.index_cast %k : index to i64
  %v = arith.sitofp %int : i64 to f64
  return %v : f64
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 16384 : index
  %iterations = arith.constant 600 : index
  %zero = arith.constant 0.0 : f64
  %minusOne = arith.constant -1.0 : f64
  %host = memref.alloc() : !vector
  %answer = memref.alloc() : !scalar
  scf.for %i = %c0 to %n step %c1 {
    %v = func.call @solution(%i) : (index) -> f64
    memref.store %v, %host[%i] : !vector
  }
  %t0 = gpu.wait async
  %x, %t1 = gpu.alloc async [%t0] () : !vector
  %r, %t2 = gpu.alloc async [%t1] () : !vector
  %p, %t3 = gpu.alloc async [%t2] () : !vector
  %q, %t4 = gpu.alloc async [%t3] () : !vector
  %parts, %t5 = gpu.alloc async [%t4] () : !parts
  %total, %t6 = gpu.alloc async [%t5] () : !scalar
  %t7 = gpu.memcpy async [%t6] %p, %host : !vector, !vector
  gpu.wait [%t7]
  // r = A times the solution, and x = 0.
  func.call @apply(%r, %p) : (!vector, !vector) -> ()
  func.call @combine(%x, %p, %minusOne, %p) : (!vector, !vector, f64, !vector) -> ()
  func.call @queue_dot(%answer, %total, %parts, %r, %r) : (!scalar, !scalar, !parts, !vector, !vector) -> ()
  %firstSquare = memref.load %answer[%c0] : !scalar

  %start = func.call @rtclock() : () -> f64
  scf.for %k = %c0 to %iterations step %c1 iter_args(%square = %firstSquare, %beta = %zero) -> (f64, f64) {
    func.call @combine(%p, %r, %beta, %p) : (!vector, !vector, f64, !vector) -> ()
    func.call @apply(%q, %p) : (!vector, !vector) -> ()
    func.call @queue_dot(%answer, %total, %parts, %p, %q) : (!scalar, !scalar, !parts, !vector, !vector) -> ()
    %curvature = memref.load %answer[%c0] : !scalar
    %alpha = arith.divf %square, %curvature : f64
    %minusAlpha = arith.negf %alpha : f64
    func.call @combine(%x, %x, %alpha, %p) : (!vector, !vector, f64, !vector) -> ()
    func.call @combine(%r, %r, %minusAlpha, %q) : (!vector, !vector, f64, !vector) -> ()
    func.call @queue_dot(%answer, %total, %parts, %r, %r) : (!scalar, !scalar, !parts, !vector, !vector) -> ()
    %nextSquare = memref.load %answer[%c0] : !scalar
    %nextBeta = arith.divf %nextSquare, %square : f64
    scf.yield %nextSquare, %nextBeta : f64, f64
  }
  %stop = func.call @rtclock() : () -> f64

  %u0 = gpu.wait async
  %u1 = gpu.memcpy async [%u0] %host, %x : !vector, !vector
  %u2 = gpu.dealloc async [%u1] %x : !vector
  %u3 = gpu.dealloc async [%u2] %r : !vector
  %u4 = gpu.dealloc async [%u3] %p : !vector
  %u5 = gpu.dealloc async [%u4] %q : !vector
  %u6 = gpu.dealloc async [%u5] %parts : !parts
  %u7 = gpu.dealloc async [%u6] %total : !scalar
  gpu.wait [%u7]
  memref.dealloc %answer : !scalar

  %none = arith.constant 0 : i64
  %tolerance = arith.constant 1.0e-6 : f64
  %errors = scf.for %i = %c0 to %n step %c1 iter_args(%e = %none) -> i64 {
    %want = func.call @solution(%i) : (index) -> f64
    %got = memref.load %host[%i] : !vector
    %diff = arith.subf %got, %want : f64
    %abs = math.absf %diff : f64
    %bad = arith.cmpf ugt, %abs, %tolerance : f64
    %inc = arith.extui %bad : i1 to i64
    %next = arith.addi %e, %inc : i64
    scf.yield %next : i64
  }
  memref.dealloc %host : !vector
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
