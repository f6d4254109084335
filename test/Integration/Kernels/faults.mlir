// Kernels that would hang or crash the process end it with a message.
// REQUIRES: cpu
// UNSUPPORTED: checked
// DEFINE: %{try} = %lower | not %run | FileCheck %s --check-prefix=CHECK --check-prefix
// RUN: sed 's/::@chosen/::@too_few/' %s | %{try}=FEW
// RUN: sed 's/::@chosen/::@different_barriers/' %s | %{try}=DIFFERENT
// RUN: sed 's/::@chosen/::@barrier_and_warp/' %s | %{try}=WARP
// RUN: sed 's/::@chosen/::@wild_pointer/' %s | %{try}=WILD
// RUN: sed 's/::@chosen/::@endless_recursion/' %s | %{try}=ENDLESS

// CHECK: mgpu: error in
module attributes {gpu.container_module} {
gpu.module @kernels {
  // FEW-SAME: a barrier can never complete in block (0, 0, 0) of 64 threads:
  // FEW-SAME: thread 0 waits at barrier 1 for 96 threads
  gpu.func @too_few() kernel {
    %one = arith.constant 1 : i32
    %threads = arith.constant 96 : i32
    nvvm.barrier id = %one number_of_threads = %threads
    gpu.return
  }

  // DIFFERENT-SAME: thread 0 waits at barrier 0 for all threads, thread 32 waits at barrier 1
  gpu.func @different_barriers() kernel {
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %c32 = arith.constant 32 : i32
    %warp = arith.divui %t, %c32 : i32
    nvvm.barrier id = %warp
    gpu.return
  }

  // WARP-SAME: thread 0 waits at a warp operation for the lanes 0xffffffff,
  // WARP-SAME: thread 16 waits at barrier 0
  gpu.func @barrier_and_warp() kernel {
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %c16 = arith.constant 16 : i32
    %all = arith.constant -1 : i32
    %early = arith.cmpi ult, %t, %c16 : i32
    scf.if %early {
      nvvm.bar.warp.sync %all : i32
    }
    gpu.barrier
    gpu.return
  }

  // WILD-SAME: an illegal memory access in block (0, 0, 0), thread (0, 0, 0) at 0x1230
  gpu.func @wild_pointer() kernel {
    %address = arith.constant 0x1230 : i64
    %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
    llvm.store %address, %pointer : i64, !llvm.ptr
    gpu.return
  }

  func.func @descend(%end: index) {
    %local = memref.alloca() : memref<i32>
    %address = memref.extract_aligned_pointer_as_index %local : memref<i32> -> index
    %goesOn = arith.cmpi ne, %address, %end : index
    scf.if %goesOn {
      func.call @descend(%end) : (index) -> ()
      gpu.printf "returned\n"
    }
    return
  }

  // ENDLESS-SAME: an illegal memory access
  gpu.func @endless_recursion() kernel {
    %end = gpu.grid_dim x
    func.call @descend(%end) : (index) -> ()
    gpu.return
  }
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  gpu.launch_func @kernels::@chosen blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
  return
}
}
