// A thread reads what it has just written, though the compiler cannot see that
// the two places are one. A vectoriser must keep that order.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s

!pairs = memref<512xi32>

func.func @update(%data: !pairs, %distance: index) {
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1) {
    %hundred = arith.constant 100 : i32
    %t = arith.index_cast %tx : index to i32
    %even = arith.addi %tx, %tx : index
    %odd = affine.apply affine_map<(e) -> (e + 1)>(%even)
    %alsoOdd = arith.addi %even, %distance : index
    %x = memref.load %data[%even] : !pairs
    %y = arith.addi %x, %t : i32
    memref.store %y, %data[%alsoOdd] : !pairs
    %z = memref.load %data[%odd] : !pairs
    %w = arith.addi %z, %hundred : i32
    memref.store %w, %data[%even] : !pairs
    gpu.terminator
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zeros = arith.constant dense<0> : vector<512xi32>
  %data = gpu.alloc host_shared () : !pairs
  vector.store %zeros, %data[%c0] : !pairs, vector<512xi32>
  call @update(%data, %c1) : (!pairs, index) -> ()
  %start = vector.load %data[%c0] : !pairs, vector<8xi32>
  // CHECK: ( 100, 0, 101, 1, 102, 2, 103, 3 )
  vector.print %start : vector<8xi32>
  return
}
