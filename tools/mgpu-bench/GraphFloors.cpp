#include "GraphFloors.h"

#include "Device.h"
#include "Driver.h"
#include "Measure.h"

#include <bit>
#include <map>
#include <stdexcept>
#include <utility>

namespace mgpu::bench {
namespace {

/// A kernel's parameters, of 8 bytes each.
using Words = std::vector<uint64_t>;
using Sizes = std::array<unsigned, 2>;

Words operator+(Words left, const Words &right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Words scalar(double value) { return {std::bit_cast<uint64_t>(value)}; }

Words vectorAt(uint64_t address, uint64_t length) {
  return {address, address, 0, length, 1};
}

/// Enough for any operand. Each f32 and f64 in it is a small, normal number.
uint64_t newBuffer() {
  constexpr size_t words = 1 << 19;
  CUdeviceptr buffer = 0;
  MGPU_CU(cuMemAlloc, &buffer, 4 * words);
  MGPU_CU(cuMemsetD32, buffer, 0x3F012345, words);
  return buffer;
}

Words newSquare(uint64_t side) {
  uint64_t address = newBuffer();
  return {address, address, 0, side, side, side, 1};
}

/// Of the program's one module.
CUmodule loadModule(const std::string &lowered) {
  const std::string start = "assembly = \"";
  size_t at = lowered.find(start);
  if (at == std::string::npos)
    throw std::runtime_error("the program holds no PTX");
  std::string ptx;
  for (at += start.size(); lowered[at] != '"'; ++at) {
    bool isEscape = lowered[at] == '\\';
    ptx += isEscape ? char(std::stoi(lowered.substr(at + 1, 2), nullptr, 16))
                    : lowered[at];
    at += isEscape ? 2 : 0;
  }
  CUmodule module = nullptr;
  // The level that MLIR asks of a runtime, so that the machine code is the
  // same.
  CUjit_option option = CU_JIT_OPTIMIZATION_LEVEL;
  void *level = reinterpret_cast<void *>(2);
  MGPU_CU(cuModuleLoadDataEx, &module, ptx.c_str(), 1, &option, &level);
  return module;
}

class Chain {
public:
  explicit Chain(CUmodule module) : module(module) {
    MGPU_CU(cuGraphCreate, &graph, /*flags=*/0);
  }

  void add(const std::string &kernel, Sizes grid, Sizes block,
           Words arguments) {
    CUfunction function = nullptr;
    MGPU_CU(cuModuleGetFunction, &function, module, kernel.c_str());
    CUgraphNode before = nodes.empty() ? nullptr : nodes.back().handle;
    Node &node = nodes.emplace_back(
        Node{{function, grid[0], grid[1], 1, block[0], block[1], 1},
             std::move(arguments)});
    for (uint64_t &word : node.arguments)
      node.pointers.push_back(&word);
    node.params.kernelParams = node.pointers.data();
    MGPU_CU(cuGraphAddKernelNode, &node.handle, graph, &before, before ? 1 : 0,
            &node.params);
  }

  void update(size_t index, size_t word, double value) {
    nodes[index].arguments[word] = scalar(value)[0];
    MGPU_CU(cuGraphExecKernelNodeSetParams, executable, nodes[index].handle,
            &nodes[index].params);
  }

  void launch(CUstream stream) {
    if (!executable)
      MGPU_CU(cuGraphInstantiateWithFlags, &executable, graph, /*flags=*/0);
    MGPU_CU(cuGraphLaunch, executable, stream);
  }

private:
  struct Node {
    CUDA_KERNEL_NODE_PARAMS params;
    Words arguments;
    std::vector<void *> pointers;
    CUgraphNode handle = nullptr;
  };

  CUmodule module;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  std::vector<Node> nodes;
};

/// Of `trips` launches of the graph, each of them after `prepare`.
double timeTrips(
    Chain &chain, size_t trips,
    const std::function<void(size_t)> &prepare = [](size_t) {}) {
  auto *stream = static_cast<CUstream>(createDriverStream());
  chain.launch(stream);
  MGPU_CU(cuCtxSynchronize);
  double start = now();
  for (size_t trip = 0; trip < trips; ++trip) {
    prepare(trip);
    chain.launch(stream);
  }
  MGPU_CU(cuStreamSynchronize, stream);
  return now() - start;
}

double jacobi(CUmodule module) {
  Chain chain(module);
  Words from = newSquare(512), to = newSquare(512);
  for (int i = 0; i < 100; ++i, std::swap(from, to))
    chain.add("sweep_kernel", {32, 32}, {16, 16}, from + to);
  return timeTrips(chain, 50);
}

uint64_t newTileMap() {
  const cuuint64_t sizes[] = {256, 256}, pitch = 1024;
  const cuuint32_t box[] = {32, 32}, steps[] = {1, 1};
  CUtensorMap map;
  MGPU_CU(cuTensorMapEncodeTiled, &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2,
          reinterpret_cast<void *>(newBuffer()), sizes, &pitch, box, steps,
          CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
          CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  uint64_t copy = newBuffer();
  MGPU_CU(cuMemcpyHtoD, copy, &map, sizeof map);
  MGPU_CU(cuCtxSynchronize);
  return copy;
}

double tmaTiles(CUmodule module) {
  Chain chain(module);
  const Words maps{newTileMap(), newTileMap()}, sums = newSquare(256);
  for (int i = 0; i < 100; ++i)
    chain.add("add_transpose_kernel", {8, 8}, {32, 32},
              Words{maps[i % 2]} + sums);
  return timeTrips(chain, 30);
}

double manyKernels(CUmodule module) {
  Chain chain(module);
  const Words state = vectorAt(newBuffer(), 1024);
  for (int i = 0; i < 80; ++i)
    chain.add("stage" + std::to_string(i % 40), {4, 1}, {256, 1}, state);
  return timeTrips(chain, 250);
}

double heat(CUmodule module) {
  constexpr size_t length = 100;
  Chain chain(module);
  Words from = vectorAt(newBuffer(), 16384), to = vectorAt(newBuffer(), 16384);
  for (size_t i = 0; i < length; ++i, std::swap(from, to))
    chain.add("diffuse", {64, 1}, {256, 1}, from + to + scalar(0));
  return timeTrips(chain, 100, [&](size_t trip) {
    for (size_t i = 0; i < length; ++i)
      chain.update(i, /*word=*/10, 4e-5 * double(trip * length + i));
  });
}

/// The last kernel of each half writes its sum straight to pinned memory.
double conjugateGradients(CUmodule module) {
  auto newVector = [] { return vectorAt(newBuffer(), 16384); };
  const Words x = newVector(), r = newVector(), p = newVector(),
              q = newVector(), parts = vectorAt(newBuffer(), 64);
  void *pinned = nullptr;
  MGPU_CU(cuMemHostAlloc, &pinned, sizeof(double), CU_MEMHOSTALLOC_DEVICEMAP);
  Chain first(module), second(module);
  first.add("combine", {64, 1}, {256, 1}, p + r + scalar(0) + p);
  first.add("apply", {64, 1}, {256, 1}, q + p);
  second.add("combine", {64, 1}, {256, 1}, x + x + scalar(0) + p);
  second.add("combine", {64, 1}, {256, 1}, r + r + scalar(0) + q);
  for (auto [chain, operands] : {std::pair(&first, p + q), {&second, r + r}}) {
    chain->add("multiply", {64, 1}, {256, 1}, parts + operands);
    chain->add("add_up", {1, 1}, {64, 1},
               vectorAt(reinterpret_cast<uint64_t>(pinned), 1) + parts);
  }

  auto *stream = static_cast<CUstream>(createDriverStream());
  auto run = [&](Chain &chain) {
    chain.launch(stream);
    MGPU_CU(cuStreamSynchronize, stream);
    return *static_cast<double *>(pinned);
  };
  MGPU_CU(cuCtxSynchronize);
  run(first);
  double square = run(second), beta = 0;
  return timeSteps(600, [&] {
    first.update(0, /*word=*/10, beta);
    double alpha = square / run(first);
    second.update(0, /*word=*/10, alpha);
    second.update(1, /*word=*/10, -alpha);
    double next = run(second);
    beta = next / std::exchange(square, next);
  });
}

} // namespace

double timeAsGraph(const std::string &name, const std::string &lowered) {
  const std::map<std::string, double (*)(CUmodule)> programs{
      {"jacobi", jacobi},
      {"tma_tiles", tmaTiles},
      {"many_kernels", manyKernels},
      {"heat", heat},
      {"cg", conjugateGradients}};
  enterContext();
  return 1e3 * programs.at(name)(loadModule(lowered));
}

} // namespace mgpu::bench
