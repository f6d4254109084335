// What mgpu-legalize makes of copies, fills, waits and loops. A second run
// changes nothing.
// RUN: %legalize %s -o %t
// RUN: FileCheck %s < %t
// RUN: %legalize %t | diff %t -

// CHECK-DAG: llvm.func @mgpuMemRefCopy(i64, !llvm.ptr, i64, !llvm.ptr, i64, !llvm.ptr) -> !llvm.ptr
// CHECK-DAG: llvm.func @mgpuMemRefFill(i64, !llvm.ptr, !llvm.ptr, i64, !llvm.ptr) -> !llvm.ptr
// CHECK-DAG: llvm.func @mgpuDeviceSynchronize()

!view = memref<4xf32, strided<[2], offset: 3>>

// CHECK-LABEL: func @into_a_view
// CHECK: %[[START:.*]] = gpu.wait async
// CHECK-NOT: stacksave
// CHECK: memref.extract_strided_metadata %arg0
// CHECK: memref.extract_strided_metadata %arg1
// CHECK: %[[STREAM:.*]] = builtin.unrealized_conversion_cast %[[START]]
// CHECK-NEXT: %[[RESULT:.*]] = llvm.call @mgpuMemRefCopy({{.*}}, %[[STREAM]])
// CHECK-NEXT: %[[DONE:.*]] = builtin.unrealized_conversion_cast %[[RESULT]]
// CHECK-NEXT: gpu.wait [%[[DONE]]]
func.func @into_a_view(%to: !view, %from: memref<4xf32>) {
  gpu.memcpy %to, %from : !view, memref<4xf32>
  return
}

// CHECK-LABEL: func @fills
// CHECK: llvm.store %arg2
// CHECK: builtin.unrealized_conversion_cast %arg4
// CHECK-NEXT: llvm.call @mgpuMemRefFill
// CHECK-NEXT: %[[FIRST:.*]] = builtin.unrealized_conversion_cast
// CHECK: llvm.store %arg3
// CHECK: builtin.unrealized_conversion_cast %[[FIRST]]
// CHECK-NEXT: llvm.call @mgpuMemRefFill
// CHECK-NEXT: %[[SECOND:.*]] = builtin.unrealized_conversion_cast
// CHECK-NEXT: return %[[SECOND]]
func.func @fills(%wide: memref<4xi64>, %view: !view, %a: i64, %b: f32,
                 %t0: !gpu.async.token) -> !gpu.async.token {
  %t1 = gpu.memset async [%t0] %wide, %a : memref<4xi64>, i64
  %t2 = gpu.memset async [%t1] %view, %b : !view, f32
  return %t2 : !gpu.async.token
}

// CHECK-LABEL: func @bare_wait
// CHECK-NEXT: call @mgpuDeviceSynchronize()
// CHECK-NEXT: return
func.func @bare_wait() {
  gpu.wait
  return
}

// CHECK-LABEL: func @loop
// CHECK: scf.if
// CHECK: %[[TOP:.*]] = llvm.intr.stacksave
// CHECK-NEXT: gpu.launch_func
// CHECK-NEXT: llvm.intr.stackrestore %[[TOP]]
func.func @loop(%n: index, %wanted: i1) {
  scf.for %i = %n to %n step %n {
    scf.if %wanted {
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
                 threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
        gpu.terminator
      }
    }
  }
  return
}

// CHECK-LABEL: func @left_alone
// CHECK-NEXT: gpu.wait async
// CHECK-NEXT: gpu.memcpy async
// CHECK-NEXT: gpu.memset async
// CHECK-NEXT: gpu.memset async
// CHECK-NEXT: gpu.launch_func async
// CHECK-NEXT: gpu.wait [
// CHECK-NEXT: return
func.func @left_alone(%a: memref<?x4xf32>, %b: memref<?x4xf32>, %c: memref<4xbf16>,
                      %x: f32, %y: bf16, %n: index) {
  %t0 = gpu.wait async
  %t1 = gpu.memcpy async [%t0] %a, %b : memref<?x4xf32>, memref<?x4xf32>
  %t2 = gpu.memset async [%t1] %b, %x : memref<?x4xf32>, f32
  %t3 = gpu.memset async [%t2] %c, %y : memref<4xbf16>, bf16
  %t4 = gpu.launch async [%t3] blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
                               threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    gpu.terminator
  }
  gpu.wait [%t4]
  return
}
