// A kernel of all the operations that only the host can run.

!M = memref<4xf32>
!I = memref<4xindex>

module attributes {gpu.container_module} {
gpu.module @others {
  gpu.func @other() kernel {
    gpu.return
  }
}

func.func @main(%m: !M, %i: !I, %any: memref<*xf32>, %x: f32, %device: i32, %n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    gpu.launch blocks(%b0, %b1, %b2) in (%g0 = %n, %g1 = %n, %g2 = %n)
               threads(%t0, %t1, %t2) in (%s0 = %n, %s1 = %n, %s2 = %n) {
      memref.store %x, %m[%n] : !M
      gpu.terminator
    }
    gpu.launch_func @others::@other blocks in (%n, %n, %n) threads in (%n, %n, %n)
    gpu.wait
    gpu.set_default_device %device
    gpu.host_register %any : memref<*xf32>
    gpu.host_unregister %any : memref<*xf32>
    %block = gpu.alloc () : !M
    gpu.memcpy %block, %m : !M, !M
    gpu.memset %block, %x : !M, f32
    gpu.dealloc %block : !M
    %map = nvgpu.tma.create.descriptor %any box[%n]
      : memref<*xf32> -> !nvgpu.tensormap.descriptor<tensor = memref<4xf32, 3>, swizzle = none, l2promo = none, oob = zero, interleave = none>
    %dense = gpu.create_dn_tensor %m, %n : index into !M
    %coo = gpu.create_coo %n, %n, %n, %i, %i, %m : !I, !I, !M
    %aos = gpu.create_coo_aos %n, %n, %n, %i, %m : !I, !M
    %csr = gpu.create_csr %n, %n, %n, %i, %i, %m : !I, !I, !M
    %csc = gpu.create_csc %n, %n, %n, %i, %i, %m : !I, !I, !M
    %bsr = gpu.create_bsr %n, %n, %n, %n, %n, %i, %i, %m : !I, !I, !M
    %pruned = gpu.create_2to4_spmat {NONE} %n, %n, %m : !M
    %0 = gpu.spmv_buffer_size %csr, %dense, %dense into f32
    gpu.spmv %csr, %dense, %dense, %m : !M into f32
    %1 = gpu.spmm_buffer_size %csr, %dense, %dense : index into f32
    gpu.spmm %csr, %dense, %dense, %m : !M into f32
    %2 = gpu.sddmm_buffer_size %dense, %dense, %csr into f32
    gpu.sddmm %dense, %dense, %csr, %m : !M into f32
    %plan = gpu.spgemm_create_descr
    %3 = gpu.spgemm_work_estimation_or_compute {COMPUTE} %csr, %csr, %csr, %plan, %n, %m : f32 into !M
    gpu.spgemm_copy %csr, %csr, %csr, %plan : f32
    gpu.spgemm_destroy_descr %plan
    %4:3 = gpu.spmat_get_size %csr
    gpu.set_csr_pointers %csr, %i, %i, %m : !I, !I, !M
    gpu.destroy_sp_mat %csr
    gpu.destroy_dn_tensor %dense
    gpu.terminator
  }
  return
}
}
