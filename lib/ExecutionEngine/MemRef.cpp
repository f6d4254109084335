#include "mgpu/MemRef.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;
using memrefs::Action;

static MgpuStream perform(const char *entryPoint, const memrefs::Call &call) {
  ScopedContext(entryPoint).run([&](Runtime &runtime) {
    runtime.memRefOperations.perform(call);
  });
  return call.stream;
}

MgpuStream mgpuMemRefCopy(int64_t destinationRank,
                          const MgpuMemRef *destination, int64_t sourceRank,
                          const MgpuMemRef *source, int64_t elementBytes,
                          MgpuStream stream) {
  return perform(__func__, {.kind = Action::Copy,
                            .destination = {destinationRank, destination},
                            .source = {sourceRank, source},
                            .elementBytes = elementBytes,
                            .stream = stream});
}

MgpuStream mgpuMemRefCopyBatch(int64_t count, int64_t rank,
                               const MgpuMemRef *destinations,
                               const MgpuMemRef *sources, int64_t elementBytes,
                               MgpuStream stream) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    runtime.batches.copy(count, rank, destinations, sources, elementBytes,
                         stream);
  });
  return stream;
}

MgpuStream mgpuMemRefFill(int64_t rank, const MgpuMemRef *destination,
                          const void *pattern, int64_t elementBytes,
                          MgpuStream stream) {
  return perform(__func__, {.kind = Action::Fill,
                            .destination = {rank, destination},
                            .elementBytes = elementBytes,
                            .pattern = pattern,
                            .stream = stream});
}

MgpuStream mgpuMemRefGather(int64_t destinationRank,
                            const MgpuMemRef *destination, int64_t sourceRank,
                            const MgpuMemRef *source, int64_t indicesRank,
                            const MgpuMemRef *indices, int64_t elementBytes,
                            int64_t indexBytes, MgpuStream stream) {
  return perform(__func__, {.kind = Action::Copy,
                            .indexed = kernels::Source,
                            .destination = {destinationRank, destination},
                            .source = {sourceRank, source},
                            .indices = {indicesRank, indices},
                            .elementBytes = elementBytes,
                            .indexBytes = indexBytes,
                            .stream = stream});
}

MgpuStream mgpuMemRefScatter(int64_t destinationRank,
                             const MgpuMemRef *destination, int64_t sourceRank,
                             const MgpuMemRef *source, int64_t indicesRank,
                             const MgpuMemRef *indices, int64_t elementBytes,
                             int64_t indexBytes, MgpuStream stream) {
  return perform(__func__, {.kind = Action::Copy,
                            .indexed = kernels::Destination,
                            .destination = {destinationRank, destination},
                            .source = {sourceRank, source},
                            .indices = {indicesRank, indices},
                            .elementBytes = elementBytes,
                            .indexBytes = indexBytes,
                            .stream = stream});
}

MgpuStream mgpuMemRefReduce(int64_t destinationRank,
                            const MgpuMemRef *destination, int64_t sourceRank,
                            const MgpuMemRef *source, int32_t type,
                            int32_t reduction, MgpuStream stream) {
  return perform(__func__, {.kind = Action::Reduce,
                            .destination = {destinationRank, destination},
                            .source = {sourceRank, source},
                            .type = type,
                            .reduction = reduction,
                            .stream = stream});
}

MgpuStream mgpuMemRefScatterReduce(
    int64_t destinationRank, const MgpuMemRef *destination, int64_t sourceRank,
    const MgpuMemRef *source, int64_t indicesRank, const MgpuMemRef *indices,
    int32_t type, int32_t reduction, int64_t indexBytes, MgpuStream stream) {
  return perform(__func__, {.kind = Action::Reduce,
                            .indexed = kernels::Destination,
                            .destination = {destinationRank, destination},
                            .source = {sourceRank, source},
                            .indices = {indicesRank, indices},
                            .indexBytes = indexBytes,
                            .type = type,
                            .reduction = reduction,
                            .stream = stream});
}
