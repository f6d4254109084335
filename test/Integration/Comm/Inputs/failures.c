/* Two ranks, of which the second does what the argument says. */

#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include "ranks.h"

#include <signal.h>
#include <unistd.h>

static void print(const MgpuError *error, void *unused) {
  (void)unused;
  printf("%s gives %d: %s\n", error->entryPoint, error->code, error->message);
  fflush(stdout);
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  const char *what = argv[1], *launched = getenv("OMPI_COMM_WORLD_RANK");
  if (!strcmp(what, "absent") && launched && *launched == '1')
    sleep(60);
  MgpuComm comm = mgpuCommWorld();
  const int isSecond = mgpuCommRank(comm);
  Row row = onDevice(1024, 1), half = row;
  half.size = 512;
  if (strcmp(what, "unconnected") != 0)
    REQUIRE(sumOf(1, comm) == 2);
  MgpuGraph graph = NULL;
  if (!strcmp(what, "graph") || !strcmp(what, "handled")) {
    mgpuGraphBegin();
    addUp(row, comm);
    graph = mgpuGraphEnd();
  }
  if (!strcmp(what, "handled") && !isSecond)
    mgpuSetErrorHandler(print, NULL);

  if (!strcmp(what, "pair") && isSecond)
    mgpuCommSend(1, &half.head, MGPU_TYPE_I32, 0, comm, NULL);
  else if (!strcmp(what, "pair"))
    mgpuCommReceive(1, &row.head, MGPU_TYPE_I32, 1, comm, NULL);
  else if (!isSecond)
    !strcmp(what, "graph") ? (void)mgpuGraphLaunch(graph, NULL)
                           : addUp(row, comm);
  else if (!strcmp(what, "killed"))
    sleep(1), raise(SIGKILL);
  else if (!strcmp(what, "count"))
    addUp(half, comm);
  else if (!strcmp(what, "type"))
    mgpuCommAllReduce(1, &row.head, 1, &row.head, MGPU_TYPE_F32,
                      MGPU_REDUCE_ADD, comm, NULL);
  else if (!strcmp(what, "split"))
    mgpuCommSplit(comm, 0, 0);
  else if (!strcmp(what, "operation"))
    mgpuCommBroadcast(1, &row.head, MGPU_TYPE_I32, 1, comm, NULL);
  else
    sleep(60);
  /* The driver may hold its locks through these waits. */
  if (!strcmp(what, "download"))
    firstOf(row);
  if (!strcmp(what, "free"))
    mgpuMemFree(row.head.aligned, NULL), mgpuMemTrim();
  mgpuStreamSynchronize(NULL);
  if (!strcmp(what, "handled")) {
    addUp(row, comm);
    mgpuGraphLaunch(graph, NULL);
    printf("the device still works: %d\n", firstOf(onDevice(1, 7)));
    return 3;
  }
  if (!isSecond)
    puts("went on");
  return 0;
}
