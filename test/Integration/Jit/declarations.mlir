// MLIR code calls mgpu's own functions, as mgpu.mlir declares them.
// REQUIRES: kernels
// UNSUPPORTED: checked
// RUN: cat %source/include/mgpu/mgpu.mlir %s | env MGPU_POOL=on MGPU_CPU_DEVICES=2 mgpu-run 2>&1 | FileCheck %s

func.func @report(%words: !llvm.ptr) {
  %word = llvm.load %words : !llvm.ptr -> i32
  vector.print str "the callback sees "
  vector.print %word : i32
  return
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %own = arith.constant -1 : i32
  %pinned = arith.constant 2 : i32
  %bytes = arith.constant 1000 : i64

  // CHECK: on the last device 1
  %count = call @mgpuGetDeviceCount() : () -> i32
  %last = arith.subi %count, %one : i32
  gpu.set_default_device %last
  call @mgpuDeviceWarmUp(%own) : (i32) -> ()
  %info_at = call @mgpuGetDeviceInfo(%own) : (i32) -> !llvm.ptr
  %info = llvm.load %info_at : !llvm.ptr -> !mgpu_device_info
  %ordinal = llvm.extractvalue %info[0] : !mgpu_device_info
  %is_last = arith.cmpi eq, %ordinal, %last : i32
  vector.print str "on the last device "
  vector.print %is_last : i1
  // CHECK-NEXT: shared memory 232448
  %shared = llvm.extractvalue %info[9] : !mgpu_device_info
  vector.print str "shared memory "
  vector.print %shared : i64

  // CHECK-NEXT: a block of 1000
  // CHECK-NEXT: in use 1024
  %words = call @mgpuMemAllocHost(%bytes) : (i64) -> !llvm.ptr
  %block_at = call @mgpuMemFindBlock(%words) : (!llvm.ptr) -> !llvm.ptr
  %block = llvm.load %block_at : !llvm.ptr -> !mgpu_block
  %size = llvm.extractvalue %block[1] : !mgpu_block
  vector.print str "a block of "
  vector.print %size : i64
  %usage_at = call @mgpuMemGetUsage(%own, %pinned) : (i32, i32) -> !llvm.ptr
  %usage = llvm.load %usage_at : !llvm.ptr -> !mgpu_memory_usage
  %in_use = llvm.extractvalue %usage[0] : !mgpu_memory_usage
  vector.print str "in use "
  vector.print %in_use : i64

  // A launch with a stream of its own runs between the fill and the callback.
  // CHECK-NEXT: the callback sees 1
  // CHECK-NEXT: time has passed 1
  %start = call @mgpuEventCreateTimed() : () -> !llvm.ptr
  %end = call @mgpuEventCreateTimed() : () -> !llvm.ptr
  %stream = call @mgpuStreamCreateWithPriority(%own) : (i32) -> !mgpu_stream
  %handle = builtin.unrealized_conversion_cast %stream : !mgpu_stream to !llvm.ptr
  llvm.call @mgpuEventRecord(%start, %handle) : (!llvm.ptr, !llvm.ptr) -> ()
  %filled = call @mgpuMemset8(%words, %zero, %bytes, %stream) : (!llvm.ptr, i32, i64, !mgpu_stream) -> !mgpu_stream
  call @mgpuStreamPush(%filled) : (!mgpu_stream) -> ()
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %old = llvm.load %words : !llvm.ptr -> i32
    %new = arith.addi %old, %one : i32
    llvm.store %new, %words : i32, !llvm.ptr
    gpu.terminator
  }
  call @mgpuStreamPop() : () -> ()
  llvm.call @mgpuEventRecord(%end, %handle) : (!llvm.ptr, !llvm.ptr) -> ()
  %report = func.constant @report : (!llvm.ptr) -> ()
  %reported = call @mgpuStreamAddCallback(%report, %words, %filled)
      : ((!llvm.ptr) -> (), !llvm.ptr, !mgpu_stream) -> !mgpu_stream
  call @mgpuDeviceSynchronizeAll() : () -> ()
  %seconds = call @mgpuEventElapsedSeconds(%start, %end) : (!llvm.ptr, !llvm.ptr) -> f64
  %none = arith.constant 0.0 : f64
  %passed = arith.cmpf ogt, %seconds, %none : f64
  vector.print str "time has passed "
  vector.print %passed : i1

  // CHECK-NEXT: through the import 16843009
  %exported = call @mgpuMemAllocExportable(%bytes) : (i64) -> !llvm.ptr
  %descriptor = call @mgpuMemExport(%exported) : (!llvm.ptr) -> i32
  %imported = call @mgpuMemImport(%descriptor, %bytes) : (i32, i64) -> !llvm.ptr
  %set = call @mgpuMemset8(%exported, %one, %bytes, %reported) : (!llvm.ptr, i32, i64, !mgpu_stream) -> !mgpu_stream
  gpu.wait [%set]
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %seen = llvm.load %imported : !llvm.ptr -> i32
    llvm.store %seen, %words : i32, !llvm.ptr
    gpu.terminator
  }
  %word = llvm.load %words : !llvm.ptr -> i32
  vector.print str "through the import "
  vector.print %word : i32
  llvm.call @mgpuMemFree(%words, %handle) : (!llvm.ptr, !llvm.ptr) -> ()
  call @mgpuMemTrim() : () -> ()
  return
}
