#include "mgpu/Dense.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;

static MgpuStream multiply(const char *entryPoint, const dense::Call &call) {
  ScopedContext(entryPoint).run([&](Runtime &runtime) {
    runtime.denseProducts.multiply(call);
  });
  return call.stream;
}

MgpuStream mgpuDenseMatMul(int64_t destinationRank,
                           const MgpuMemRef *destination, int64_t leftRank,
                           const MgpuMemRef *left, int64_t rightRank,
                           const MgpuMemRef *right, int32_t destinationType,
                           int32_t type, int32_t flags, MgpuStream stream) {
  return multiply(__func__, {.operands = {{{destinationRank, destination},
                                           {leftRank, left},
                                           {rightRank, right}}},
                             .resultType = destinationType,
                             .type = type,
                             .flags = flags,
                             .stream = stream});
}

MgpuStream mgpuDenseConv2D(int64_t destinationRank,
                           const MgpuMemRef *destination, int64_t inputRank,
                           const MgpuMemRef *input, int64_t filterRank,
                           const MgpuMemRef *filter, int64_t strideY,
                           int64_t strideX, int64_t dilationY,
                           int64_t dilationX, int64_t paddingY,
                           int64_t paddingX, int32_t type, int32_t flags,
                           MgpuStream stream) {
  return multiply(__func__, {.operands = {{{destinationRank, destination},
                                           {inputRank, input},
                                           {filterRank, filter}}},
                             .resultType = type,
                             .type = type,
                             .flags = flags,
                             .windows = {{{{strideY, dilationY, paddingY},
                                           {strideX, dilationX, paddingX}}}},
                             .stream = stream});
}

void mgpuDenseWarmUp(int32_t convolutions) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    dense::warmUp(runtime.devices, convolutions != 0);
  });
}
