// Two static arrays and the dynamic part overlap neither each other nor those
// of another block. On a GPU that takes mgpu-legalize.
// REQUIRES: kernels
// RUN: mgpu-run %s | FileCheck %s
// RUN: %if cpu %{ %lower %s | %run | FileCheck %s %}

!bytes = memref<5xi8, #gpu.address_space<workgroup>>
!doubles = memref<5xf64, #gpu.address_space<workgroup>>
!dynamic = memref<?xi8, #gpu.address_space<workgroup>>
!words = memref<5xi32, #gpu.address_space<workgroup>>

func.func @main() {
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c100 = arith.constant 100 : index
  %size = arith.constant 20 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c100, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c5, %sy = %c1, %sz = %c1)
             dynamic_shared_memory_size %size
             workgroup(%bytes : !bytes, %doubles : !doubles) {
    %c0 = arith.constant 0 : index
    %dynamic = gpu.dynamic_shared_memory : !dynamic
    %words = memref.view %dynamic[%c0][] : !dynamic to !words
    %mine = affine.apply affine_map<(b, t) -> (b + t)>(%bx, %tx)
    %byte = arith.index_cast %mine : index to i8
    %word = arith.index_cast %mine : index to i32
    %double = arith.sitofp %word : i32 to f64
    %square = arith.muli %word, %word : i32
    memref.store %byte, %bytes[%tx] : !bytes
    memref.store %double, %doubles[%tx] : !doubles
    memref.store %square, %words[%tx] : !words
    gpu.barrier
    %mirror = affine.apply affine_map<(t) -> (4 - t)>(%tx)
    %a = memref.load %bytes[%mirror] : !bytes
    %b = memref.load %doubles[%mirror] : !doubles
    %c = memref.load %words[%mirror] : !words
    %theirs = arith.addi %bx, %mirror : index
    %n = arith.index_cast %theirs : index to i32
    %nn = arith.muli %n, %n : i32
    %ai = arith.extui %a : i8 to i32
    %bi = arith.fptosi %b : f64 to i32
    %aOk = arith.cmpi eq, %ai, %n : i32
    %bOk = arith.cmpi eq, %bi, %n : i32
    %cOk = arith.cmpi eq, %c, %nn : i32
    cf.assert %aOk, "bytes"
    cf.assert %bOk, "doubles"
    cf.assert %cOk, "words"
    %c103 = arith.constant 103 : index
    %isLast = arith.cmpi eq, %theirs, %c103 : index
    scf.if %isLast {
      // CHECK: 103 103.0 10609
      gpu.printf "%d %.1f %d\n", %ai, %b, %c : i32, f64, i32
    }
    gpu.terminator
  }
  return
}
