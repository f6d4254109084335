// A million launches from one loop take no more stack than one. Nor do copies,
// or a loop that is made of branches. compute-sanitizer gets fewer trips.
// REQUIRES: kernels
// RUN: %if compute-sanitizer %{ sed 's/0000\b/0/g' %} %else %{ cat %} %s > %t
// RUN: mgpu-run %t 2>&1 | FileCheck %t
// RUN: %legalize %t | %lower | %run | FileCheck %t

!pair = memref<2xi32>
!cell = memref<1xi32, strided<[1], offset: ?>>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @count(%counts: !pair, %which: index) kernel {
      %one = arith.constant 1 : i32
      %old = memref.load %counts[%which] : !pair
      %new = arith.addi %old, %one : i32
      memref.store %new, %counts[%which] : !pair
      gpu.return
    }
  }

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %million = arith.constant 1000000 : index
    %enough = arith.constant 150000 : index
    %zero = arith.constant 0 : i32
    %counts = gpu.alloc() : !pair
    gpu.memset %counts, %zero : !pair, i32
    scf.for %i = %c0 to %million step %c1 {
      gpu.launch_func @kernels::@count blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
          args(%counts : !pair, %c0 : index)
    }

    %host = memref.alloca() : !pair
    cf.br ^loop(%c0 : index)
  ^loop(%trip: index):
    gpu.launch_func @kernels::@count blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%counts : !pair, %c1 : index)
    %at = arith.andi %trip, %c1 : index
    %to = memref.subview %host[%at] [1] [1] : !pair to !cell
    %from = memref.subview %counts[%at] [1] [1] : !pair to !cell
    gpu.memcpy %to, %from : !cell, !cell
    %next = arith.addi %trip, %c1 : index
    %more = arith.cmpi ult, %next, %enough : index
    cf.cond_br %more, ^loop(%next : index), ^done

  ^done:
    // CHECK: ( 1000000, 150000 )
    %both = vector.load %host[%c0] : !pair, vector<2xi32>
    vector.print %both : vector<2xi32>
    return
  }
}
