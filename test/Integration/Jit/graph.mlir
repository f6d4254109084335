// Ordinary compiled code is captured and replayed, or has its waits deferred.
// REQUIRES: kernels
// UNSUPPORTED: checked
// RUN: cat %source/include/mgpu/mgpu.mlir %s > %t.mlir
// RUN: mgpu-run %t.mlir --entry replay 2>&1 | FileCheck %s
// RUN: not mgpu-run %t.mlir --entry threads 2>&1 | FileCheck %s --check-prefix=TASK
// compute-sanitizer's own thread passes for one that could have started the task.
// RUN: %if !compute-sanitizer %{ not mgpu-run %t.mlir --entry threads --batch off 2>&1 | FileCheck %s --check-prefix=THREADS %}
// RUN: mgpu-run %t.mlir --entry loop --sync deferred 2>&1 | FileCheck %s
// RUN: mgpu-run %t.mlir --entry loop --sync deferred -o %t && env -u MGPU_SYNC %t | FileCheck %s
// RUN: mgpu-run %t.mlir --entry loop --sync deferred --verbose 2>&1 | grep MGPU_SYNC=deferred
// RUN: %if !compute-sanitizer %{ not mgpu-run %t.mlir --entry fault --sync deferred --batch off 2>&1 | FileCheck %s --check-prefix=FAULT %}
// RUN: mgpu-run %t.mlir --entry fault --sync deferred --batch off -o %t
// RUN: %if !compute-sanitizer %{ not env -u MGPU_SYNC %t 2>&1 | FileCheck %s --check-prefix=FAULT %}
// CHECK: {{^}}3000{{$}}

func.func @add(%to: memref<1xi32>, %addend: i32, %at: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %old = memref.load %to[%at] : memref<1xi32>
    %new = arith.addi %old, %addend : i32
    memref.store %new, %to[%at] : memref<1xi32>
    gpu.terminator
  }
  return
}

func.func @add_three(%sum: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  call @add(%sum, %one, %c0) : (memref<1xi32>, i32, index) -> ()
  call @add(%sum, %two, %c0) : (memref<1xi32>, i32, index) -> ()
  return
}

func.func @zeroed() -> memref<1xi32> {
  %zero = arith.constant 0 : i32
  %sum = gpu.alloc() : memref<1xi32>
  gpu.memset %sum, %zero : memref<1xi32>, i32
  return %sum : memref<1xi32>
}

func.func @show(%sum: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %host = memref.alloca() : memref<1xi32>
  gpu.memcpy %host, %sum : memref<1xi32>, memref<1xi32>
  %value = memref.load %host[%c0] : memref<1xi32>
  vector.print %value : i32
  return
}

func.func @replay() {
  %sum = call @zeroed() : () -> memref<1xi32>
  call @mgpuGraphBegin() : () -> ()
  %temporary = gpu.alloc() : memref<1xi32>
  gpu.memcpy %temporary, %sum : memref<1xi32>, memref<1xi32>
  call @add_three(%temporary) : (memref<1xi32>) -> ()
  gpu.memcpy %sum, %temporary : memref<1xi32>, memref<1xi32>
  gpu.dealloc %temporary : memref<1xi32>
  %graph = call @mgpuGraphEnd() : () -> !llvm.ptr
  affine.for %i = 0 to 1000 {
    %stream = gpu.wait async
    %launched = func.call @mgpuGraphLaunch(%graph, %stream) : (!llvm.ptr, !mgpu_stream) -> !mgpu_stream
    gpu.wait [%launched]
  }
  call @mgpuGraphDestroy(%graph) : (!llvm.ptr) -> ()
  call @show(%sum) : (memref<1xi32>) -> ()
  return
}

// TASK: error in mgpuGraphRefuseAsync: {{.*}}async.execute
// THREADS: error in mgpuStreamCreate: {{.*}}async.execute
func.func @threads() {
  %sum = call @zeroed() : () -> memref<1xi32>
  call @mgpuGraphBegin() : () -> ()
  %done = async.execute {
    func.call @add_three(%sum) : (memref<1xi32>) -> ()
    async.yield
  }
  async.await %done : !async.token
  return
}

func.func @loop() {
  %sum = call @zeroed() : () -> memref<1xi32>
  affine.for %i = 0 to 1000 {
    func.call @add_three(%sum) : (memref<1xi32>) -> ()
  }
  call @show(%sum) : (memref<1xi32>) -> ()
  return
}

// The wait is passed, and the exit tells.
// FAULT: carried on
// FAULT: error in {{exit|mgpuDeviceSynchronizeAll}}: a kernel faulted
func.func @fault() {
  %sum = call @zeroed() : () -> memref<1xi32>
  %one = arith.constant 1 : i32
  %far = arith.constant 0x1000000000000000 : index
  call @add(%sum, %one, %far) : (memref<1xi32>, i32, index) -> ()
  vector.print str "carried on\n"
  return
}
