/* Makes communicators in each way. The argument says how MPI is started. */

#include "ranks.h"

#include <dlfcn.h>

/* Open MPI's. */
extern char ompi_mpi_comm_world; /* NOLINT(readability-identifier-naming) */
int MPI_Init(int *, char ***);
int MPI_Finalize(void);

typedef struct {
  char bytes[MGPU_COMM_ID_BYTES];
} Id;

static Id shareId(MgpuComm world, int root) {
  Id id = {{0}};
  Row row = rowOf(&id, sizeof id, 1);
  if (mgpuCommRank(world) == root)
    mgpuCommNewId(&id);
  mgpuCommBroadcast(1, &row.head, MGPU_TYPE_I8, root, world, NULL);
  return id;
}

/* Into the even and the odd ranks, each backwards, but without rank 0. */
static void trySplit(MgpuComm comm) {
  const int rank = mgpuCommRank(comm);
  MgpuComm part = mgpuCommSplit(comm, rank == 0 ? -1 : rank % 2, -rank);
  REQUIRE((part == 0) == (rank == 0));
  if (part) {
    REQUIRE(mgpuCommSize(part) == (rank == 2 ? 1 : 2));
    REQUIRE(mgpuCommRank(part) == (rank == 1));
    REQUIRE(sumOf(rank, part) == (rank == 2 ? 2 : 4));
  }
  mgpuCommDestroy(part);
}

static void tryBorrowing(MgpuComm world) {
  void *library = dlopen("libnccl.so.2", RTLD_NOW), *nccl = NULL;
  int (*join)(void **, int, Id, int) = NULL, (*destroy)(void *) = NULL;
  *(void **)&join = dlsym(library, "ncclCommInitRank");
  *(void **)&destroy = dlsym(library, "ncclCommDestroy");
  REQUIRE(join(&nccl, 4, shareId(world, 0), mgpuCommRank(world)) == 0);
  MgpuComm comm = mgpuCommFromNccl(nccl);
  REQUIRE(sumOf(mgpuCommRank(comm), comm) == 6);
  mgpuCommDestroy(comm);
  REQUIRE(destroy(nccl) == 0);
}

int main(int argc, char **argv) {
  const int isHosts = argc > 1 && strcmp(argv[1], "host") == 0;
  if (isHosts)
    MPI_Init(NULL, NULL);
  MgpuComm world = mgpuCommWorld();
  const int rank = mgpuCommRank(world);
  REQUIRE(world == mgpuCommWorld() && mgpuCommSize(world) == 4);
  trySplit(world);

  void *handle = &ompi_mpi_comm_world;
  MgpuComm comm = mgpuCommFromMpi((void *)&handle);
  REQUIRE(comm != world && mgpuCommRank(comm) == rank &&
          sumOf(rank, comm) == 6);
  mgpuCommDestroy(comm);

  const Id id = shareId(world, 1);
  comm = mgpuCommFromId(&id, 3 - rank, 4);
  REQUIRE(mgpuCommRank(comm) == 3 - rank && sumOf(rank, comm) == 6);
  trySplit(comm);
  if (!isHosts) {
    /* A graph outlives its communicator. */
    Row row = onDevice(1, 1);
    mgpuGraphBegin();
    addUp(row, comm);
    MgpuGraph graph = mgpuGraphEnd();
    mgpuCommDestroy(comm);
    mgpuGraphLaunch(graph, NULL);
    REQUIRE(firstOf(row) == 4);
    mgpuGraphDestroy(graph);
  }
  if (strcmp(mgpuGetDeviceInfo(MGPU_THREAD_DEVICE)->backend, "cuda") == 0)
    tryBorrowing(world);
  if (sumOf(1, world) == 4 && rank == 0)
    puts("all are right");
  return isHosts ? MPI_Finalize() : 0;
}
