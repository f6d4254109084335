#include "Sparse.h"

#include <memory>

namespace mgpu::bench {

Loop makeSparseLoop(
    SparseProblem problem, const DeviceAccess &device,
    const std::function<std::function<void()>(const SparseArrays &)> &prepare) {
  auto [rows, width] = problem;
  // Small whole numbers, so that the sums are exact.
  std::vector<int32_t> positions(rows + 1), columns(problem.entries());
  std::vector<double> values(columns.size()), x(rows * width), once(x.size());
  for (size_t at = 0; at < x.size(); ++at)
    x[at] = at % 13;
  int64_t band = rows / SparseProblem::entriesPerRow;
  for (int64_t row = 0, entry = 0; row < rows; positions[++row] = entry) {
    for (int64_t k = 0; k < SparseProblem::entriesPerRow; ++k, ++entry) {
      columns[entry] = k * band + row * 7 % band;
      values[entry] = (row + k) % 7 + 1;
      for (int64_t j = 0; j < width; ++j)
        once[row * width + j] += values[entry] * x[columns[entry] * width + j];
    }
  }
  auto upload = [&](const auto &host) {
    void *block = device.allocate(host.size() * sizeof host[0]);
    device.copy(block, host.data(), host.size() * sizeof host[0]);
    return block;
  };
  SparseArrays arrays{upload(positions), upload(columns), upload(values),
                      upload(x), upload(std::vector<double>(x.size()))};

  auto steps = std::make_shared<size_t>(0);
  auto run = [steps, step = prepare(arrays)](size_t count) {
    *steps += count;
    return timeSteps(count, step);
  };
  auto check = [=] {
    std::vector<double> y(once.size());
    device.copy(y.data(), arrays.y, y.size() * sizeof(double));
    return std::ranges::equal(
        y, once, [&](double sum, double each) { return sum == each * *steps; });
  };
  return {run, check};
}

Loop loops::sparseProduct(const Runtime &runtime, SparseProblem problem) {
  static constexpr int32_t i32 = 2, f64 = 1, plain = 0;
  MgpuStream stream = runtime.mgpuStreamCreate();
  DeviceAccess device{
      [&runtime, stream](size_t bytes) {
        return runtime.allocate(bytes, stream);
      },
      [&runtime, stream](void *to, const void *from, size_t bytes) {
        runtime.mgpuMemcpy(to, from, bytes, stream);
        runtime.mgpuStreamSynchronize(stream);
      }};
  return makeSparseLoop(
      problem, device,
      [&](const SparseArrays &arrays) -> std::function<void()> {
        auto [rows, width] = problem;
        void *a = MGPU_EXTRA(mgpuCreateCsr)(
            rows, rows, problem.entries(), arrays.positions, arrays.columns,
            arrays.values, i32, i32, f64, stream);
        if (width == 1) {
          void *x = MGPU_EXTRA(mgpuCreateDnVec)(rows, arrays.x, f64, stream);
          void *y = MGPU_EXTRA(mgpuCreateDnVec)(rows, arrays.y, f64, stream);
          void *buffer = device.allocate(
              1 + MGPU_EXTRA(mgpuSpMVBufferSize)(plain, a, x, y, f64, stream));
          return [=, &runtime, spmv = MGPU_EXTRA(mgpuSpMV)] {
            spmv(plain, a, x, y, f64, buffer, stream);
            runtime.mgpuStreamSynchronize(stream);
          };
        }
        void *x =
            MGPU_EXTRA(mgpuCreateDnMat)(rows, width, arrays.x, f64, stream);
        void *y =
            MGPU_EXTRA(mgpuCreateDnMat)(rows, width, arrays.y, f64, stream);
        void *buffer =
            device.allocate(1 + MGPU_EXTRA(mgpuSpMMBufferSize)(
                                    plain, plain, a, x, y, f64, stream));
        return [=, &runtime, spmm = MGPU_EXTRA(mgpuSpMM)] {
          spmm(plain, plain, a, x, y, f64, buffer, stream);
          runtime.mgpuStreamSynchronize(stream);
        };
      });
}

} // namespace mgpu::bench
