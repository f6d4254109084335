// Sparse products of small whole numbers, whose sums are exact in any order.

#include "Stress/Steps.h"

#include <bit>
#include <cstring>
#include <dlfcn.h>

namespace mgpu::test {
namespace {

constexpr int32_t f32Values = 0, f16Values = 2, i32Indices = 2;

template <typename Number>
Bytes bytesOf(const std::vector<Number> &numbers) {
  return {reinterpret_cast<const char *>(numbers.data()),
          numbers.size() * sizeof(Number)};
}

template <typename Number>
Buffer &onDevice(Worker &worker, const std::vector<Number> &numbers) {
  return worker.make(Buffer::OnDevice, bytesOf(numbers));
}

/// Row major.
struct Matrix {
  Matrix(int rows, int columns)
      : rows(rows), columns(columns), values(size_t(rows) * columns) {}

  /// Whole blocks of 2 x 2 are zero, but never the first.
  Matrix(Random &random, int rows, int columns, bool isSparse)
      : Matrix(rows, columns) {
    uint64_t kept = isSparse ? random() | 1 : UINT64_MAX;
    for (int i = 0; i < rows * columns; ++i)
      if (kept >> (i / columns / 2 * 11 + i % columns / 2) % 64 & 1)
        values[i] = 1 + random.upTo(2);
  }

  float at(int row, int column) const { return values[row * columns + column]; }

  void addProduct(const Matrix &a, const Matrix &b) {
    for (int i = 0; i < rows * columns; ++i)
      for (int k = 0; k < a.columns; ++k)
        values[i] += a.at(i / columns, k) * b.at(k, i % columns);
  }

  int rows, columns;
  std::vector<float> values;
};

enum Format { Coo, CooAoS, Csr, Csc, Bsr };

struct Compressed {
  Compressed(const Matrix &matrix, Format format) {
    int side = format == Bsr ? 2 : 1;
    auto at = [&](int line, int place) {
      return format == Csc ? matrix.at(place, line) : matrix.at(line, place);
    };
    int lines = format == Csc ? matrix.columns : matrix.rows;
    for (int line = 0; line < lines; line += side) {
      for (int place = 0; place < std::ssize(matrix.values) / lines;
           place += side) {
        if (at(line, place) == 0)
          continue;
        outer.push_back(line);
        inner.push_back(place / side);
        pairs.insert(pairs.end(), {line, place});
        for (int i = 0; i < side * side; ++i)
          values.push_back(at(line + i / side, place + i % side));
      }
      positions.push_back(inner.size());
    }
  }

  std::vector<int32_t> positions = {0}, outer, inner, pairs;
  std::vector<float> values;
};

/// A descriptor, whose arrays become the worker's buffers.
struct Sparse {
  Sparse(Worker &worker, const Matrix &matrix, Format format) {
    Compressed parts(matrix, format);
    int rows = matrix.rows, columns = matrix.columns;
    intptr_t entries = parts.inner.size();
    values = &onDevice(worker, parts.values);
    void *inner = onDevice(worker, parts.inner).data;
    void *outer = onDevice(worker, format == Coo      ? parts.outer
                                   : format == CooAoS ? parts.pairs
                                                      : parts.positions)
                      .data;
    if (format == Coo)
      handle =
          CALL(mgpuCreateCoo)(rows, columns, entries, outer, inner,
                              values->data, i32Indices, f32Values, nullptr);
    else if (format == CooAoS)
      handle =
          CALL(mgpuCreateCooAoS)(rows, columns, entries, outer, values->data,
                                 i32Indices, f32Values, nullptr);
    else if (format == Bsr)
      handle = CALL(mgpuCreateBsr)(rows / 2, columns / 2, entries, 2, 2, outer,
                                   inner, values->data, i32Indices, i32Indices,
                                   f32Values, nullptr);
    else
      handle = (format == Csr ? CALL(mgpuCreateCsr) : CALL(mgpuCreateCsc))(
          rows, columns, entries, outer, inner, values->data, i32Indices,
          i32Indices, f32Values, nullptr);
  }
  Sparse(const Sparse &) = delete;
  ~Sparse() { CALL(mgpuDestroySpMat)(handle, nullptr); }

  Buffer *values;
  void *handle;
};

/// A vector if it has one column.
struct Dense {
  Dense(Worker &worker, const Matrix &matrix)
      : isVector(matrix.columns == 1), values(onDevice(worker, matrix.values)),
        handle(isVector
                   ? CALL(mgpuCreateDnVec)(matrix.rows, values.data, f32Values,
                                           nullptr)
                   : CALL(mgpuCreateDnMat)(matrix.rows, matrix.columns,
                                           values.data, f32Values, nullptr)) {}
  Dense(const Dense &) = delete;
  ~Dense() {
    (isVector ? CALL(mgpuDestroyDnVec) : CALL(mgpuDestroyDnMat))(handle,
                                                                 nullptr);
  }

  bool isVector;
  Buffer &values;
  void *handle;
};

/// Freed while the product may still be queued.
struct Workspace {
  Workspace(Worker &worker, size_t size)
      : size(size),
        data(CALL(mgpuMemAlloc)(size, worker.stream, /*hostShared=*/0)) {}
  Workspace(const Workspace &) = delete;
  ~Workspace() { CALL(mgpuMemFree)(data, nullptr); }

  size_t size;
  void *data;
};

int anySide(Worker &worker) { return 2 * (1 + worker.random.upTo(7)); }

void expect(Worker &worker, Buffer &result, Bytes contents) {
  result.model = std::move(contents);
  worker.standIn(result);
}

void multiplyDense(Worker &worker) {
  int rows = anySide(worker), depth = anySide(worker);
  int columns = worker.random.oneIn(2) ? 1 : anySide(worker);
  Matrix left(worker.random, rows, depth, /*isSparse=*/true);
  Matrix right(worker.random, depth, columns, /*isSparse=*/false);
  Matrix sum(worker.random, rows, columns, /*isSparse=*/false);
  Sparse a(worker, left, Format(worker.random.upTo(Bsr)));
  Dense b(worker, right), c(worker, sum);
  MgpuStream stream = worker.stream;
  Workspace room(worker,
                 columns == 1
                     ? CALL(mgpuSpMVBufferSize)(0, a.handle, b.handle, c.handle,
                                                f32Values, stream)
                     : CALL(mgpuSpMMBufferSize)(0, 0, a.handle, b.handle,
                                                c.handle, f32Values, stream));
  if (columns == 1)
    CALL(mgpuSpMV)(0, a.handle, b.handle, c.handle, f32Values, room.data,
                   stream);
  else
    CALL(mgpuSpMM)(0, 0, a.handle, b.handle, c.handle, f32Values, room.data,
                   stream);
  sum.addProduct(left, right);
  expect(worker, c.values, bytesOf(sum.values));
}

void multiplyAtEntries(Worker &worker) {
  int rows = anySide(worker), depth = anySide(worker);
  Matrix left(worker.random, rows, depth, /*isSparse=*/false);
  Matrix right(worker.random, depth, rows, /*isSparse=*/false);
  Matrix mask(worker.random, rows, rows, /*isSparse=*/true), sum = mask;
  Dense a(worker, left), b(worker, right);
  Sparse c(worker, mask, Csr);
  Workspace room(worker,
                 CALL(mgpuSDDMMBufferSize)(0, 0, a.handle, b.handle, c.handle,
                                           f32Values, worker.stream));
  CALL(mgpuSDDMM)(0, 0, a.handle, b.handle, c.handle, f32Values, room.data,
                  worker.stream);
  sum.addProduct(left, right);
  for (size_t i = 0; i < sum.values.size(); ++i)
    sum.values[i] *= mask.values[i] != 0;
  expect(worker, *c.values, bytesOf(Compressed(sum, Csr).values));
}

void multiplySparse(Worker &worker) {
  CALL(mgpuCreateSparseEnv)();
  int side = anySide(worker);
  Matrix left(worker.random, side, side, /*isSparse=*/true);
  Matrix right(worker.random, side, side, /*isSparse=*/true), sum(side, side);
  sum.addProduct(left, right);
  Compressed parts(sum, Csr);
  Sparse a(worker, left, Csr), b(worker, right, Csr);
  auto garbageFor = [&](const auto &numbers) -> Buffer & {
    return worker.make(Buffer::OnDevice, worker.noise(numbers.size() * 4));
  };
  Buffer &positions = garbageFor(parts.positions);
  Buffer &indices = garbageFor(parts.inner), &values = garbageFor(parts.values);
  MgpuStream stream = worker.stream;
  void *c = CALL(mgpuCreateCsr)(side, side, 0, positions.data, nullptr, nullptr,
                                i32Indices, i32Indices, f32Values, stream);
  void *product = CALL(mgpuSpGEMMCreateDescr)(stream);
  std::list<Workspace> rooms;
  for (auto stage : {CALL(mgpuSpGEMMWorkEstimation), CALL(mgpuSpGEMMCompute)}) {
    Workspace &room =
        rooms.emplace_back(worker, stage(product, 0, 0, a.handle, b.handle, c,
                                         f32Values, 0, nullptr, stream));
    stage(product, 0, 0, a.handle, b.handle, c, f32Values, room.size, room.data,
          stream);
  }
  int64_t rows = 0, columns = 0, entries = 0;
  CALL(mgpuSpMatGetSize)(c, &rows, &columns, &entries, stream);
  require(
      rows == side && columns == side &&
          (worker.setting.isSimulated || entries == std::ssize(parts.inner)),
      "a sparse product has the right size");
  CALL(mgpuSetCsrPointers)(c, positions.data, indices.data, values.data,
                           stream);
  CALL(mgpuSpGEMMCopy)(product, 0, 0, a.handle, b.handle, c, f32Values, stream);
  CALL(mgpuSpGEMMDestroyDescr)(product, stream);
  CALL(mgpuDestroySpMat)(c, stream);
  CALL(mgpuDestroySparseEnv)();
  expect(worker, positions, bytesOf(parts.positions));
  expect(worker, indices, bytesOf(parts.inner));
  expect(worker, values, bytesOf(parts.values));
}

/// For whole numbers from 0 to 2,048.
std::vector<uint16_t> asHalves(const Matrix &matrix) {
  std::vector<uint16_t> halves;
  halves.reserve(matrix.values.size());
  for (float value : matrix.values)
    halves.push_back(
        value == 0 ? 0 : (std::bit_cast<uint32_t>(value) >> 13) - (112 << 10));
  return halves;
}

/// On a GPU without cuSPARSELt, it must be refused and change nothing.
void multiplyTwoOfFour(Worker &worker) {
  static const bool isThere =
      worker.setting.isCpu ||
      (!worker.setting.isSimulated && dlopen("libcusparseLt.so.0", RTLD_LAZY));
  constexpr int rows = 64, depth = 96, columns = 32;
  Matrix left(worker.random, rows, depth, /*isSparse=*/false);
  Matrix right(worker.random, depth, columns, /*isSparse=*/false),
      sum(rows, columns);
  for (size_t i = 0; i < left.values.size(); i += 2)
    left.values[i + worker.random.upTo(1)] = 0;
  Buffer &result = onDevice(worker, asHalves(sum));
  void *a = nullptr, *b = nullptr, *c = nullptr;
  MgpuStream stream = worker.stream;
  CALL(mgpuCusparseLtCreate2To4SpMat)(&a, rows, depth,
                                      onDevice(worker, asHalves(left)).data,
                                      f16Values, stream);
  CALL(mgpuCreateCuSparseLtDnMat)(&b, depth, columns,
                                  onDevice(worker, asHalves(right)).data,
                                  f16Values, stream);
  CALL(mgpuCreateCuSparseLtDnMat)(&c, rows, columns, result.data, f16Values,
                                  stream);
  size_t sizes[3] = {};
  auto multiply = [&] {
    CALL(mgpuCreateSparseLtEnv)();
    CALL(mgpuCuSparseLtSpMMBufferSize)(sizes, 0, 0, &a, &b, &c,
                                       /*computeType=*/0, /*prune=*/0, stream);
    Workspace first(worker, sizes[0]), second(worker, sizes[1]),
        third(worker, sizes[2]);
    CALL(mgpuCuSparseLtSpMM)(&a, &b, &c, first.data, second.data, third.data,
                             stream);
  };
  if (isThere) {
    multiply();
    sum.addProduct(left, right);
    result.model = bytesOf(asHalves(sum));
  } else {
    requireError(MGPU_ERROR_UNAVAILABLE, multiply);
  }
  CALL(mgpuDestroyCuSparseLtSpMat)(&a, stream);
  CALL(mgpuDestroyCuSparseLtDnMat)(&b, stream);
  CALL(mgpuDestroyCuSparseLtDnMat)(&c, stream);
  CALL(mgpuDestroySparseLtEnv)();
}

} // namespace

Steps sparseSteps() {
  return {{"sparse-dense", 1.5, multiplyDense},
          {"sparse-sampled", 0.25, multiplyAtEntries},
          {"sparse-sparse", 0.25, multiplySparse},
          {"sparse-2-of-4", 0.125, multiplyTwoOfFour}};
}

} // namespace mgpu::test
