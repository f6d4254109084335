// The headers are C99, and calls work before main and after it.
// RUN: %cc %s %link_mgpu -o %t
// RUN: %t 2>&1 | FileCheck %s --match-full-lines --implicit-check-not={{.}}

#include <mgpu/mgpu.h>
#include <stdio.h>

static MgpuStream stream;
static void *block;

__attribute__((constructor)) static void start(void) {
  stream = mgpuStreamCreate();
  block = mgpuMemAlloc(4, stream, /*hostShared=*/0);
  mgpuMemset32(block, 42, 1, stream);
}

int main(void) {
  int value = 0;
  mgpuMemcpy(&value, block, sizeof value, stream);
  // CHECK: main 42
  printf("main %d\n", value);
  return 0;
}

__attribute__((destructor)) static void finish(void) {
  mgpuMemFree(block, stream);
  mgpuStreamSynchronize(stream);
  mgpuStreamDestroy(stream);
  // CHECK-NEXT: finished
  puts("finished");
}
