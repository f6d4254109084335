// Votes, matches and one-instruction reductions, as seen by one thread.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s

module attributes {gpu.container_module} {
gpu.module @kernels {
  gpu.func @whole_warp() kernel {
    %mask = arith.constant -1 : i32
    %c5 = arith.constant 5 : i32
    %c8 = arith.constant 8 : i32
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %early = arith.cmpi ult, %t, %c5 : i32
    %never = arith.cmpi eq, %t, %mask : i32
    %ballot = nvvm.vote.sync ballot %mask, %early -> i32
    %any = nvvm.vote.sync any %mask, %early -> i1
    %all = nvvm.vote.sync all %mask, %early -> i1
    %split = nvvm.vote.sync uni %mask, %early -> i1
    %agreed = nvvm.vote.sync uni %mask, %never -> i1
    %anyWord = arith.extui %any : i1 to i32
    %allWord = arith.extui %all : i1 to i32
    %splitWord = arith.extui %split : i1 to i32
    %agreedWord = arith.extui %agreed : i1 to i32

    %class = arith.remui %t, %c8 : i32
    %long = arith.extui %class : i32 to i64
    %c40 = arith.constant 40 : i64
    %high = arith.shli %long, %c40 : i64
    %peers = nvvm.match.sync any %mask, %class : i32 -> i32
    %highPeers = nvvm.match.sync any %mask, %high : i64 -> i32
    %differ = nvvm.match.sync all %mask, %class : i32 -> !llvm.struct<(i32, i1)>
    %alike = nvvm.match.sync all %mask, %c5 : i32 -> !llvm.struct<(i32, i1)>
    %differMask = llvm.extractvalue %differ[0] : !llvm.struct<(i32, i1)>
    %alikeMask = llvm.extractvalue %alike[0] : !llvm.struct<(i32, i1)>

    // From -5 to 26.
    %value = arith.subi %t, %c5 : i32
    %marked = arith.ori %t, %c8 : i32
    %add = nvvm.redux.sync add %value, %mask : i32 -> i32
    %min = nvvm.redux.sync min %value, %mask : i32 -> i32
    %max = nvvm.redux.sync max %value, %mask : i32 -> i32
    %umin = nvvm.redux.sync umin %value, %mask : i32 -> i32
    %umax = nvvm.redux.sync umax %value, %mask : i32 -> i32
    %and = nvvm.redux.sync and %marked, %mask : i32 -> i32
    %or = nvvm.redux.sync or %marked, %mask : i32 -> i32
    %xor = nvvm.redux.sync xor %value, %mask : i32 -> i32

    %reports = arith.cmpi eq, %t, %c5 : i32
    scf.if %reports {
      // CHECK: vote 1f 1 0 0 1
      gpu.printf "vote %x %d %d %d %d\n", %ballot, %anyWord, %allWord, %splitWord, %agreedWord
        : i32, i32, i32, i32, i32
      // CHECK-NEXT: match 20202020 20202020 0 ffffffff
      gpu.printf "match %x %x %x %x\n", %peers, %highPeers, %differMask, %alikeMask
        : i32, i32, i32, i32
      // CHECK-NEXT: redux 336 -5 26 0 -1 8 31 -32
      gpu.printf "redux %d %d %d %d %d %d %d %d\n", %add, %min, %max, %umin, %umax, %and, %or, %xor
        : i32, i32, i32, i32, i32, i32, i32, i32
    }
    gpu.return
  }

  // The even and the odd lanes work apart, each under a mask of its own.
  gpu.func @two_groups() kernel {
    %one = arith.constant 1 : i32
    %even = arith.constant 0x55555555 : i32
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %parity = arith.andi %t, %one : i32
    %mask = arith.shli %even, %parity : i32
    nvvm.bar.warp.sync %mask : i32
    %sum = nvvm.redux.sync add %t, %mask : i32 -> i32
    %elected = nvvm.elect.sync %mask -> i1
    scf.if %elected {
      // CHECK-DAG: 55555555 sums to 240
      // CHECK-DAG: aaaaaaaa sums to 256
      gpu.printf "%x sums to %d\n", %mask, %sum : i32, i32
    }
    gpu.return
  }
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch_func @kernels::@whole_warp blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
  gpu.launch_func @kernels::@two_groups blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
  return
}
}
