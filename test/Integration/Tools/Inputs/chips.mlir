// Kernels that need more and more of a GPU.

module attributes {gpu.container_module} {
gpu.module @plain {
  gpu.func @greet() kernel {
    gpu.printf "hello\n"
    gpu.return
  }
}
gpu.module @elected {
  gpu.func @choose(%chosen: memref<i1>) kernel {
    %isChosen = nvvm.elect.sync -> i1
    memref.store %isChosen, %chosen[] : memref<i1>
    gpu.return
  }
}
gpu.module @specific {
  gpu.func @fence() kernel {
    nvvm.wgmma.fence.aligned
    gpu.return
  }
}
gpu.module @written {
  gpu.func @fence() kernel {
    llvm.inline_asm has_side_effects "wgmma.fence.sync.aligned;", "" : () -> ()
    gpu.return
  }
}

func.func @moves() {
  %c1 = arith.constant 1 : index
  %second = arith.constant 1 : i32
  gpu.set_default_device %second
  gpu.launch_func @plain::@greet blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
  return
}
}
