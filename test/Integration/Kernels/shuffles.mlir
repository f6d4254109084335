// Each thread offers its index. A row shows what the threads got, with -1 where
// the shuffle says that there was no such lane.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s

!rows = memref<4x?xi32>

module attributes {gpu.container_module} {
gpu.module @kernels {
  func.func @put(%rows: !rows, %row: index, %value: i32, %valid: i1) {
    %t = gpu.thread_id x
    %none = arith.constant -1 : i32
    %shown = arith.select %valid, %value, %none : i32
    memref.store %shown, %rows[%row, %t] : !rows
    return
  }

  gpu.func @modes(%rows: !rows, %width: i32) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %three = arith.constant 3 : i32
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %idx, %idxOk = gpu.shuffle idx %t, %three, %width : i32
    func.call @put(%rows, %c0, %idx, %idxOk) : (!rows, index, i32, i1) -> ()
    %up, %upOk = gpu.shuffle up %t, %three, %width : i32
    func.call @put(%rows, %c1, %up, %upOk) : (!rows, index, i32, i1) -> ()
    %down, %downOk = gpu.shuffle down %t, %three, %width : i32
    func.call @put(%rows, %c2, %down, %downOk) : (!rows, index, i32, i1) -> ()
    %xor, %xorOk = gpu.shuffle xor %t, %three, %width : i32
    func.call @put(%rows, %c3, %xor, %xorOk) : (!rows, index, i32, i1) -> ()
    gpu.return
  }

  // Segments of 8 lanes, which only the nvvm dialect can ask for.
  gpu.func @segments(%rows: !rows) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %three = arith.constant 3 : i32
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %all = arith.constant -1 : i32
    %top = arith.constant 0x1807 : i32
    %bottom = arith.constant 0x1800 : i32
    %true = arith.constant true
    %idx = nvvm.shfl.sync idx %all, %t, %three, %top : i32 -> i32
    func.call @put(%rows, %c0, %idx, %true) : (!rows, index, i32, i1) -> ()
    %up = nvvm.shfl.sync up %all, %t, %three, %bottom : i32 -> i32
    func.call @put(%rows, %c1, %up, %true) : (!rows, index, i32, i1) -> ()
    %down = nvvm.shfl.sync down %all, %t, %three, %top : i32 -> i32
    func.call @put(%rows, %c2, %down, %true) : (!rows, index, i32, i1) -> ()
    %bfly = nvvm.shfl.sync bfly %all, %t, %three, %top : i32 -> i32
    func.call @put(%rows, %c3, %bfly, %true) : (!rows, index, i32, i1) -> ()
    gpu.return
  }
}

func.func @print(%rows: !rows) {
  %any = memref.cast %rows : !rows to memref<*xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  return
}

func.func @modes(%threads: index, %width: i32) {
  %c1 = arith.constant 1 : index
  %rows = gpu.alloc host_shared (%threads) : !rows
  gpu.launch_func @kernels::@modes blocks in (%c1, %c1, %c1) threads in (%threads, %c1, %c1)
    args(%rows : !rows, %width : i32)
  call @print(%rows) : (!rows) -> ()
  return
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %six = arith.constant 6 : i32
  %whole = arith.constant 32 : i32
  // Two warps.
  // CHECK: data =
  // CHECK-NEXT: [3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35, 35]
  // CHECK-NEXT: [-1, -1, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, -1, -1, -1, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60]
  // CHECK-NEXT: [3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, -1, -1, -1, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, -1, -1, -1]
  // CHECK-NEXT: [3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12, 19, 18, 17, 16, 23, 22, 21, 20, 27, 26, 25, 24, 31, 30, 29, 28, 35, 34, 33, 32, 39, 38, 37, 36, 43, 42, 41, 40, 47, 46, 45, 44, 51, 50, 49, 48, 55, 54, 53, 52, 59, 58, 57, 56, 63, 62, 61, 60]
  call @modes(%c64, %whole) : (index, i32) -> ()
  // Part of a warp. `up` is left out: MLIR lowers it with 32 - width as the
  // lowest lane, which none of these reaches.
  // CHECK: data =
  // CHECK-NEXT: [3, 3, 3, 3, 3, 3]
  // CHECK: [3, 4, 5, -1, -1, -1]
  // CHECK-NEXT: [3, 2, 1, 0, -1, -1]
  call @modes(%c6, %six) : (index, i32) -> ()
  // CHECK: data =
  // CHECK-NEXT: [3, 3, 3, 3, 3, 3, 3, 3, 11, 11, 11, 11, 11, 11, 11, 11, 19, 19, 19, 19, 19, 19, 19, 19, 27, 27, 27, 27, 27, 27, 27, 27]
  // CHECK-NEXT: [0, 1, 2, 0, 1, 2, 3, 4, 8, 9, 10, 8, 9, 10, 11, 12, 16, 17, 18, 16, 17, 18, 19, 20, 24, 25, 26, 24, 25, 26, 27, 28]
  // CHECK-NEXT: [3, 4, 5, 6, 7, 5, 6, 7, 11, 12, 13, 14, 15, 13, 14, 15, 19, 20, 21, 22, 23, 21, 22, 23, 27, 28, 29, 30, 31, 29, 30, 31]
  // CHECK-NEXT: [3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12, 19, 18, 17, 16, 23, 22, 21, 20, 27, 26, 25, 24, 31, 30, 29, 28]
  %rows = gpu.alloc host_shared (%c32) : !rows
  gpu.launch_func @kernels::@segments blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
    args(%rows : !rows)
  call @print(%rows) : (!rows) -> ()
  return
}

func.func private @printMemrefI32(memref<*xi32>)
}
