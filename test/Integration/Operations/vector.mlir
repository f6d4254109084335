// The vector dialect in kernels.
// REQUIRES: kernels
// RUN: mgpu-run %s | FileCheck %s --match-full-lines

!Numbers = memref<4x6xi32>

// Holds 0 to 23, which the compiler cannot see.
func.func @numbers() -> !Numbers {
  %m = gpu.alloc host_shared () : !Numbers
  affine.for %y = 0 to 4 {
    affine.for %x = 0 to 6 {
      %n = affine.apply affine_map<(y, x) -> (6 * y + x)>(%y, %x)
      %i = arith.index_cast %n : index to i32
      memref.store %i, %m[%y, %x] : !Numbers
    }
  }
  return %m : !Numbers
}

func.func @shapes(%m: !Numbers) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // CHECK: shapes, 100%
    vector.print str "shapes, 100%\n"
    %row = vector.load %m[%c0, %c0] : !Numbers, vector<6xi32>
    %a = vector.shape_cast %row : vector<6xi32> to vector<2x3xi32>
    // CHECK-NEXT: ( ( 0, 3 ), ( 1, 4 ), ( 2, 5 ) )
    %t = vector.transpose %a, [1, 0] : vector<2x3xi32> to vector<3x2xi32>
    vector.print %t : vector<3x2xi32>
    // CHECK-NEXT: ( ( 1, 2 ), ( 4, 5 ) )
    %slice = vector.extract_strided_slice %a {offsets = [0, 1], sizes = [2, 2], strides = [1, 1]}
      : vector<2x3xi32> to vector<2x2xi32>
    vector.print %slice : vector<2x2xi32>
    // CHECK-NEXT: ( ( 0, 3 ), ( 1, 2 ), ( 4, 5 ) )
    %put = vector.insert_strided_slice %slice, %t {offsets = [1, 0], strides = [1, 1]}
      : vector<2x2xi32> into vector<3x2xi32>
    vector.print %put : vector<3x2xi32>
    // CHECK-NEXT: ( ( 4, 5 ), ( 0, 3 ) )
    %mixed = vector.shuffle %t, %slice [4, 0] : vector<3x2xi32>, vector<2x2xi32>
    vector.print %mixed : vector<2x2xi32>
    // CHECK-NEXT: ( ( 1, 4, 2, 5 ), ( 4, 0, 5, 3 ) )
    %woven = vector.interleave %slice, %mixed : vector<2x2xi32> -> vector<2x4xi32>
    vector.print %woven : vector<2x4xi32>
    // CHECK-NEXT: ( ( 4, 5 ), ( 0, 3 ) )
    %even, %odd = vector.deinterleave %woven : vector<2x4xi32> -> vector<2x2xi32>
    vector.print %odd : vector<2x2xi32>
    // CHECK-NEXT: ( ( 1, 0, 2, 0 ), ( 4, 0, 5, 0 ) )
    %halves = vector.bitcast %even : vector<2x2xi32> to vector<2x4xi16>
    vector.print %halves : vector<2x4xi16>
    // CHECK-NEXT: ( ( 5, 4 ), ( 2, 1 ) )
    %e:4 = vector.to_elements %slice : vector<2x2xi32>
    %back = vector.from_elements %e#3, %e#2, %e#1, %e#0 : vector<2x2xi32>
    vector.print %back : vector<2x2xi32>
    // CHECK-NEXT: ( ( 3, 4, 5 ), ( 3, 4, 5 ) )
    %one = arith.index_cast %e#0 : i32 to index
    %second = vector.extract %a[%one] : vector<3xi32> from vector<2x3xi32>
    %twice = vector.broadcast %second : vector<3xi32> to vector<2x3xi32>
    vector.print %twice : vector<2x3xi32>
    // CHECK-NEXT: ( ( 0, 1, 2 ), ( 3, 2, 5 ) )
    %changed = vector.insert %e#1, %a[%one, %one] : i32 into vector<2x3xi32>
    vector.print %changed : vector<2x3xi32>
    // CHECK-NEXT: ( 0, 1, 2 )
    %steps = vector.step : vector<3xindex>
    vector.print %steps : vector<3xindex>
    // CHECK-NEXT: ( ( 1, 0, 0 ), ( 0, 0, 0 ) )
    %corner = vector.create_mask %one, %one : vector<2x3xi1>
    vector.print %corner : vector<2x3xi1>
    // CHECK-NEXT: ( ( 1, 1, 0 ), ( 1, 1, 0 ) )
    %left = vector.constant_mask [2, 2] : vector<2x3xi1>
    vector.print %left : vector<2x3xi1>
    // More than one printf takes.
    // CHECK-NEXT: ( {{(5, ){39}5}} )
    %long = vector.broadcast %e#3 : i32 to vector<40xi32>
    vector.print %long : vector<40xi32>
    gpu.terminator
  }
  return
}

#product = {
  iterator_types = ["parallel", "parallel", "reduction"],
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                   affine_map<(m, n, k) -> (m, n)>]
}
#dot = {
  iterator_types = ["reduction", "reduction"],
  indexing_maps = [affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (m, k)>,
                   affine_map<(m, k) -> ()>]
}

func.func @sums(%m: !Numbers) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // CHECK-NEXT: ( ( 1, 2, 3 ), ( 7, 8, 9 ) )
    %a = vector.load %m[%c0, %c1] : !Numbers, vector<2x3xi32>
    vector.print %a : vector<2x3xi32>
    %h = arith.sitofp %a : vector<2x3xi32> to vector<2x3xf16>
    %halves = arith.constant dense<0.5> : vector<2x2xf32>
    // CHECK-NEXT: ( ( 14.5, 50.5 ), ( 50.5, 194.5 ) )
    %p = vector.contract #product %h, %h, %halves : vector<2x3xf16>, vector<2x3xf16> into vector<2x2xf32>
    vector.print %p : vector<2x2xf32>
    // CHECK-NEXT: 308
    %hundred = arith.constant 100 : i32
    %d = vector.contract #dot %a, %a, %hundred : vector<2x3xi32>, vector<2x3xi32> into i32
    vector.print %d : i32
    // CHECK-NEXT: ( ( 2, 6, 12 ), ( 56, 72, 90 ) )
    %f = vector.fma %h, %h, %h : vector<2x3xf16>
    vector.print %f : vector<2x3xf16>
    // CHECK-NEXT: ( 6, 24 )
    %zeros = arith.constant dense<0> : vector<2xi32>
    %rows = vector.multi_reduction <add>, %a, %zeros [1] : vector<2x3xi32> to vector<2xi32>
    vector.print %rows : vector<2xi32>
    // CHECK-NEXT: ( 7, 16, 27 )
    %ones = arith.constant dense<1> : vector<3xi32>
    %columns = vector.multi_reduction <mul>, %a, %ones [0] : vector<2x3xi32> to vector<3xi32>
    vector.print %columns : vector<3xi32>
    // CHECK-NEXT: ( ( 42, 96, 162 ), ( 168, 384, 648 ) )
    %outer = vector.outerproduct %rows, %columns : vector<2xi32>, vector<3xi32>
    vector.print %outer : vector<2x3xi32>
    // CHECK-NEXT: ( ( 1, 3, 6 ), ( 7, 15, 24 ) )
    %scanned, %total = vector.scan <add>, %a, %zeros {inclusive = true, reduction_dim = 1}
      : vector<2x3xi32>, vector<2xi32>
    vector.print %scanned : vector<2x3xi32>
    // CHECK-NEXT: 194.5
    %last = vector.extract %p[1] : vector<2xf32> from vector<2x2xf32>
    %most = vector.reduction <maximumf>, %last : vector<2xf32> into f32
    vector.print %most : f32
    // CHECK-NEXT: 23
    %two = vector.create_mask %c2 : vector<3xi1>
    %some = vector.mask %two { vector.reduction <add>, %columns : vector<3xi32> into i32 }
      : vector<3xi1> -> i32
    vector.print %some : i32
    // CHECK-NEXT: ( 3, 15 )
    %left = vector.create_mask %c2, %c2 : vector<2x3xi1>
    %parts = vector.mask %left {
      vector.multi_reduction <add>, %a, %zeros [1] : vector<2x3xi32> to vector<2xi32>
    } : vector<2x3xi1> -> vector<2xi32>
    vector.print %parts : vector<2xi32>
    // CHECK-NEXT: ( ( 5.5, 23.5 ), ( 23.5, 113.5 ) )
    %short = vector.create_mask %c2, %c2, %c2 : vector<2x2x3xi1>
    %q = vector.mask %short {
      vector.contract #product %h, %h, %halves : vector<2x3xf16>, vector<2x3xf16> into vector<2x2xf32>
    } : vector<2x2x3xi1> -> vector<2x2xf32>
    vector.print %q : vector<2x2xf32>
    gpu.terminator
  }
  return
}

func.func @reads(%m: !Numbers) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %pad = arith.constant -1 : i32
    %pads = arith.constant dense<-1> : vector<3xi32>
    %gap = arith.constant dense<[true, false, true]> : vector<3xi1>
    %offsets = arith.constant dense<[2, 1, 0]> : vector<3xi32>
    // CHECK-NEXT: ( ( 22, 23, -1 ), ( -1, -1, -1 ) )
    %edge = vector.transfer_read %m[%c3, %c4], %pad : !Numbers, vector<2x3xi32>
    vector.print %edge : vector<2x3xi32>
    // CHECK-NEXT: ( ( 7, 13, 19 ), ( 8, 14, 20 ) )
    %turned = vector.transfer_read %m[%c1, %c1], %pad
      {permutation_map = affine_map<(y, x) -> (x, y)>} : !Numbers, vector<2x3xi32>
    vector.print %turned : vector<2x3xi32>
    // CHECK-NEXT: ( ( 7, 7, 7 ), ( 13, 13, 13 ) )
    %spread = vector.transfer_read %m[%c1, %c1], %pad
      {in_bounds = [false, true], permutation_map = affine_map<(y, x) -> (y, 0)>} : !Numbers, vector<2x3xi32>
    vector.print %spread : vector<2x3xi32>
    // CHECK-NEXT: ( 7 )
    %point = vector.transfer_read %m[%c1, %c1], %pad : !Numbers, vector<i32>
    vector.print %point : vector<i32>
    // CHECK-NEXT: ( 6, -1, 8 )
    %region = vector.mask %gap { vector.transfer_read %m[%c1, %c0], %pad : !Numbers, vector<3xi32> }
      : vector<3xi1> -> vector<3xi32>
    vector.print %region : vector<3xi32>
    // CHECK-NEXT: ( 6, -1, 8 )
    %masked = vector.maskedload %m[%c1, %c0], %gap, %pads : !Numbers, vector<3xi1>, vector<3xi32> into vector<3xi32>
    vector.print %masked : vector<3xi32>
    // CHECK-NEXT: ( 6, -1, 7 )
    %expanded = vector.expandload %m[%c1, %c0], %gap, %pads : !Numbers, vector<3xi1>, vector<3xi32> into vector<3xi32>
    vector.print %expanded : vector<3xi32>
    // CHECK-NEXT: ( 8, -1, 6 )
    %gathered = vector.gather %m[%c1, %c0] [%offsets], %gap, %pads
      : !Numbers, vector<3xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
    vector.print %gathered : vector<3xi32>

    %column = memref.subview %m[0, 1] [4, 1] [1, 1] : !Numbers to memref<4xi32, strided<[6], offset: 1>>
    // CHECK-NEXT: ( 7, 13, 19 )
    %down = vector.transfer_read %column[%c1], %pad : memref<4xi32, strided<[6], offset: 1>>, vector<3xi32>
    vector.print %down : vector<3xi32>
    // CHECK-NEXT: ( 19, -1, 7 )
    %up = vector.gather %column[%c1] [%offsets], %gap, %pads
      : memref<4xi32, strided<[6], offset: 1>>, vector<3xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
    vector.print %up : vector<3xi32>
    // CHECK-NEXT: ( 7, -1, 13 )
    %apart = vector.expandload %column[%c1], %gap, %pads
      : memref<4xi32, strided<[6], offset: 1>>, vector<3xi1>, vector<3xi32> into vector<3xi32>
    vector.print %apart : vector<3xi32>

    // CHECK-NEXT: ( 0, 1, 2, 3 )
    %four = memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [1] : !Numbers to memref<4xi32>
    %whole = vector.type_cast %four : memref<4xi32> to memref<vector<4xi32>>
    %all = memref.load %whole[] : memref<vector<4xi32>>
    vector.print %all : vector<4xi32>
    gpu.terminator
  }
  return
}

func.func @writes(%m: !Numbers) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %v = arith.constant dense<[-1, -2, -3]> : vector<3xi32>
    %gap = arith.constant dense<[true, false, true]> : vector<3xi1>
    %offsets = arith.constant dense<[2, 1, 0]> : vector<3xi32>
    %square = arith.constant dense<[[-4, -5], [-6, -7]]> : vector<2x2xi32>
    %places = arith.constant dense<[[1, 0], [2, 5]]> : vector<2x2xindex>
    %three = arith.constant dense<[[true, true], [true, false]]> : vector<2x2xi1>
    vector.maskedstore %m[%c0, %c0], %gap, %v : !Numbers, vector<3xi1>, vector<3xi32>
    vector.compressstore %m[%c1, %c0], %gap, %v : !Numbers, vector<3xi1>, vector<3xi32>
    vector.scatter %m[%c2, %c0] [%offsets], %gap, %v : !Numbers, vector<3xi32>, vector<3xi1>, vector<3xi32>
    vector.scatter %m[%c3, %c0] [%places], %three, %square
      : !Numbers, vector<2x2xindex>, vector<2x2xi1>, vector<2x2xi32>
    vector.store %square, %m[%c0, %c4] : !Numbers, vector<2x2xi32>
    vector.transfer_write %square, %m[%c3, %c4] {permutation_map = affine_map<(y, x) -> (x, y)>}
      : vector<2x2xi32>, !Numbers
    gpu.terminator
  }
  // CHECK-NEXT: ( ( -1, 1, -3, 3, -4, -5 ), ( -1, -3, 8, 9, -6, -7 ), ( -3, 13, -1, 15, 16, 17 ), ( -5, -4, -6, 21, -4, -6 ) )
  %pad = arith.constant 0 : i32
  %all = vector.transfer_read %m[%c0, %c0], %pad : !Numbers, vector<4x6xi32>
  vector.print %all : vector<4x6xi32>
  return
}

// A memref gives each of these a byte, and one of LLVM's vectors only a bit.
func.func @flags() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %flags = gpu.alloc host_shared () : memref<3xi1>
  %none = arith.constant dense<false> : vector<3xi1>
  vector.store %none, %flags[%c0] : memref<3xi1>, vector<3xi1>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %last = arith.constant dense<[false, false, true]> : vector<3xi1>
    vector.transfer_write %last, %flags[%c0] : vector<3xi1>, memref<3xi1>
    gpu.terminator
  }
  // CHECK-NEXT: 1
  %flag = memref.load %flags[%c2] : memref<3xi1>
  vector.print %flag : i1
  return
}

func.func @main() {
  %m = call @numbers() : () -> !Numbers
  call @shapes(%m) : (!Numbers) -> ()
  call @sums(%m) : (!Numbers) -> ()
  call @reads(%m) : (!Numbers) -> ()
  call @writes(%m) : (!Numbers) -> ()
  call @flags() : () -> ()
  return
}
