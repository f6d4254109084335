// Host code that checks a kernel's math may use functions that LLVM has no
// intrinsic for.
// RUN: mgpu-run %s 2>&1 | FileCheck %s --match-full-lines

func.func @print(%x: f64) {
  // CHECK: 2
  %root = math.cbrt %x : f64
  vector.print %root : f64
  // CHECK-NEXT: ( 0.995322, 0.995322 )
  %pair = vector.broadcast %root : f64 to vector<2xf64>
  %erf = math.erf %pair : vector<2xf64>
  vector.print %erf : vector<2xf64>
  return
}

func.func @main() {
  %eight = arith.constant 8.0 : f64
  call @print(%eight) : (f64) -> ()
  return
}
