func.func @second() {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %values = gpu.alloc host_shared () : memref<4xi32>
  linalg.fill ins(%seven : i32) outs(%values : memref<4xi32>)
  %all = vector.load %values[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %all : vector<4xi32>
  return
}
