// Closing the library loses nothing, and leaves no dangling exit handler.
// RUN: %cc %s -ldl -o %t
// RUN: %t %mlir_cuda_runtime 2>&1 | FileCheck %s --implicit-check-not={{.}}

#include <dlfcn.h>
#include <mgpu/mgpu.h>
#include <stdio.h>

#define CALL(name) (__extension__(__typeof__(&(name))) dlsym(library, #name))

int main(int argc, char **argv) {
  void *library = dlopen(argv[argc - 1], RTLD_NOW);
  MgpuStream stream = CALL(mgpuStreamCreate)();
  void *block = CALL(mgpuMemAlloc)(4, stream, /*hostShared=*/0);
  CALL(mgpuMemset32)(block, 42, 1, stream);
  dlclose(library);

  library = dlopen(argv[argc - 1], RTLD_NOW);
  int value = 0;
  CALL(mgpuMemcpy)(&value, block, sizeof value, stream);
  CALL(mgpuMemFree)(block, stream);
  dlclose(library);
  // CHECK: value 42
  printf("value %d\n", value);
  return 0;
}
