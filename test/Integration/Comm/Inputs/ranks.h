/* What the C programs of these tests share. */

#include <mgpu/mgpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                     \
  ((condition)                                                                 \
       ? (void)0                                                               \
       : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(2)))

typedef struct {
  MgpuMemRef head;
  int64_t size, stride;
} Row;

static inline Row rowOf(void *data, int64_t size, int64_t stride) {
  Row row = {
      {data, data, stride < 0 && size ? (1 - size) * stride : 0}, size, stride};
  return row;
}

static inline Row onDevice(int64_t count, uint32_t value) {
  Row row = rowOf(mgpuMemAlloc(count * 4, NULL, 0), count, 1);
  mgpuMemset32(row.head.aligned, value, count, NULL);
  mgpuStreamSynchronize(NULL);
  return row;
}

static inline int32_t firstOf(Row row) {
  int32_t value = 0;
  mgpuMemcpy(&value, row.head.aligned, sizeof value, NULL);
  mgpuStreamSynchronize(NULL);
  return value;
}

static inline void addUp(Row row, MgpuComm comm) {
  mgpuCommAllReduce(1, &row.head, 1, &row.head, MGPU_TYPE_I32, MGPU_REDUCE_ADD,
                    comm, NULL);
}

static inline int32_t sumOf(int32_t own, MgpuComm comm) {
  Row row = onDevice(1, own);
  addUp(row, comm);
  own = firstOf(row);
  mgpuMemFree(row.head.aligned, NULL);
  return own;
}
