// Each kernel has 96 threads, and reads what another warp wrote.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s

!cells = memref<96xi32, 3>

module attributes {gpu.container_module} {
gpu.module @kernels {
  func.func @report(%value: i32) {
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %zero = arith.constant 0 : i32
    %isFirst = arith.cmpi eq, %t, %zero : i32
    scf.if %isFirst {
      gpu.printf "%d\n", %value : i32
    }
    return
  }

  func.func @from_next_warp(%cells: !cells, %value: i32) -> i32 {
    %t = gpu.thread_id x
    memref.store %value, %cells[%t] : !cells
    gpu.barrier
    %next = affine.apply affine_map<(t) -> ((t + 33) mod 96)>(%t)
    %theirs = memref.load %cells[%next] : !cells
    gpu.barrier
    return %theirs : i32
  }

  // Ten steps of 33 lead to thread 42.
  // CHECK: {{^}}42{{$}}
  gpu.func @in_loop_and_call(%steps: index) workgroup(%cells : !cells) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %last = scf.for %i = %c0 to %steps step %c1 iter_args(%value = %t) -> i32 {
      %next = func.call @from_next_warp(%cells, %value) : (!cells, i32) -> i32
      scf.yield %next : i32
    }
    func.call @report(%last) : (i32) -> ()
    gpu.return
  }

  // A warp and a half exit first.
  // CHECK-NEXT: {{^}}33{{$}}
  gpu.func @after_exit() workgroup(%cells : !cells) kernel {
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %c48 = arith.constant 48 : i32
    %stays = arith.cmpi ult, %t, %c48 : i32
    %own = gpu.thread_id x
    memref.store %t, %cells[%own] : !cells
    scf.if %stays {
      %theirs = func.call @from_next_warp(%cells, %t) : (!cells, i32) -> i32
      func.call @report(%theirs) : (i32) -> ()
    }
    gpu.return
  }

  // Warp 2 hands a value to warp 0 without waiting, while warp 1 waits for
  // warp 0 at another barrier.
  // CHECK-NEXT: {{^}}64{{$}}
  gpu.func @named() workgroup(%cells : !cells) kernel {
    %one = arith.constant 1 : i32
    %two = arith.constant 2 : i32
    %pair = arith.constant 64 : i32
    %t = gpu.thread_id x
    %warp = affine.apply affine_map<(t) -> (t floordiv 32)>(%t)
    %cell = affine.apply affine_map<(t) -> (t mod 32)>(%t)
    scf.index_switch %warp
    case 0 {
      nvvm.barrier id = %one number_of_threads = %pair
      %value = memref.load %cells[%cell] : !cells
      nvvm.barrier id = %two number_of_threads = %pair
      func.call @report(%value) : (i32) -> ()
      scf.yield
    }
    case 1 {
      nvvm.barrier id = %two number_of_threads = %pair
      scf.yield
    }
    default {
      %value = arith.index_cast %t : index to i32
      memref.store %value, %cells[%cell] : !cells
      llvm.call_intrinsic "llvm.nvvm.barrier.cta.arrive.aligned.count"(%one, %pair) : (i32, i32) -> ()
    }
    gpu.return
  }

  // The dialect's own arrive becomes inline PTX, with an id or without.
  // CHECK-NEXT: {{^}}64{{$}}
  gpu.func @arrive() workgroup(%cells : !cells) kernel {
    %one = arith.constant 1 : i32
    %all = arith.constant 96 : i32
    %c32 = arith.constant 32 : index
    %c64 = arith.constant 64 : index
    %t = gpu.thread_id x
    %value = arith.index_cast %t : index to i32
    memref.store %value, %cells[%t] : !cells
    %consumes = arith.cmpi ult, %t, %c32 : index
    scf.if %consumes {
      nvvm.barrier id = %one number_of_threads = %all
      %theirs = memref.load %cells[%c64] : !cells
      func.call @report(%theirs) : (i32) -> ()
      nvvm.barrier.arrive number_of_threads = %all
    } else {
      nvvm.barrier.arrive id = %one number_of_threads = %all
      %zero = arith.constant 0 : i32
      nvvm.barrier id = %zero number_of_threads = %all
    }
    gpu.return
  }

  // CHECK-NEXT: {{^}}26{{$}}
  // CHECK-NEXT: {{^}}0{{$}}
  // CHECK-NEXT: {{^}}1{{$}}
  gpu.func @reducing() kernel {
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %c70 = arith.constant 70 : i32
    %late = arith.cmpi uge, %t, %c70 : i32
    %vote = arith.extui %late : i1 to i32
    %count = nvvm.barrier #nvvm.reduction<popc> %vote -> i32
    %all = nvvm.barrier #nvvm.reduction<and> %vote -> i32
    %any = nvvm.barrier #nvvm.reduction<or> %vote -> i32
    func.call @report(%count) : (i32) -> ()
    func.call @report(%all) : (i32) -> ()
    func.call @report(%any) : (i32) -> ()
    gpu.return
  }
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  %c96 = arith.constant 96 : index
  gpu.launch_func @kernels::@in_loop_and_call blocks in (%c1, %c1, %c1) threads in (%c96, %c1, %c1)
    args(%c10 : index)
  gpu.launch_func @kernels::@after_exit blocks in (%c1, %c1, %c1) threads in (%c96, %c1, %c1)
  gpu.launch_func @kernels::@named blocks in (%c1, %c1, %c1) threads in (%c96, %c1, %c1)
  gpu.launch_func @kernels::@arrive blocks in (%c1, %c1, %c1) threads in (%c96, %c1, %c1)
  gpu.launch_func @kernels::@reducing blocks in (%c1, %c1, %c1) threads in (%c96, %c1, %c1)
  return
}
}
