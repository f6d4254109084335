// Prints a number that has been to the device and back. The simulated driver
// runs no kernels, so the one here changes nothing. MLIR's own passes lower it.
func.func @main() {
  %c1 = arith.constant 1 : index
  %answer = arith.constant 42 : i32
  %host = memref.alloca() : memref<1xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    gpu.printf ""
    gpu.terminator
  }
  %t0 = gpu.wait async
  %device, %t1 = gpu.alloc async [%t0] () : memref<1xi32>
  %t2 = gpu.memset async [%t1] %device, %answer : memref<1xi32>, i32
  %t3 = gpu.memcpy async [%t2] %host, %device : memref<1xi32>, memref<1xi32>
  %t4 = gpu.dealloc async [%t3] %device : memref<1xi32>
  gpu.wait [%t4]
  %value = affine.load %host[0] : memref<1xi32>
  vector.print str "answer "
  vector.print %value : i32
  return
}
