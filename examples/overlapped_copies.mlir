// Squares an array in two halves, on two streams, so that one half can be copied
// while the kernel works on the other.
//
//   mgpu-run examples/overlapped_copies.mlir
//
// An `async` operation only queues its work, and gives a token. Work that names
// a token runs behind it; chains of tokens that share nothing may overlap.

!half = memref<524288xi64>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @square(%data: !half) kernel {
      %i = gpu.global_id x
      %x = memref.load %data[%i] : !half
      %square = arith.muli %x, %x : i64
      memref.store %square, %data[%i] : !half
      gpu.return
    }
  }

  func.func @main() {
    %c1 = arith.constant 1 : index
    %blocks = arith.constant 2048 : index
    %threads = arith.constant 256 : index

    // The numbers from 0 to 1048575.
    %low = memref.alloc() : !half
    %high = memref.alloc() : !half
    affine.for %i = 0 to 524288 {
      %j = affine.apply affine_map<(i) -> (i + 524288)>(%i)
      %x = arith.index_cast %i : index to i64
      %y = arith.index_cast %j : index to i64
      memref.store %x, %low[%i] : !half
      memref.store %y, %high[%i] : !half
    }

    // A copy runs in the background only if its host memory is registered.
    %any_low = memref.cast %low : !half to memref<*xi64>
    %any_high = memref.cast %high : !half to memref<*xi64>
    gpu.host_register %any_low : memref<*xi64>
    gpu.host_register %any_high : memref<*xi64>
    %device_low = gpu.alloc () : !half
    %device_high = gpu.alloc () : !half

    // `gpu.wait async` starts a stream: copy in, square, copy out.
    %a0 = gpu.wait async
    %a1 = gpu.memcpy async [%a0] %device_low, %low : !half, !half
    %a2 = gpu.launch_func async [%a1] @kernels::@square
        blocks in (%blocks, %c1, %c1) threads in (%threads, %c1, %c1)
        args(%device_low : !half)
    %a3 = gpu.memcpy async [%a2] %low, %device_low : !half, !half

    // The second stream does not wait for the first.
    %b0 = gpu.wait async
    %b1 = gpu.memcpy async [%b0] %device_high, %high : !half, !half
    %b2 = gpu.launch_func async [%b1] @kernels::@square
        blocks in (%blocks, %c1, %c1) threads in (%threads, %c1, %c1)
        args(%device_high : !half)
    %b3 = gpu.memcpy async [%b2] %high, %device_high : !half, !half

    // The host is free until here, and may read the results only afterwards.
    gpu.wait [%a3, %b3]

    vector.print str "Sum of the squares from 0 to 524287:       "
    call @print_sum(%low) : (!half) -> ()
    vector.print str "Sum of the squares from 524288 to 1048575: "
    call @print_sum(%high) : (!half) -> ()

    gpu.dealloc %device_low : !half
    gpu.dealloc %device_high : !half
    gpu.host_unregister %any_low : memref<*xi64>
    gpu.host_unregister %any_high : memref<*xi64>
    memref.dealloc %low : !half
    memref.dealloc %high : !half
    return
  }

  func.func @print_sum(%data: !half) {
    %zero = arith.constant 0 : i64
    %total = affine.for %i = 0 to 524288 iter_args(%sum = %zero) -> i64 {
      %x = memref.load %data[%i] : !half
      %more = arith.addi %sum, %x : i64
      affine.yield %more : i64
    }
    vector.print %total : i64
    return
  }
}
