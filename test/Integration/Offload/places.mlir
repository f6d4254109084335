// Which linalg operations mgpu-offload moves into kernels, and which it refuses.
// RUN: mlir-opt %s --split-input-file --verify-diagnostics --load-pass-plugin=%build/lib/libmgpu-passes.so \
// RUN:   --pass-pipeline='builtin.module(mgpu-offload)' | FileCheck %s

!row = memref<8xf32>

func.func private @same(%row: !row) -> !row {
  return %row : !row
}

// CHECK-LABEL: func.func private @through_a_call
// CHECK:         gpu.launch {{.*}} function(@linalg_fill_0)
func.func private @through_a_call(%row: !row, %x: f32) {
  linalg.fill ins(%x : f32) outs(%row : !row)
  return
}

// CHECK-LABEL: func.func @main
// CHECK:         linalg.fill
// CHECK-NEXT:    linalg.fill
// CHECK-NEXT:    linalg.fill
// CHECK:         gpu.launch {{.*}} function(@linalg_copy_0)
// CHECK:         gpu.launch {{.*}} function(@linalg_copy_1)
// CHECK:         gpu.launch {{.*}} function(@linalg_fill_1)
func.func @main(%unknown: !row, %x: f32, %n: index) {
  %device = gpu.alloc() : !row
  %shared = gpu.alloc host_shared () : !row
  %host = memref.alloc() : !row
  %registered = memref.alloc() : !row
  %unranked = memref.cast %registered : !row to memref<*xf32>
  gpu.host_register %unranked : memref<*xf32>
  %alsoDevice = call @same(%device) : (!row) -> !row
  %alsoHost = call @same(%host) : (!row) -> !row
  call @through_a_call(%alsoDevice, %x) : (!row, f32) -> ()
  linalg.fill ins(%x : f32) outs(%alsoHost : !row)
  linalg.fill ins(%x : f32) outs(%shared : !row)
  linalg.fill ins(%x : f32) outs(%unknown : !row)
  linalg.copy ins(%registered : !row) outs(%device : !row)
  linalg.copy ins(%device : !row) outs(%unknown : !row)
  %last:2 = scf.for %i = %n to %n step %n iter_args(%a = %shared, %b = %device) -> (!row, !row) {
    linalg.fill ins(%x : f32) outs(%a : !row)
    scf.yield %b, %a : !row, !row
  }
  return
}

// -----

func.func @mixed() {
  // expected-note @below {{this is on the device}}
  %device = gpu.alloc() : memref<8xf32>
  // expected-note @below {{this is on the host}}
  %host = memref.alloc() : memref<8xf32>
  // expected-error @below {{may use both device memory and host memory that is not registered}}
  linalg.copy ins(%host : memref<8xf32>) outs(%device : memref<8xf32>)
  return
}

// -----

// CHECK-LABEL: func.func @through_tasks
// CHECK-COUNT-2: gpu.launch
func.func @through_tasks(%x: f32) {
  %made, %value = async.execute -> !async.value<memref<8xf32>> {
    %device = gpu.alloc() : memref<8xf32>
    async.yield %device : memref<8xf32>
  }
  %done = async.execute (%value as %inside: !async.value<memref<8xf32>>) {
    linalg.fill ins(%x : f32) outs(%inside : memref<8xf32>)
    async.yield
  }
  %awaited = async.await %value : !async.value<memref<8xf32>>
  linalg.fill ins(%x : f32) outs(%awaited : memref<8xf32>)
  return
}

// -----

// expected-note @below {{this is on the host}}
memref.global "private" @scale : memref<f32> = dense<1.0>

func.func @reads_a_variable() {
  // expected-note @below {{this is on the device}}
  %device = gpu.alloc() : memref<f32>
  // expected-error @below {{may use both device memory and host memory}}
  linalg.generic {indexing_maps = [affine_map<() -> ()>], iterator_types = []} outs(%device : memref<f32>) {
  ^bb0(%old: f32):
    %scale = memref.get_global @scale : memref<f32>
    %x = memref.load %scale[] : memref<f32>
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @unstructured() {
  // expected-note @below {{this is on the device}}
  %device = gpu.alloc() : memref<8xf32>
  // expected-error @below {{'linalg.softmax' op has no kernel}}
  linalg.softmax dimension(0) ins(%device : memref<8xf32>) outs(%device : memref<8xf32>)
  return
}
