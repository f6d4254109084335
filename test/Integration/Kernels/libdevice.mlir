// A sample of libdevice's directed roundings and integer functions.
// REQUIRES: kernels, ptxas
// RUN: %lower %s | %run | FileCheck %s

module attributes {gpu.container_module} {
gpu.module @kernels {
  llvm.func @__nv_fdiv_rd(f32, f32) -> f32
  llvm.func @__nv_fdiv_ru(f32, f32) -> f32
  llvm.func @__nv_fsub_rz(f32, f32) -> f32
  llvm.func @__nv_int2float_rd(i32) -> f32
  llvm.func @__nv_float2int_ru(f32) -> i32
  llvm.func @__nv_mulhi(i32, i32) -> i32
  llvm.func @__nv_umulhi(i32, i32) -> i32
  llvm.func @__nv_byte_perm(i32, i32, i32) -> i32

  gpu.func @sample(%one: f32, %three: f32, %bits: i32, %minus: i32) kernel {
    %down = llvm.call @__nv_fdiv_rd(%one, %three) : (f32, f32) -> f32
    %up = llvm.call @__nv_fdiv_ru(%one, %three) : (f32, f32) -> f32
    %less = llvm.call @__nv_fsub_rz(%three, %down) : (f32, f32) -> f32
    // CHECK: 0.333333313 0.333333343 2.66666651
    gpu.printf "%.9g %.9g %.9g\n", %down, %up, %less : f32, f32, f32
    %real = llvm.call @__nv_int2float_rd(%bits) : (i32) -> f32
    %ceiling = llvm.call @__nv_float2int_ru(%down) : (f32) -> i32
    // CHECK-NEXT: 305419872 1
    gpu.printf "%.0f %d\n", %real, %ceiling : f32, i32
    %selector = arith.constant 0x4013 : i32
    %signed = llvm.call @__nv_mulhi(%bits, %minus) : (i32, i32) -> i32
    %unsigned = llvm.call @__nv_umulhi(%bits, %minus) : (i32, i32) -> i32
    %bytes = llvm.call @__nv_byte_perm(%bits, %minus, %selector) : (i32, i32, i32) -> i32
    // CHECK-NEXT: ffffffff 12345677 fe785612
    gpu.printf "%x %x %x\n", %signed, %unsigned, %bytes : i32, i32, i32
    gpu.return
  }
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %three = arith.constant 3.0 : f32
  %bits = arith.constant 0x12345678 : i32
  %minus = arith.constant -2 : i32
  gpu.launch_func @kernels::@sample blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    args(%one : f32, %three : f32, %bits : i32, %minus : i32)
  return
}
}
