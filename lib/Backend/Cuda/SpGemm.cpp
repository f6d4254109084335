#include "Backend/Cuda/SpGemm.h"

#include <algorithm>

namespace mgpu::backend::cuda {
namespace {

/// MLIR's indices have 64 bits, which SpGEMM takes from cuSPARSE 12.6 (CUDA 13)
/// on.
bool takesWideIndices() {
  int minor = 0;
  MGPU_CUSPARSE_CALL(cusparseGetProperty, MINOR_VERSION, &minor);
  return minor >= 6;
}

/// For an older cuSPARSE, the operands' indices are narrowed into the start of
/// the first buffer, and the result's are widened where they are.
class SpGemm final : public SparseSteps {
public:
  SpGemm(CusparseHandles &handles, const Product &product)
      : handles(handles), givenA(product.a), givenB(product.b),
        a(asTaken(product.a)), b(asTaken(product.b)),
        c(asTaken(emptied(product.c))),
        modeA(operationOf(product.modeA, product.a)),
        modeB(operationOf(product.modeB, product.b)),
        type(product.computeType) {
    MGPU_CUSPARSE_CALL(cusparseSpGEMM_createDescr, &state);
  }
  ~SpGemm() override { a.library.cusparseSpGEMM_destroyDescr(state); }

  size_t estimate(Range buffer, Stream stream) override {
    size_t own = 0, bytes = 0;
    for (const Matrix *matrix : {&givenA, &givenB})
      for (const Indices &indices : indicesOf(*matrix))
        own += indices.narrowBytes();
    if (!buffer.empty()) {
      if (buffer.size() < own)
        refuse("the buffer is smaller than was estimated");
      narrow(givenA, a, buffer.begin, stream);
      narrow(givenB, b, buffer.begin, stream);
      bytes = buffer.size();
    }
    call(Cusparse::get().cusparseSpGEMM_workEstimation,
         "cusparseSpGEMM_workEstimation", stream, &bytes,
         pointerTo(buffer.begin));
    return own + bytes;
  }

  size_t compute(Range buffer, Stream stream) override {
    size_t bytes = buffer.size();
    call(Cusparse::get().cusparseSpGEMM_compute, "cusparseSpGEMM_compute",
         stream, &bytes, pointerTo(buffer.begin));
    return bytes;
  }

  int64_t entries() override {
    int64_t rows = 0, columns = 0, count = 0;
    MGPU_CUSPARSE_CALL(cusparseSpMatGetSize, c.sparse, &rows, &columns, &count);
    return count;
  }

  void copy(const Matrix &into, Stream stream) override {
    auto [outer, inner] = indicesOf(into);
    MGPU_CUSPARSE_CALL(cusparseCsrSetPointers, c.sparse,
                       pointerTo(outer.forResult()),
                       pointerTo(inner.forResult()), pointerTo(into.values));
    call(Cusparse::get().cusparseSpGEMM_copy, "cusparseSpGEMM_copy", stream);
    widen(outer, stream);
    widen(inner, stream);
  }

private:
  struct Indices {
    size_t narrowBytes() const {
      return isTooWide ? roundUp(4 * count, bufferAlignment) : 0;
    }
    /// Where cuSPARSE writes them: if narrow, in the second half of the array.
    Address forResult() const {
      return isTooWide ? address + 4 * count : address;
    }

    Address address;
    size_t count;
    bool isTooWide;
  };

  bool isTooWide(IndexType index) const {
    return index == IndexType::I64 && !takesWide;
  }

  std::array<Indices, 2> indicesOf(const Matrix &matrix) const {
    return {
        {{matrix.outer, size_t(matrix.rows) + 1, isTooWide(matrix.outerType)},
         {matrix.inner, size_t(matrix.entries), isTooWide(matrix.innerType)}}};
  }

  static Matrix emptied(Matrix matrix) {
    matrix.entries = 0;
    matrix.inner = matrix.values = 0;
    return matrix;
  }

  Matrix asTaken(Matrix matrix) const {
    for (IndexType *index : {&matrix.outerType, &matrix.innerType}) {
      if (!isTooWide(*index))
        continue;
      if (std::max({matrix.rows, matrix.columns, matrix.entries}) > INT32_MAX)
        fail(Failure::Unavailable,
             "SpGEMM of more than 2147483647 rows, columns or entries needs "
             "the cuSPARSE of CUDA 13");
      *index = IndexType::I32;
    }
    return matrix;
  }

  /// Copies words of 32 bits, each side with a pitch in bytes.
  void copyWords(Address to, size_t toPitch, Address from, size_t fromPitch,
                 size_t count, Stream stream) const {
    CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                       .srcDevice = from,
                       .srcPitch = fromPitch,
                       .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                       .dstDevice = to,
                       .dstPitch = toPitch,
                       .WidthInBytes = 4,
                       .Height = count};
    MGPU_CUDA_CALL(handles.context.enter(), cuMemcpy2DAsync, &copy,
                   native(stream));
  }

  /// Moves `room` past what it uses.
  void narrow(const Matrix &given, const CusparseDescriptor &taken,
              Address &room, Stream stream) const {
    std::array both = indicesOf(given);
    for (Indices &indices : both) {
      if (!indices.isTooWide)
        continue;
      copyWords(room, 4, indices.address, 8, indices.count, stream);
      indices.address = std::exchange(room, room + indices.narrowBytes());
    }
    MGPU_CUSPARSE_CALL(cusparseCsrSetPointers, taken.sparse,
                       pointerTo(both[0].address), pointerTo(both[1].address),
                       pointerTo(given.values));
  }

  /// Half of what is left at a time, which overwrites only what is done.
  void widen(const Indices &indices, Stream stream) const {
    for (size_t done = 0; indices.isTooWide && done < indices.count;) {
      size_t count = std::max<size_t>((indices.count - done) / 2, 1);
      Address to = indices.address + 8 * done;
      copyWords(to, 8, indices.forResult() + 4 * done, 4, count, stream);
      MGPU_CUDA_CALL(handles.context.enter(), cuMemsetD2D32Async, to + 4,
                     /*pitch=*/8, /*value=*/0, /*width=*/1, count,
                     native(stream));
      done += count;
    }
  }

  template <typename Function, typename... Rest>
  void call(Function function, const char *name, Stream stream, Rest... rest) {
    // The result's arrays are new, and unlike the driver's our blocks are
    // dirty.
    alignas(16) static constexpr char zero[16] = {};
    handles.borrow(stream, [&](cusparseHandle_t handle) {
      checkStatus(
          function(handle, modeA, modeB, oneOf(type), a.sparse, b.sparse,
                   /*beta=*/zero, c.sparse, static_cast<cudaDataType>(type),
                   CUSPARSE_SPGEMM_DEFAULT, state, rest...),
          "cuSPARSE", name);
    });
  }

  CusparseHandles &handles;
  const bool takesWide = takesWideIndices();
  const Matrix givenA, givenB;
  const CusparseDescriptor a, b, c;
  const cusparseOperation_t modeA, modeB;
  const ValueType type;
  cusparseSpGEMMDescr_t state = nullptr;
};

} // namespace

std::unique_ptr<SparseSteps> startSpGemm(CusparseHandles &handles,
                                         const Product &product) {
  return std::make_unique<SpGemm>(handles, product);
}

} // namespace mgpu::backend::cuda
