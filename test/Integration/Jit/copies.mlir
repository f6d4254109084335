// Allocation, fills of 16 and 32 bits, and copies, joined across two streams.
// RUN: %lower %s | %run | FileCheck %s

func.func @main() {
  %seven = arith.constant 7 : i32
  %minus = arith.constant -2 : i16
  %words = memref.alloc() : memref<3xi32>
  %halves = memref.alloc() : memref<3xi16>

  %a0 = gpu.wait async
  %first, %a1 = gpu.alloc async [%a0] () : memref<3xi32>
  %second, %a2 = gpu.alloc async [%a1] () : memref<3xi32>
  %a3 = gpu.memset async [%a2] %first, %seven : memref<3xi32>, i32
  %a4 = gpu.memcpy async [%a3] %second, %first : memref<3xi32>, memref<3xi32>

  %b0 = gpu.wait async
  %third, %b1 = gpu.alloc async [%b0] () : memref<3xi16>
  %b2 = gpu.memset async [%b1] %third, %minus : memref<3xi16>, i16

  %c0 = gpu.wait async [%a4, %b2]
  %c1 = gpu.memcpy async [%c0] %words, %second : memref<3xi32>, memref<3xi32>
  %c2 = gpu.memcpy async [%c1] %halves, %third : memref<3xi16>, memref<3xi16>
  %c3 = gpu.dealloc async [%c2] %first : memref<3xi32>
  gpu.wait [%c3]

  %zero = arith.constant 0 : index
  %w = vector.load %words[%zero] : memref<3xi32>, vector<3xi32>
  %h = vector.load %halves[%zero] : memref<3xi16>, vector<3xi16>
  %w2 = vector.extract %w[2] : i32 from vector<3xi32>
  %h2 = vector.extract %h[2] : i16 from vector<3xi16>
  // CHECK: 7
  vector.print %w2 : i32
  // CHECK-NEXT: -2
  vector.print %h2 : i16
  return
}
