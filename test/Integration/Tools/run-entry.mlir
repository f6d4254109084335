// The entry function's result is the exit status, and --entry chooses the function.
// DEFINE: %{status} = bash -c '"$@" 2>&1; echo "status $?"' -
// DEFINE: %{check} = FileCheck %s --match-full-lines --implicit-check-not={{.}} --check-prefix

// RUN: %{status} mgpu-run %s | %{check}=MAIN
// RUN: mgpu-run %s -o %t
// RUN: %{status} %t | %{check}=MAIN
// MAIN: main
// MAIN-NEXT: status 7
func.func @main() -> i32 {
  vector.print str "main\n"
  %status = arith.constant 7 : i32
  return %status : i32
}

// RUN: %{status} mgpu-run %s --entry calls_main | %{check}=VOID
// RUN: mgpu-run %s --entry calls_main -o %t
// RUN: %{status} %t | %{check}=VOID
// VOID: main
// VOID-NEXT: status 0
func.func @calls_main() {
  %ignored = call @main() : () -> i32
  return
}

// RUN: %{status} mgpu-run %s --entry wide | %{check}=WIDE
// WIDE: status 9
func.func private @wide() -> index {
  %status = arith.constant 9 : index
  return %status : index
}

// RUN: %{status} mgpu-run %s --entry exits | %{check}=EXIT
// EXIT: leaving
// EXIT-NEXT: status 3
func.func private @exit(i32)
func.func @exits() {
  %cell = gpu.alloc () : memref<i32>
  vector.print str "leaving\n"
  %status = arith.constant 3 : i32
  call @exit(%status) : (i32) -> ()
  return
}

// RUN: %if !compute-sanitizer %{ %{status} mgpu-run %s --entry fails | %{check}=FAILS %}
// FAILS: mgpu: error in mgpuMemAlloc: out of memory {{.*}}
// FAILS-NEXT: status 1
func.func @fails() {
  %huge = gpu.alloc () : memref<1125899906842624xi8>
  gpu.dealloc %huge : memref<1125899906842624xi8>
  return
}

// RUN: %{status} mgpu-run %s --entry takes | %{check}=TAKES
// TAKES: mgpu-run: @takes takes 1 argument (i32), but there are 0 --input
// TAKES-NEXT: status 1
func.func @takes(%argument: i32) {
  return
}

// RUN: %{status} mgpu-run %s --entry real | %{check}=REAL
// REAL: 0.5
// REAL-NEXT: status 0
// RUN: %{status} mgpu-run %s --entry real -o %t | %{check}=LINKED
// LINKED: mgpu-run: the entry function @real of an executable must take no arguments, {{.*}}
// LINKED-NEXT: status 1
func.func @real() -> f32 {
  %half = arith.constant 0.5 : f32
  return %half : f32
}

// RUN: %{status} mgpu-run %s --entry absent | %{check}=ABSENT
// ABSENT: mgpu-run: the program has no entry function @absent; choose one of @main, @calls_main, {{.*}} with --entry
// ABSENT-NEXT: status 1
