// --pipeline runs the user's passes first. Here they turn linalg into a kernel.
// REQUIRES: kernels
// DEFINE: %{check} = 2>&1 | FileCheck %s --match-full-lines --implicit-check-not={{.}}
// DEFINE: %{flags} = --convert-linalg-to-parallel-loops --gpu-map-parallel-loops \
// DEFINE:   --convert-parallel-loops-to-gpu
// DEFINE: %{passes} = func.func(convert-linalg-to-parallel-loops,gpu-map-parallel-loops),convert-parallel-loops-to-gpu

// RUN: mgpu-run %s --pipeline '%{flags}' %{check}
// RUN: mgpu-run %s --pipeline '%{passes}' %{check}
// RUN: mgpu-run %s --pipeline 'builtin.module(%{passes})' %{check}
// RUN: mgpu-run %s --pipeline="--pass-pipeline='builtin.module(%{passes})'" %{check}

// They may lower all the way, and --verbose then gives commands that work too.
// RUN: mgpu-run %s --verbose 2> %t.sh --pipeline '%{flags} \
// RUN:   --gpu-lower-to-nvvm-pipeline="cubin-chip=sm_70 cubin-format=%gpu_compilation_format"' \
// RUN:   | FileCheck %s
// RUN: bash %t.sh %{check}

// RUN: not mgpu-run %s --pipeline=--no-such-pass 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: mgpu-run: cannot use the passes: {{.*}}'no-such-pass' does not refer to a registered pass

!data = memref<4xi32>

func.func @main() {
  %c0 = arith.constant 0 : index
  %values = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
  %data = gpu.alloc host_shared () : !data
  vector.store %values, %data[%c0] : !data, vector<4xi32>
  linalg.mul ins(%data, %data : !data, !data) outs(%data : !data)
  // CHECK: ( 1, 4, 9, 16 )
  %squares = vector.load %data[%c0] : !data, vector<4xi32>
  vector.print %squares : vector<4xi32>
  return
}
