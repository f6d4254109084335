#include "mgpu/Comm.h"

#include "ExecutionEngine/ScopedContext.h"
#include "Support/Undo.h"

using namespace mgpu;
using backend::Collective;

static_assert(sizeof(backend::NcclId) == MGPU_COMM_ID_BYTES);

MgpuComm mgpuCommWorld() {
  return ScopedContext(__func__).run(
      [](Runtime &runtime) { return runtime.communicators.world(); });
}

MgpuComm mgpuCommFromMpi(const void *mpiComm) {
  return ScopedContext(__func__).run(
      [&](Runtime &runtime) { return runtime.communicators.fromMpi(mpiComm); });
}

void mgpuCommNewId(void *id) {
  ScopedContext(__func__).run(
      [&](Runtime &runtime) { runtime.communicators.newId(id); });
}

MgpuComm mgpuCommFromId(const void *id, int32_t rank, int32_t size) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return runtime.communicators.fromId(id, rank, size);
  });
}

MgpuComm mgpuCommFromNccl(void *ncclComm) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return runtime.communicators.fromNccl(ncclComm);
  });
}

MgpuComm mgpuCommSplit(MgpuComm comm, int32_t color, int32_t key) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return runtime.communicators.split(comm, color, key);
  });
}

void mgpuCommDestroy(MgpuComm comm) {
  ScopedContext(__func__, ScopedContext::Teardown).run([&](Runtime &runtime) {
    runtime.communicators.destroy(comm);
  });
}

int32_t mgpuCommRank(MgpuComm comm) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return runtime.communicators.find(comm)->rank();
  });
}

int32_t mgpuCommSize(MgpuComm comm) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return runtime.communicators.find(comm)->size();
  });
}

static MgpuStream communicate(const char *entryPoint, const comm::Call &call,
                              MgpuComm comm, MgpuStream stream) {
  ScopedContext(entryPoint).run([&](Runtime &runtime) {
    Undo doomGroup(comm::Collectives::noteRefusal);
    runtime.collectives.perform(call, runtime.communicators.find(comm), stream);
  });
  return stream;
}

MgpuStream mgpuCommAllReduce(int64_t destinationRank,
                             const MgpuMemRef *destination, int64_t sourceRank,
                             const MgpuMemRef *source, int32_t type,
                             int32_t reduction, MgpuComm comm,
                             MgpuStream stream) {
  return communicate(__func__,
                     {Collective::AllReduce,
                      {destinationRank, destination},
                      {sourceRank, source},
                      type,
                      reduction},
                     comm, stream);
}

MgpuStream mgpuCommReduceScatter(int64_t destinationRank,
                                 const MgpuMemRef *destination,
                                 int64_t sourceRank, const MgpuMemRef *source,
                                 int32_t type, int32_t reduction, MgpuComm comm,
                                 MgpuStream stream) {
  return communicate(__func__,
                     {Collective::ReduceScatter,
                      {destinationRank, destination},
                      {sourceRank, source},
                      type,
                      reduction},
                     comm, stream);
}

MgpuStream mgpuCommAllGather(int64_t destinationRank,
                             const MgpuMemRef *destination, int64_t sourceRank,
                             const MgpuMemRef *source, int32_t type,
                             MgpuComm comm, MgpuStream stream) {
  return communicate(__func__,
                     {Collective::AllGather,
                      {destinationRank, destination},
                      {sourceRank, source},
                      type},
                     comm, stream);
}

MgpuStream mgpuCommAllToAll(int64_t destinationRank,
                            const MgpuMemRef *destination, int64_t sourceRank,
                            const MgpuMemRef *source, int32_t type,
                            MgpuComm comm, MgpuStream stream) {
  return communicate(__func__,
                     {Collective::AllToAll,
                      {destinationRank, destination},
                      {sourceRank, source},
                      type},
                     comm, stream);
}

MgpuStream mgpuCommBroadcast(int64_t rank, const MgpuMemRef *memref,
                             int32_t type, int32_t root, MgpuComm comm,
                             MgpuStream stream) {
  return communicate(__func__,
                     {.kind = Collective::Broadcast,
                      .destination = {rank, memref},
                      .source = {rank, memref},
                      .type = type,
                      .peer = root},
                     comm, stream);
}

MgpuStream mgpuCommSend(int64_t rank, const MgpuMemRef *source, int32_t type,
                        int32_t peer, MgpuComm comm, MgpuStream stream) {
  return communicate(__func__,
                     {.kind = Collective::Send,
                      .source = {rank, source},
                      .type = type,
                      .peer = peer},
                     comm, stream);
}

MgpuStream mgpuCommReceive(int64_t rank, const MgpuMemRef *destination,
                           int32_t type, int32_t peer, MgpuComm comm,
                           MgpuStream stream) {
  return communicate(__func__,
                     {.kind = Collective::Receive,
                      .destination = {rank, destination},
                      .type = type,
                      .peer = peer},
                     comm, stream);
}

void mgpuCommGroupBegin() {
  ScopedContext(__func__).run(
      [](Runtime &) { comm::Collectives::beginGroup(); });
}

MgpuStream mgpuCommGroupEnd(MgpuStream stream) {
  ScopedContext(__func__).run(
      [&](Runtime &runtime) { runtime.collectives.endGroup(stream); });
  return stream;
}
