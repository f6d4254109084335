// The products of Sparse.h.

#include "mgpu/Sparse.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;

void mgpuCreateSparseEnv() {
  ScopedContext(__func__).run(
      [](Runtime &runtime) { runtime.sparse.warmUp(); });
}

void mgpuCreateSparseLtEnv() {
  ScopedContext(__func__).run(
      [](Runtime &runtime) { runtime.sparse.warmUpStructured(); });
}

// Other threads, and queued work, may still be using the libraries' handles.
void mgpuDestroySparseEnv() {}
void mgpuDestroySparseLtEnv() {}

static intptr_t bufferBytes(const char *entryPoint, const ProductCall &call) {
  return ScopedContext(entryPoint).run([&](Runtime &runtime) {
    return runtime.sparse.bufferBytes(call);
  });
}

static void multiply(const char *entryPoint, const ProductCall &call,
                     void *buffer) {
  ScopedContext(entryPoint).run([&](Runtime &runtime) {
    runtime.sparse.multiply(call, addressOf(buffer));
  });
}

intptr_t mgpuSpMVBufferSize(int32_t modeA, void *a, void *x, void *y,
                            int32_t computeType, MgpuStream stream) {
  return bufferBytes(__func__, {ProductCall::SpMV, modeA, /*modeB=*/0, a, x, y,
                                computeType, stream});
}

void mgpuSpMV(int32_t modeA, void *a, void *x, void *y, int32_t computeType,
              void *buffer, MgpuStream stream) {
  multiply(
      __func__,
      {ProductCall::SpMV, modeA, /*modeB=*/0, a, x, y, computeType, stream},
      buffer);
}

intptr_t mgpuSpMMBufferSize(int32_t modeA, int32_t modeB, void *a, void *b,
                            void *c, int32_t computeType, MgpuStream stream) {
  return bufferBytes(__func__, {ProductCall::SpMM, modeA, modeB, a, b, c,
                                computeType, stream});
}

void mgpuSpMM(int32_t modeA, int32_t modeB, void *a, void *b, void *c,
              int32_t computeType, void *buffer, MgpuStream stream) {
  multiply(__func__,
           {ProductCall::SpMM, modeA, modeB, a, b, c, computeType, stream},
           buffer);
}

intptr_t mgpuSDDMMBufferSize(int32_t modeA, int32_t modeB, void *a, void *b,
                             void *c, int32_t computeType, MgpuStream stream) {
  return bufferBytes(__func__, {ProductCall::SDDMM, modeA, modeB, a, b, c,
                                computeType, stream});
}

void mgpuSDDMM(int32_t modeA, int32_t modeB, void *a, void *b, void *c,
               int32_t computeType, void *buffer, MgpuStream stream) {
  multiply(__func__,
           {ProductCall::SDDMM, modeA, modeB, a, b, c, computeType, stream},
           buffer);
}

void *mgpuSpGEMMCreateDescr(MgpuStream) {
  return ScopedContext(__func__).run(
      [](Runtime &runtime) { return runtime.sparse.createSteps(); });
}

void mgpuSpGEMMDestroyDescr(void *product, MgpuStream) {
  ScopedContext(__func__, ScopedContext::Teardown).run([&](Runtime &runtime) {
    runtime.sparse.destroySteps(product);
  });
}

intptr_t mgpuSpGEMMWorkEstimation(void *product, int32_t modeA, int32_t modeB,
                                  void *a, void *b, void *c,
                                  int32_t computeType, intptr_t bufferBytes,
                                  void *buffer, MgpuStream stream) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return runtime.sparse.takeStep(
        product, SparseProducts::Step::Estimate,
        {ProductCall::SpGEMM, modeA, modeB, a, b, c, computeType, stream},
        addressOf(buffer), bufferBytes);
  });
}

intptr_t mgpuSpGEMMCompute(void *product, int32_t modeA, int32_t modeB, void *a,
                           void *b, void *c, int32_t computeType,
                           intptr_t bufferBytes, void *buffer,
                           MgpuStream stream) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return runtime.sparse.takeStep(
        product, SparseProducts::Step::Compute,
        {ProductCall::SpGEMM, modeA, modeB, a, b, c, computeType, stream},
        addressOf(buffer), bufferBytes);
  });
}

void mgpuSpGEMMCopy(void *product, int32_t modeA, int32_t modeB, void *a,
                    void *b, void *c, int32_t computeType, MgpuStream stream) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    runtime.sparse.copyResult(product, {ProductCall::SpGEMM, modeA, modeB, a, b,
                                        c, computeType, stream});
  });
}

void mgpuCuSparseLtSpMMBufferSize(void *sizes, int32_t modeA, int32_t modeB,
                                  void *a, void *b, void *c,
                                  int32_t computeType, int32_t prune,
                                  MgpuStream stream) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    requireNonNull(sizes, "the place for the sizes");
    std::fill_n(static_cast<size_t *>(sizes), 3, 0);
    if (computeType != 0 && computeType != 1)
      refuse("the compute type is ", computeType, ", not 0 (f16) or 1 (i32)");
    // cuSPARSELt adds up f16 products in f32, and its own numbers have changed.
    auto type =
        computeType == 0 ? backend::ValueType::F32 : backend::ValueType::I32;
    std::ranges::copy(runtime.sparse.planStructured(
                          {ProductCall::Structured, modeA, modeB, handleIn(a),
                           handleIn(b), handleIn(c), int32_t(type), stream},
                          prune),
                      static_cast<size_t *>(sizes));
  });
}

void mgpuCuSparseLtSpMM(void *a, void *b, void *c, void *workspace,
                        void *compressed, void *compressionBuffer,
                        MgpuStream stream) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    runtime.sparse.multiplyStructured({.kind = ProductCall::Structured,
                                       .a = handleIn(a),
                                       .b = handleIn(b),
                                       .c = handleIn(c),
                                       .stream = stream},
                                      {addressOf(workspace),
                                       addressOf(compressed),
                                       addressOf(compressionBuffer)});
  });
}
