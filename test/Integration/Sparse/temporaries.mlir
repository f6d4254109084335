// A sparse program's tensors are freed, and none too early. Each round of the
// loop would otherwise keep several buffers of 64 KiB.
// REQUIRES: kernels
// RUN: env MALLOC_PERTURB_=165 mgpu-run %s | FileCheck %s

#Compressed = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
!Dense = tensor<?xf32>
!Sparse = tensor<?xf32, #Compressed>
!Mallinfo = !llvm.struct<(array<10 x i64>)>

llvm.func @mallinfo2(!llvm.ptr {llvm.sret = !Mallinfo})

func.func private @heapMiB() -> i64 {
  %one = arith.constant 1 : i64
  %shift = arith.constant 20 : i64
  %place = llvm.alloca %one x !Mallinfo : (i64) -> !llvm.ptr
  llvm.call @mallinfo2(%place) : (!llvm.ptr {llvm.sret = !Mallinfo}) -> ()
  %info = llvm.load %place : !llvm.ptr -> !Mallinfo
  %used = llvm.extractvalue %info[0, 7] : !Mallinfo
  %mebibytes = arith.shrui %used, %shift : i64
  return %mebibytes : i64
}

func.func private @filled(%size: index, %value: f32) -> !Dense {
  %empty = tensor.empty(%size) : !Dense
  %filled = linalg.fill ins(%value : f32) outs(%empty : !Dense) -> !Dense
  return %filled : !Dense
}

// Gives a buffer of its branch, or one from before that.
func.func private @either(%is_new: i1, %size: index) -> !Dense {
  %two = arith.constant 2.0 : f32
  %five = arith.constant 5.0 : f32
  %old = call @filled(%size, %two) : (index, f32) -> !Dense
  %chosen = scf.if %is_new -> !Dense {
    %new = func.call @filled(%size, %five) : (index, f32) -> !Dense
    scf.yield %new : !Dense
  } else {
    scf.yield %old : !Dense
  }
  return %chosen : !Dense
}

// Gives a new buffer, or its argument.
func.func private @maybeCopy(%is_new: i1, %given: !Dense) -> !Dense {
  %chosen = scf.if %is_new -> !Dense {
    %new = bufferization.alloc_tensor() copy(%given) : !Dense
    scf.yield %new : !Dense
  } else {
    scf.yield %given : !Dense
  }
  return %chosen : !Dense
}

// The program frees this one itself.
func.func private @consume(%tensor: !Dense) {
  bufferization.dealloc_tensor %tensor : !Dense
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %rounds = arith.constant 1000 : index
  %size = arith.constant 16384 : index
  %zero = arith.constant 0.0 : f32
  %before = call @heapMiB() : () -> i64
  %total = scf.for %i = %c0 to %rounds step %c1 iter_args(%sum = %zero) -> f32 {
    %is_odd = arith.index_cast %i : index to i1
    %first = func.call @either(%is_odd, %size) : (i1, index) -> !Dense
    %x = func.call @maybeCopy(%is_odd, %first) : (i1, !Dense) -> !Dense
    %sparse = sparse_tensor.convert %x : !Dense to !Sparse
    %back = sparse_tensor.convert %sparse : !Sparse to !Dense
    bufferization.dealloc_tensor %sparse : !Sparse
    %twice = arith.addf %back, %x : !Dense
    %own = func.call @filled(%size, %zero) : (index, f32) -> !Dense
    func.call @consume(%own) : (!Dense) -> ()
    %one = tensor.extract %twice[%c9] : !Dense
    %next = arith.addf %sum, %one : f32
    scf.yield %next : f32
  }
  %after = call @heapMiB() : () -> i64
  // CHECK: {{^}}7000{{$}}
  vector.print %total : f32
  // CHECK-NEXT: {{^[0-3]$}}
  %growth = arith.subi %after, %before : i64
  vector.print %growth : i64
  return
}

// A caller gets the buffer that is returned, and the other is freed.
// RUN: %python -c "import numpy as np; np.save('%t.npy', np.array([0, 1], 'f'))"
// RUN: env MALLOC_PERTURB_=165 mgpu-run %s --entry both --input %t.npy --repeat 3 | FileCheck %s --check-prefix=BOTH
// BOTH: [2, 2]
// BOTH: [5, 5]
func.func @both(%x: !Dense) -> (!Dense, !Dense) {
  %sparse = sparse_tensor.convert %x : !Dense to !Sparse
  %c1 = sparse_tensor.number_of_entries %sparse : !Sparse
  bufferization.dealloc_tensor %sparse : !Sparse
  %c2 = arith.constant 2 : index
  %no = arith.cmpi eq, %c1, %c2 : index
  %yes = arith.cmpi ne, %c1, %c2 : index
  %old = call @either(%no, %c2) : (i1, index) -> !Dense
  %new = call @either(%yes, %c2) : (i1, index) -> !Dense
  return %old, %new : !Dense, !Dense
}

// None of these buffers may be freed where its block ends, nor a constant at all.
// RUN: env MALLOC_PERTURB_=165 mgpu-run %s --entry kept | FileCheck %s --check-prefix=KEPT
// KEPT-COUNT-5: {{^}}3{{$}}
!Buffer = memref<?xf32>
func.func private @release(%buffer: !Buffer) {
  memref.dealloc %buffer : !Buffer
  return
}

func.func private @maybeConstant(%is_new: i1, %size: index, %value: f32) -> !Dense {
  %constant = arith.constant dense<3.0> : tensor<64xf32>
  %fixed = tensor.cast %constant : tensor<64xf32> to !Dense
  %new = call @filled(%size, %value) : (index, f32) -> !Dense
  %chosen = arith.select %is_new, %new, %fixed : !Dense
  return %chosen : !Dense
}

func.func @kept() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = arith.constant 64 : index
  %three = arith.constant 3.0 : f32
  %zero = arith.constant 0.0 : f32
  %no = arith.constant false
  %constant = call @maybeConstant(%no, %size, %zero) : (i1, index, f32) -> !Dense
  %sparse = sparse_tensor.convert %constant : !Dense to !Sparse
  bufferization.dealloc_tensor %sparse : !Sparse
  %a = tensor.extract %constant[%c0] : !Dense
  vector.print %a : f32

  %slot = memref.alloca() : memref<!Buffer>
  scf.execute_region {
    %tensor = func.call @filled(%size, %three) : (index, f32) -> !Dense
    %buffer = bufferization.to_buffer %tensor : !Dense to !Buffer
    affine.store %buffer, %slot[] : memref<!Buffer>
    scf.yield
  }
  %stored = affine.load %slot[] : memref<!Buffer>
  %b = memref.load %stored[%c0] : !Buffer
  vector.print %b : f32

  %released = call @filled(%size, %three) : (index, f32) -> !Dense
  %own = bufferization.to_buffer %released : !Dense to !Buffer
  %c = memref.load %own[%c0] : !Buffer
  vector.print %c : f32
  %release = func.constant @release : (!Buffer) -> ()
  func.call_indirect %release(%own) : (!Buffer) -> ()

  %d = scf.parallel (%i) = (%c0) to (%c1) step (%c1) init (%zero) -> f32 {
    %tensor = func.call @filled(%size, %three) : (index, f32) -> !Dense
    scf.reduce(%zero : f32) {
    ^bb0(%left: f32, %right: f32):
      %read = tensor.extract %tensor[%c0] : !Dense
      scf.reduce.return %read : f32
    }
  }
  vector.print %d : f32

  // This one is freed, with no branch that the scope could not hold.
  memref.alloca_scope {
    %tensor = func.call @filled(%size, %three) : (index, f32) -> !Dense
    %e = tensor.extract %tensor[%c0] : !Dense
    vector.print %e : f32
  }
  return
}
