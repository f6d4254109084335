// Which linalg operations mgpu-offload moves into kernels, and which it refuses.
// RUN: mlir-opt %s --split-input-file --verify-diagnostics --load-pass-plugin=%build/lib/libmgpu-passes.so \
// RUN:   --pass-pipeline='builtin.module(mgpu-offload)' | FileCheck %s

!row = memref<8xf32>

func.func private @same(%row: !row) -> !row {
  return %row : !row
}

// CHECK-LABEL: func.func private @through_a_call
// CHECK:         gpu.launch {{.*}} function(@fill_0)
func.func private @through_a_call(%row: !row, %x: f32) {
  linalg.fill ins(%x : f32) outs(%row : !row)
  return
}

// CHECK-LABEL: func.func @main
// CHECK:         linalg.fill
// CHECK-NEXT:    linalg.fill
// CHECK-NEXT:    linalg.fill
// CHECK:         gpu.launch {{.*}} function(@copy_0)
// CHECK:         gpu.launch {{.*}} function(@copy_1)
// CHECK:         gpu.launch {{.*}} function(@fill_1)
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

// A transposition becomes strides, a fill and a padding become flags, and the sizes are checked.
// CHECK-LABEL: func.func @products
// CHECK-NOT:     gpu.launch
// CHECK:         cf.assert {{.*}} "the shapes do not fit
// CHECK-NOT:     gpu.launch
// CHECK:         llvm.call @mgpuDenseMatMul
// CHECK-NOT:     gpu.launch
// CHECK:         llvm.call @mgpuDenseConv2D
// CHECK-NOT:     gpu.launch
// CHECK:         return
func.func @products(%a: tensor<8x?xf32>, %b: tensor<16x?xf32>, %image: tensor<1x8x64x64xf32>,
                    %filter: tensor<8x8x3x3xf32>) -> (tensor<8x16xf32>, tensor<1x8x64x64xf32>) {
  %c1 = arith.constant 1 : index
  %depth = tensor.dim %b, %c1 : tensor<16x?xf32>
  %room = tensor.empty(%depth) : tensor<?x16xf32>
  %turned = linalg.transpose ins(%b : tensor<16x?xf32>) outs(%room : tensor<?x16xf32>) permutation = [1, 0]
  %zeros = arith.constant dense<0.0> : tensor<8x16xf32>
  %c = linalg.matmul ins(%a, %turned : tensor<8x?xf32>, tensor<?x16xf32>) outs(%zeros : tensor<8x16xf32>) -> tensor<8x16xf32>
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %image low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %channel: index, %y: index, %x: index):
    tensor.yield %zero : f32
  } : tensor<1x8x64x64xf32> to tensor<1x8x66x66xf32>
  %blank = arith.constant dense<0.0> : tensor<1x8x64x64xf32>
  %d = linalg.conv_2d_nchw_fchw ins(%padded, %filter : tensor<1x8x66x66xf32>, tensor<8x8x3x3xf32>)
    outs(%blank : tensor<1x8x64x64xf32>) -> tensor<1x8x64x64xf32>
  return %c, %d : tensor<8x16xf32>, tensor<1x8x64x64xf32>
}

// -----

func.func @in_a_task(%x: tensor<8xf32>) {
  %twice = arith.addf %x, %x : tensor<8xf32>
  %done = async.execute {
    %c0 = arith.constant 0 : index
    // expected-error @below {{uses a tensor from outside its async.execute}}
    %first = tensor.extract %twice[%c0] : tensor<8xf32>
    vector.print %first : f32
    async.yield
  }
  return
}
