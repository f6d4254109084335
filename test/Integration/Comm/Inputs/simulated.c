/* Reduces each type on one rank. The simulated NCCL takes 13 and 14 elements as
   requests to block and to fail. */

#include "ranks.h"

static MgpuComm join(void) {
  char id[MGPU_COMM_ID_BYTES];
  mgpuCommNewId(id);
  return mgpuCommFromId(id, 0, 1);
}

int main(void) {
  static const int32_t cases[][2] = {{MGPU_TYPE_I8, MGPU_REDUCE_MIN},
                                     {MGPU_TYPE_I8, MGPU_REDUCE_UNSIGNED_MIN},
                                     {MGPU_TYPE_I32, MGPU_REDUCE_MAX},
                                     {MGPU_TYPE_I32, MGPU_REDUCE_UNSIGNED_MAX},
                                     {MGPU_TYPE_I64, MGPU_REDUCE_MULTIPLY},
                                     {MGPU_TYPE_I64, MGPU_REDUCE_UNSIGNED_MAX},
                                     {MGPU_TYPE_F16, MGPU_REDUCE_ADD},
                                     {MGPU_TYPE_BF16, MGPU_REDUCE_ADD},
                                     {MGPU_TYPE_F32, MGPU_REDUCE_ADD},
                                     {MGPU_TYPE_F64, MGPU_REDUCE_MULTIPLY}};
  MgpuComm comm = join();
  Row row = onDevice(16, 7);
  row.size = 2;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i)
    mgpuCommAllReduce(1, &row.head, 1, &row.head, cases[i][0], cases[i][1],
                      comm, NULL);
  REQUIRE(firstOf(row) == 7);
  mgpuCommDestroy(comm);

  comm = join();
  row.size = 14;
  addUp(row, comm);
  addUp(row, comm);

  row.size = 13;
  addUp(row, join());
  return 0;
}
