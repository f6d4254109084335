// Modules, launches and tensor maps.

#include "Stress/Steps.h"
#include "Support/CpuDevice.h"
#include "Support/TestKernels.h"

#include <cstring>

namespace mgpu::test {

/// A module of TestKernels.h, in any form that the device takes.
static Bytes imageOf(const Setting &setting, std::string_view name,
                     [[maybe_unused]] Random &random) {
#ifdef MGPU_TEST_HAS_PTX
  if (setting.isCuda && name == "geometry")
    return Bytes(geometryPtx());
  if (setting.isCuda) {
    ModuleImages all = name == "bump" ? bumpModule() : statelessModule();
    return Bytes(random.pick({all.ptx, all.cubinSm90, all.fatbin}));
  }
#endif
  return (setting.isHip ? codeObject : bitcode)(std::string(name));
}

static MgpuModule loadModule(const Setting &setting, const char *name,
                             Random &random) {
  Bytes image = imageOf(setting, name, random);
  if (image.starts_with("//") && random.oneIn(2))
    return CALL(mgpuModuleLoadJIT)(image.data(), random.upTo(4));
  return CALL(mgpuModuleLoad)(
      image.data(), setting.isCpu || random.oneIn(2) ? image.size() : 0);
}

void loadKernels(Setting &setting) {
  Random random(1);
  MgpuModule module = loadModule(setting, "stateless", random);
  setting.add = CALL(mgpuModuleGetFunction)(module, "add");
  setting.copy = CALL(mgpuModuleGetFunction)(module, "copy");
  setting.delay = CALL(mgpuModuleGetFunction)(module, "delay");
  setting.fill = CALL(mgpuModuleGetFunction)(module, "fill");
}

/// word = word * factor + addend, in the model.
static void changeWords(Buffer &buffer, Part part, uint32_t factor,
                        uint32_t addend) {
  auto *words = reinterpret_cast<uint32_t *>(buffer.model.data()) + part.start;
  for (int64_t i = 0; i < part.length; ++i)
    words[i] = words[i] * factor + addend;
}

Effect queueKernel(Worker &worker, Buffer &to, const Buffer &from) {
  Random &random = worker.random;
  const Setting &setting = worker.setting;
  Part part(random, std::min(to.size(), from.size()) / 4);
  MgpuFunction function =
      random.pick({setting.add, setting.add, setting.copy, setting.fill});
  char *target = to.data + part.start * 4, *source = from.data;
  uint32_t value = random(), count = part.length;
  void *params[] = {&target, &value, &count};
  if (function == setting.copy)
    params[1] = static_cast<void *>(&source);
  CALL(mgpuLaunchKernel)(function, 1 + random.upTo(7), 1, 1,
                         random.pick({1, 32, 100}), 1, 1, /*sharedBytes=*/0,
                         worker.stream, params, /*extra=*/nullptr,
                         random.pick({0, 3}));
  return [=, &setting, &to, &from] {
    if (function == setting.copy)
      from.model.copy(&to.model[part.start * 4], part.length * 4);
    else
      changeWords(to, part, function == setting.add, value);
  };
}

static void launchPlainly(Worker &worker) {
  Buffer &to = worker.pick(Worker::ForKernels);
  queueKernel(worker, to, worker.pick(Worker::ForKernels, &to))();
}

static void launchTogether(Worker &worker) {
  Buffer &buffer = worker.pick(Worker::ForKernels);
  Part part(worker.random, buffer.size() / 4);
  char *target = buffer.data + part.start * 4;
  uint32_t value = worker.random(), count = part.length;
  void *params[] = {&target, &value, &count};
  int cluster = worker.setting.hasClusters;
  int32_t sharedBytes = worker.random.pick({0, 1000, 60 << 10});
  if (worker.random.oneIn(2))
    CALL(mgpuLaunchClusterKernel)(worker.setting.add, 2 * cluster, cluster,
                                  cluster, 4, 1, 1, 64, 1, 1, sharedBytes,
                                  worker.stream, params, /*extra=*/nullptr);
  else
    CALL(mgpuLaunchKernelCooperative)(worker.setting.add, 2, 1, 1, 0, 0, 0, 64,
                                      1, 1, sharedBytes, worker.stream, params,
                                      /*extra=*/nullptr);
  changeWords(buffer, part, /*factor=*/1, value);
}

/// Long enough for deferred waits to replay it as a graph.
static void repeatLaunch(Worker &worker) {
  Buffer &buffer = worker.pick(Worker::Plain);
  Part part(worker.random, 16);
  uint32_t value = worker.random(), times = 200 + worker.random.upTo(200);
  for (uint32_t i = 0; i < times; ++i) {
    worker.launch(worker.setting.add, buffer.data + part.start * 4, value,
                  uint32_t(part.length));
    CALL(mgpuStreamSynchronize)(worker.stream);
  }
  changeWords(buffer, part, /*factor=*/1, value * times);
}

/// As MLIR 19 does around each launch.
static void loadAroundLaunch(Worker &worker) {
  Buffer &buffer = worker.pick(Worker::ForKernels);
  bool isShared = !worker.random.oneIn(4);
  MgpuModule module = loadModule(
      worker.setting, isShared ? "stateless" : "geometry", worker.random);
  MgpuFunction function =
      CALL(mgpuModuleGetFunction)(module, isShared ? "fill" : "geometry");
  uint32_t value = isShared ? worker.random() : 1;
  worker.dawdle();
  if (isShared)
    worker.launch(function, buffer.data, value, /*count=*/9);
  else
    worker.launch(function, buffer.data);
  for (size_t i = 0; i < 9; ++i)
    std::memcpy(&buffer.model[i * 4], &value, 4);
  worker.moveBehind([&] { CALL(mgpuModuleUnload)(module); });
}

static void useGlobal(Worker &worker) {
  Buffer &buffer = worker.pick(Worker::ForKernels);
  MgpuModule module = loadModule(worker.setting, "bump", worker.random);
  MgpuFunction bump = CALL(mgpuModuleGetFunction)(module, "bump");
  uint64_t size = 0;
  void *counter = CALL(mgpuModuleGetGlobal)(module, "counter", &size);
  const uint32_t value = worker.random(),
                 expected[] = {42, value + 1, value + 1};
  worker.launch(bump, buffer.data);
  CALL(mgpuMemcpy)(counter, &value, size, worker.stream);
  worker.launch(bump, buffer.data + 4);
  CALL(mgpuMemcpy)(buffer.data + 8, counter, size, worker.stream);
  std::memcpy(buffer.model.data(), expected, sizeof expected);
  worker.moveBehind([&] { CALL(mgpuModuleUnload)(module); });
}

static void loadJunk(Worker &worker) {
  MgpuModule module = CALL(mgpuModuleLoadJIT)("junk", worker.random.upTo(4));
  requireError(MGPU_ERROR_INVALID_ARGUMENT,
               [] { CALL(mgpuAssert)(/*holds=*/0, "on purpose"); });
  requireError(MGPU_ERROR_INVALID_IMAGE,
               [&] { CALL(mgpuModuleGetFunction)(module, "any"); });
  CALL(mgpuModuleUnload)(module);
}

constexpr int32_t uint32Elements = 2;
constexpr uint64_t tensorElements = 256;

void *mapTensor(void *tensor, int64_t box) {
  return CALL(mgpuTensorMapEncodeTiledMemref)(
      1, Descriptors(tensor, View::dense({tensorElements})), uint32Elements, 0,
      0, 0, 0, &box);
}

static void encodeTensorMap(Worker &worker) {
  void *tensor = worker.setting.tensors[worker.device];
  const uint32_t box = 4 * (1 + worker.random.upTo(15)), stride = 1;
  alignas(64) char encoded[128], found[128];
  auto encode = [&] {
    CALL(mgpuTensorMapEncodeTiled)(encoded, uint32Elements, 1, tensor,
                                   &tensorElements, nullptr, &box, &stride, 0,
                                   0, 0, 0);
  };
  if (!worker.setting.hasClusters) {
    requireError(MGPU_ERROR_UNAVAILABLE, encode);
    return requireError(MGPU_ERROR_UNAVAILABLE,
                        [&] { mapTensor(tensor, box); });
  }
  encode();
  void *map = mapTensor(tensor, box);
  CALL(mgpuMemcpy)(found, map, sizeof found, worker.stream);
  require(std::memcmp(found, encoded, sizeof found) == 0 &&
              map == mapTensor(tensor, box),
          "equal tensor maps have one address and the host's bytes");
}

Steps kernelSteps() {
  return {{"launch", 12, launchPlainly},
          {"cooperate", 2, launchTogether},
          {"repeat", 0.125, repeatLaunch},
          {"module", 1, loadAroundLaunch},
          {"global", 0.125, useGlobal},
          {"junk", 0.25, loadJunk},
          {"tensor-map", 0.5, encodeTensorMap},
          {"warm-up", 0.25, [](Worker &) {
             CALL(mgpuDeviceWarmUp)(MGPU_THREAD_DEVICE);
             CALL(mgpuDenseWarmUp)(/*convolutions=*/1);
             CALL(mgpuExplainCrashes)();
             CALL(mgpuSetSourceLine)("stress.mlir:1");
           }}};
}

} // namespace mgpu::test
