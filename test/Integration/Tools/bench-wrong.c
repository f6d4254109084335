// A runtime whose memref operations do nothing fails mgpu-bench.
// REQUIRES: cpu
// RUN: %cc -shared -fPIC %s -Wl,--no-as-needed %link_mgpu -o %t.so
// RUN: not mgpu-bench --quick --filter memref/fill --library %t.so > %t
// RUN: FileCheck %s < %t
// CHECK: memref/fill FAILED: wrong result

#include "mgpu/MemRef.h"

MgpuStream mgpuMemRefFill(int64_t rank, const MgpuMemRef *destination,
                          const void *pattern, int64_t elementBytes,
                          MgpuStream stream) {
  return stream;
}
