// PIPELINE: --gpu-lower-to-nvvm-pipeline="cubin-chip=sm_90 cubin-features=+ptx80 cubin-format=isa"
// 500 turns of 40 different small kernels, one synchronous launch each. Each steps 1024 random number generators with
// an addend of its own, so a launch that is lost or out of order fails the exact check.

!state = memref<1024xi32>

module attributes {gpu.container_module} {
gpu.module @stages {
  func.func @advance(%state: !state, %addend: i32) {
    %block = gpu.block_id x
    %width = gpu.block_dim x
    %thread = gpu.thread_id x
    %first = arith.muli %block, %width : index
    %i = arith.addi %first, %thread : index
    %factor = arith.constant 1664525 : i32
    %old = memref.load %state[%i] : !state
    %product = arith.muli %old, %factor : i32
    %new = arith.addi %product, %addend : i32
    memref.store %new, %state[%i] : !state
    return
  }
  gpu.func @stage0(%state: !state) kernel { %k = arith.constant 0 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage1(%state: !state) kernel { %k = arith.constant 1 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage2(%state: !state) kernel { %k = arith.constant 2 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage3(%state: !state) kernel { %k = arith.constant 3 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage4(%state: !state) kernel { %k = arith.constant 4 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage5(%state: !state) kernel { %k = arith.constant 5 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage6(%state: !state) kernel { %k = arith.constant 6 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage7(%state: !state) kernel { %k = arith.constant 7 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage8(%state: !state) kernel { %k = arith.constant 8 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage9(%state: !state) kernel { %k = arith.constant 9 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage10(%state: !state) kernel { %k = arith.constant 10 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage11(%state: !state) kernel { %k = arith.constant 11 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage12(%state: !state) kernel { %k = arith.constant 12 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage13(%state: !state) kernel { %k = arith.constant 13 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage14(%state: !state) kernel { %k = arith.constant 14 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage15(%state: !state) kernel { %k = arith.constant 15 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage16(%state: !state) kernel { %k = arith.constant 16 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage17(%state: !state) kernel { %k = arith.constant 17 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage18(%state: !state) kernel { %k = arith.constant 18 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage19(%state: !state) kernel { %k = arith.constant 19 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage20(%state: !state) kernel { %k = arith.constant 20 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage21(%state: !state) kernel { %k = arith.constant 21 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage22(%state: !state) kernel { %k = arith.constant 22 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage23(%state: !state) kernel { %k = arith.constant 23 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage24(%state: !state) kernel { %k = arith.constant 24 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage25(%state: !state) kernel { %k = arith.constant 25 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage26(%state: !state) kernel { %k = arith.constant 26 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage27(%state: !state) kernel { %k = arith.constant 27 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage28(%state: !state) kernel { %k = arith.constant 28 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage29(%state: !state) kernel { %k = arith.constant 29 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage30(%state: !state) kernel { %k = arith.constant 30 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage31(%state: !state) kernel { %k = arith.constant 31 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage32(%state: !state) kernel { %k = arith.constant 32 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage33(%state: !state) kernel { %k = arith.constant 33 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage34(%state: !state) kernel { %k = arith.constant 34 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage35(%state: !state) kernel { %k = arith.constant 35 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage36(%state: !state) kernel { %k = arith.constant 36 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage37(%state: !state) kernel { %k = arith.constant 37 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage38(%state: !state) kernel { %k = arith.constant 38 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
  gpu.func @stage39(%state: !state) kernel { %k = arith.constant 39 : i32 func.call @advance(%state, %k) : (!state, i32) -> () gpu.return }
}

func.func @turn(%state: !state) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c256 = arith.constant 256 : index
  gpu.launch_func @stages::@stage0 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage1 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage2 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage3 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage4 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage5 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage6 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage7 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage8 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage9 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage10 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage11 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage12 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage13 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage14 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage15 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage16 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage17 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage18 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage19 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage20 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage21 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage22 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage23 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage24 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage25 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage26 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage27 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage28 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage29 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage30 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage31 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage32 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage33 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage34 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage35 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage36 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage37 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage38 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  gpu.launch_func @stages::@stage39 blocks in (%c4, %c1, %c1) threads in (%c256, %c1, %c1) args(%state : !state)
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1024 : index
  %turns = arith.constant 500 : index
  %seed = arith.constant 7 : i32
  %host = memref.alloc() : !state
  %t0 = gpu.wait async
  %state, %t1 = gpu.alloc async [%t0] () : !state
  %t2 = gpu.memset async [%t1] %state, %seed : !state, i32
  gpu.wait [%t2]

  func.call @turn(%state) : (!state) -> ()
  %start = func.call @rtclock() : () -> f64
  scf.for %r = %c0 to %turns step %c1 {
    func.call @turn(%state) : (!state) -> ()
  }
  %stop = func.call @rtclock() : () -> f64

  %u0 = gpu.wait async
  %u1 = gpu.memcpy async [%u0] %host, %state : !state, !state
  %u2 = gpu.dealloc async [%u1] %state : !state
  gpu.wait [%u2]

  %stages = arith.constant 40 : index
  %launches = arith.constant 20040 : index
  %factor = arith.constant 1664525 : i32
  %want = scf.for %launch = %c0 to %launches step %c1 iter_args(%old = %seed) -> i32 {
    %stage = arith.remui %launch, %stages : index
    %addend = arith.index_cast %stage : index to i32
    %product = arith.muli %old, %factor : i32
    %new = arith.addi %product, %addend : i32
    scf.yield %new : i32
  }
  %none = arith.constant 0 : i64
  %errors = scf.for %i = %c0 to %n step %c1 iter_args(%e = %none) -> i64 {
    %got = memref.load %host[%i] : !state
    %bad = arith.cmpi ne, %got, %want : i32
    %inc = arith.extui %bad : i1 to i64
    %next = arith.addi %e, %inc : i64
    scf.yield %next : i64
  }
  memref.dealloc %host : !state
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
