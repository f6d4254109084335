/* Makes calls that are refused, then one that is not, and leaves a group open.
 */

#include "ranks.h"

int main(void) {
  MgpuComm comm = mgpuCommWorld(), gone = mgpuCommSplit(comm, 0, 0);
  Row four = onDevice(4, 1), three = onDevice(3, 1), wild = four,
      repeated = four;
  int32_t word = 0;
  Row onHost = rowOf(&word, 1, 1);
  const char id[MGPU_COMM_ID_BYTES] = {0};
  wild.size = 1 << 20;
  repeated.stride = 0;
  mgpuCommDestroy(gone);

  addUp(four, gone);
  mgpuCommAllGather(1, &four.head, 1, &three.head, MGPU_TYPE_I32, comm, NULL);
  addUp(wild, comm);
  addUp(repeated, comm);
  mgpuCommBroadcast(1, &four.head, 9, 0, comm, NULL);
  mgpuCommAllReduce(1, &four.head, 1, &four.head, MGPU_TYPE_I32,
                    MGPU_REDUCE_ATOMIC, comm, NULL);
  mgpuCommBroadcast(1, &four.head, MGPU_TYPE_I32, 1, comm, NULL);
  mgpuCommSend(1, &four.head, MGPU_TYPE_I32, 0, comm, NULL);
  mgpuCommGroupEnd(NULL);
  mgpuCommGroupBegin();
  addUp(four, comm);
  mgpuCommGroupEnd(NULL);
  mgpuCommFromId(id, 0, 1);
  mgpuCommFromId(id, 2, 2);
  mgpuCommDestroy(comm);
  mgpuGraphBegin();
  addUp(onHost, comm);
  mgpuGraphEnd();
  printf("%d\n", sumOf(5, comm));
  mgpuCommGroupBegin();
  mgpuCommSend(1, &four.head, MGPU_TYPE_I32, 0, comm, NULL);
  return 0;
}
