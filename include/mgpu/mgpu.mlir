// mgpu's own functions, for MLIR code; the headers beside this file say what each does. Put it in
// front of a program, or copy the lines that you need:
//
//   cat mgpu.mlir program.mlir | mgpu-run
//
// A token is a stream. A function that queues work returns its stream: wait on that result. The
// functions that take memrefs are not here, since their declarations depend on your types.

!mgpu_stream = !gpu.async.token

// Device.h. A device is an ordinal, -1 for the thread's, or -2 for all.

!mgpu_device_info = !llvm.struct<(
  i32,  // 0 ordinal
  i32,  // 1 driverVersion
  ptr,  // 2 backend
  ptr,  // 3 name
  ptr,  // 4 architecture
  ptr,  // 5 uuid
  ptr,  // 6 whyNoGpu
  i32,  // 7 computeCapability
  i32,  // 8 multiprocessors
  i64,  // 9 sharedBytes
  i64,  // 10 totalBytes
  i64   // 11 allocationGranularity
)>

func.func private @mgpuGetDeviceCount() -> i32
func.func private @mgpuGetDeviceInfo(%device: i32) -> !llvm.ptr
func.func private @mgpuDeviceWarmUp(%device: i32)
func.func private @mgpuDeviceSynchronize()
func.func private @mgpuDeviceSynchronizeAll()

// Memory.h and Blocks.h. A kind is 0 device, 1 host_shared, 2 pinned or 3 exportable.

// base, sizeBytes, kind, device
!mgpu_block = !llvm.struct<(ptr, i64, i32, i32)>
// inUseBytes, cachedBytes, peakInUseBytes, freeBytes
!mgpu_memory_usage = !llvm.struct<(i64, i64, i64, i64)>

func.func private @mgpuMemAllocHost(%sizeBytes: i64) -> !llvm.ptr
func.func private @mgpuMemset8(%destination: !llvm.ptr, %value: i32, %count: i64, %stream: !mgpu_stream) -> !mgpu_stream
func.func private @mgpuMemFindBlock(%pointer: !llvm.ptr) -> !llvm.ptr
func.func private @mgpuMemGetUsage(%device: i32, %kind: i32) -> !llvm.ptr
func.func private @mgpuMemTrim()
func.func private @mgpuMemAllocExportable(%sizeBytes: i64) -> !llvm.ptr
func.func private @mgpuMemExport(%block: !llvm.ptr) -> i32
func.func private @mgpuMemImport(%descriptor: i32, %sizeBytes: i64) -> !llvm.ptr

// Module.h

func.func private @mgpuModuleGetGlobal(%module: !llvm.ptr, %name: !llvm.ptr, %sizeBytes: !llvm.ptr) -> !llvm.ptr

// Stream.h. An event is a pointer.

func.func private @mgpuStreamCreateWithPriority(%priority: i32) -> !mgpu_stream
func.func private @mgpuStreamAddCallback(%callback: (!llvm.ptr) -> (), %userData: !llvm.ptr, %stream: !mgpu_stream) -> !mgpu_stream
func.func private @mgpuStreamPush(%stream: !mgpu_stream)
func.func private @mgpuStreamPop()
func.func private @mgpuEventCreateTimed() -> !llvm.ptr
func.func private @mgpuEventElapsedSeconds(%start: !llvm.ptr, %end: !llvm.ptr) -> f64

// Graph.h

func.func private @mgpuGraphBegin()
func.func private @mgpuGraphEnd() -> !llvm.ptr
func.func private @mgpuGraphLaunch(%graph: !llvm.ptr, %stream: !mgpu_stream) -> !mgpu_stream
func.func private @mgpuGraphDestroy(%graph: !llvm.ptr)
func.func private @mgpuGraphRefuseAsync()

// Batch.h

func.func private @mgpuBatchBegin()
func.func private @mgpuBatchEnd()
func.func private @mgpuBatchEndAsync()

// Error.h

// code, entryPoint, message
!mgpu_error = !llvm.struct<(i32, ptr, ptr)>

func.func private @mgpuSetErrorHandler(%handler: (!llvm.ptr, !llvm.ptr) -> (), %userData: !llvm.ptr)
func.func private @mgpuTakeLastError() -> !llvm.ptr
func.func private @mgpuAssert(%holds: i32, %message: !llvm.ptr)
func.func private @mgpuExplainCrashes()
func.func private @mgpuSetSourceLine(%line: !llvm.ptr)

// LLVM's functions that are needed with those. The lowering declares them too, with these types,
// and a token becomes a pointer through builtin.unrealized_conversion_cast.

llvm.func @mgpuMemFree(%pointer: !llvm.ptr, %stream: !llvm.ptr)
llvm.func @mgpuEventRecord(%event: !llvm.ptr, %stream: !llvm.ptr)
llvm.func @mgpuEventDestroy(%event: !llvm.ptr)
