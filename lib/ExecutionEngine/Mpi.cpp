#include "mgpu/Mpi.h"

#include "ExecutionEngine/ScopedContext.h"
#include "Runtime/Ops/Comm/MpiReduce.h"

using namespace mgpu;
using backend::Collective;

template <typename Call>
static int32_t succeeds(const char *entryPoint, Call call) {
  return ScopedContext(entryPoint).run([&](Runtime &runtime) {
    call(runtime);
    runtime.communicators.reportFailure(/*isWait=*/false);
    return 1;
  });
}

static MgpuMpiRequest startMessage(const char *entryPoint,
                                   const comm::Call &call, int32_t tag,
                                   MgpuComm comm, MgpuStream stream) {
  return ScopedContext(entryPoint).run([&](Runtime &runtime) {
    return runtime.messages.start(call, tag, runtime.communicators.find(comm),
                                  runtime.target(stream));
  });
}

MgpuMpiRequest mgpuMpiIsend(int64_t rank, const MgpuMemRef *source,
                            int32_t type, int32_t peer, int32_t tag,
                            MgpuComm comm, MgpuStream stream) {
  return startMessage(__func__,
                      {.kind = Collective::Send,
                       .source = {rank, source},
                       .type = type,
                       .peer = peer},
                      tag, comm, stream);
}

MgpuMpiRequest mgpuMpiIrecv(int64_t rank, const MgpuMemRef *destination,
                            int32_t type, int32_t peer, int32_t tag,
                            MgpuComm comm, MgpuStream stream) {
  return startMessage(__func__,
                      {.kind = Collective::Receive,
                       .destination = {rank, destination},
                       .type = type,
                       .peer = peer},
                      tag, comm, stream);
}

int32_t mgpuMpiWait(MgpuMpiRequest request, MgpuStream stream) {
  return succeeds(__func__, [&](Runtime &runtime) {
    runtime.messages.wait(request, runtime.target(stream));
  });
}

int32_t mgpuMpiAllReduce(int64_t destinationRank, const MgpuMemRef *destination,
                         int64_t sourceRank, const MgpuMemRef *source,
                         int32_t type, int32_t reduction, MgpuComm comm,
                         MgpuStream stream) {
  return succeeds(__func__, [&](Runtime &runtime) {
    comm::allReduceAsMpi(runtime.collectives, runtime.messages,
                         {Collective::AllReduce,
                          {destinationRank, destination},
                          {sourceRank, source},
                          type,
                          reduction},
                         runtime.communicators.find(comm),
                         runtime.target(stream));
  });
}

int32_t mgpuMpiBarrier(MgpuComm comm, MgpuStream stream) {
  return succeeds(__func__, [&](Runtime &runtime) {
    const comm::CommunicatorPointer found = runtime.communicators.find(comm);
    const Target target = runtime.target(stream);
    // Another rank may count on work whose wait a batch has dropped.
    target.finish();
    runtime.communicators.assemble(found, {Collective::Barrier}, {}, target);
  });
}

MgpuComm mgpuMpiSplit(int32_t color, int32_t key, int64_t name, MgpuComm comm,
                      MgpuStream stream) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return runtime.communicators.splitOnce(comm, color, key, name, stream);
  });
}

int32_t mgpuMpiFinalize() {
  return succeeds(__func__,
                  [](Runtime &runtime) { runtime.communicators.finalize(); });
}
