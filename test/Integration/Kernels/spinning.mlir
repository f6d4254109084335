// A thread that spins lets the others run, even those of its own warp.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s

module attributes {gpu.container_module} {
gpu.module @kernels {
  llvm.mlir.global internal @lock(0 : i32) : i32
  llvm.mlir.global internal @count(0 : i32) : i32
  llvm.mlir.global internal @turn(69 : i32) : i32

  gpu.func @count_under_lock() kernel {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %lock = llvm.mlir.addressof @lock : !llvm.ptr
    %count = llvm.mlir.addressof @count : !llvm.ptr
    cf.br ^acquire
  ^acquire:
    %swap = llvm.cmpxchg %lock, %zero, %one syncscope("device") acquire monotonic : !llvm.ptr, i32
    %won = llvm.extractvalue %swap[1] : !llvm.struct<(i32, i1)>
    cf.cond_br %won, ^locked, ^acquire
  ^locked:
    %old = llvm.load volatile %count : !llvm.ptr -> i32
    %new = arith.addi %old, %one : i32
    llvm.store volatile %new, %count : i32, !llvm.ptr
    nvvm.memory.barrier #nvvm.mem_scope<gpu>
    %held = llvm.atomicrmw xchg %lock, %zero monotonic : !llvm.ptr, i32
    gpu.return
  }

  // Each thread polls for the one after it, so the first is the last to finish.
  gpu.func @in_reverse() kernel {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %turn = llvm.mlir.addressof @turn : !llvm.ptr
    cf.br ^poll
  ^poll:
    %now = llvm.load volatile %turn : !llvm.ptr -> i32
    %isMine = arith.cmpi eq, %now, %t : i32
    cf.cond_br %isMine, ^pass, ^poll
  ^pass:
    %next = arith.subi %t, %one : i32
    llvm.store volatile %next, %turn : i32, !llvm.ptr
    gpu.return
  }

  gpu.func @report() kernel {
    %countAddress = llvm.mlir.addressof @count : !llvm.ptr
    %turnAddress = llvm.mlir.addressof @turn : !llvm.ptr
    %count = llvm.load %countAddress : !llvm.ptr -> i32
    %turn = llvm.load %turnAddress : !llvm.ptr -> i32
    // CHECK: count 560, turn -1
    gpu.printf "count %d, turn %d\n", %count, %turn : i32, i32
    gpu.return
  }
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c70 = arith.constant 70 : index
  gpu.launch_func @kernels::@count_under_lock blocks in (%c8, %c1, %c1) threads in (%c70, %c1, %c1)
  gpu.launch_func @kernels::@in_reverse blocks in (%c1, %c1, %c1) threads in (%c70, %c1, %c1)
  gpu.launch_func @kernels::@report blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
  return
}
}
