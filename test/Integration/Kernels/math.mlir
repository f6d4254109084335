// The math operations that become calls of libdevice give what the host gives.
// REQUIRES: kernels, cpu || ptxas
// DEFINE: %{check} = mlir-opt --convert-math-to-libm --convert-to-llvm | %run | FileCheck %s
// DEFINE: %{f64} = sed -e 's/^!float = f32/!float = f64/' -e 's/1.0e-5/1.0e-13/' %s
// MLIR links libdevice in if CUDA_ROOT names a toolkit.
// RUN: %if ptxas %{ %lower %s | %{check} %}
// RUN: %if ptxas %{ %{f64} | %lower | %{check} %}
// RUN: %if cpu %{ env CUDA_ROOT= %lower %s | %{check} %}
// RUN: %if cpu %{ %{f64} | env CUDA_ROOT= %lower | %{check} %}

!float = f32
!inputs = memref<16x!float>
!results = memref<16x40x!float>

// From 1e6 on, sin, cos and tan take libdevice's slow path, which has inline PTX.
memref.global constant @inputs : !inputs = dense<[
  0.0, 0.001, 0.3, -0.75, 1.0, 1.5, 2.5, -7.25, 40.0, 1.0e6, -3.0e9, 1.0e15, 1.0e22, 3.0e38,
  -1.0, -0.5]>

// Outlining copies this for the device, and the host keeps it too.
func.func @compute(%inputs: !inputs, %results: !results, %i: index) {
  %x = memref.load %inputs[%i] : !inputs
  %next = affine.apply affine_map<(i) -> ((i + 3) mod 16)>(%i)
  %y = memref.load %inputs[%next] : !inputs
  %n = arith.index_cast %i : index to i32
  %absf = math.absf %x : !float
  %acos = math.acos %x : !float
  %acosh = math.acosh %x : !float
  %asin = math.asin %x : !float
  %asinh = math.asinh %x : !float
  %atan = math.atan %x : !float
  %atanh = math.atanh %x : !float
  %cbrt = math.cbrt %x : !float
  %ceil = math.ceil %x : !float
  %cos = math.cos %x : !float
  %cosh = math.cosh %x : !float
  %erf = math.erf %x : !float
  %erfc = math.erfc %x : !float
  %exp = math.exp %x : !float
  %exp2 = math.exp2 %x : !float
  %expm1 = math.expm1 %x : !float
  %floor = math.floor %x : !float
  %log = math.log %x : !float
  %log10 = math.log10 %x : !float
  %log1p = math.log1p %x : !float
  %log2 = math.log2 %x : !float
  %round = math.round %x : !float
  %roundeven = math.roundeven %x : !float
  %rsqrt = math.rsqrt %x : !float
  %sin = math.sin %x : !float
  %sinh = math.sinh %x : !float
  %sqrt = math.sqrt %x : !float
  %tan = math.tan %x : !float
  %tanh = math.tanh %x : !float
  %trunc = math.trunc %x : !float
  %atan2 = math.atan2 %x, %y : !float
  %copysign = math.copysign %x, %y : !float
  %powf = math.powf %x, %y : !float
  %most = arith.maxnumf %x, %y : !float
  %fma = math.fma %x, %y, %x : !float
  %fpowi = math.fpowi %x, %n : !float, i32
  %sine, %cosine = math.sincos %x : !float
  %isnan = math.isnan %log : !float
  %nan = arith.uitofp %isnan : i1 to !float
  %isfinite = math.isfinite %log : !float
  %finite = arith.uitofp %isfinite : i1 to !float
  %all = vector.from_elements
    %absf, %acos, %acosh, %asin, %asinh, %atan, %atanh, %cbrt, %ceil, %cos, %cosh, %erf, %erfc,
    %exp, %exp2, %expm1, %floor, %log, %log10, %log1p, %log2, %round, %roundeven, %rsqrt, %sin,
    %sinh, %sqrt, %tan, %tanh, %trunc, %atan2, %copysign, %powf, %fma, %fpowi, %sine, %cosine,
    %nan, %most, %finite : vector<40x!float>
  %c0 = arith.constant 0 : index
  vector.store %all, %results[%i, %c0] : !results, vector<40x!float>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c40 = arith.constant 40 : index
  %one = arith.constant 1.0 : !float
  %tolerance = arith.constant 1.0e-5 : !float
  %constants = memref.get_global @inputs : !inputs
  %inputs = gpu.alloc host_shared () : !inputs
  memref.copy %constants, %inputs : !inputs to !inputs
  %device = gpu.alloc host_shared () : !results
  %host = memref.alloc() : !results
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c16, %sy = %c1, %sz = %c1) {
    func.call @compute(%inputs, %device, %tx) : (!inputs, !results, index) -> ()
    // MLIR cannot lower math.isinf for the host.
    %x = memref.load %inputs[%tx] : !inputs
    %inverse = arith.divf %one, %x : !float
    %isInfinite = math.isinf %inverse : !float
    %isZero = arith.cmpi eq, %tx, %c0 : index
    %agree = arith.cmpi eq, %isInfinite, %isZero : i1
    cf.assert %agree, "only 1 / 0 is infinite"
    gpu.terminator
  }
  scf.for %i = %c0 to %c16 step %c1 {
    func.call @compute(%inputs, %host, %i) : (!inputs, !results, index) -> ()
    scf.for %op = %c0 to %c40 step %c1 {
      %got = memref.load %device[%i, %op] : !results
      %want = memref.load %host[%i, %op] : !results
      %difference = arith.subf %got, %want : !float
      %error = math.absf %difference : !float
      %size = math.absf %want : !float
      %scale = arith.addf %size, %one : !float
      %relative = arith.divf %error, %scale : !float
      %close = arith.cmpf ole, %relative, %tolerance : !float
      %equal = arith.cmpf oeq, %got, %want : !float
      %gotNan = arith.cmpf uno, %got, %got : !float
      %wantNan = arith.cmpf uno, %want, %want : !float
      %bothNan = arith.andi %gotNan, %wantNan : i1
      %same = arith.ori %equal, %bothNan : i1
      %good = arith.ori %same, %close : i1
      scf.if %good {
      } else {
        %where = vector.from_elements %i, %op : vector<2xindex>
        %values = vector.from_elements %got, %want : vector<2x!float>
        vector.print %where : vector<2xindex>
        vector.print %values : vector<2x!float>
      }
    }
  }
  // CHECK-NOT: {{.}}
  // CHECK: {{^}}compared
  vector.print str "compared\n"
  return
}
