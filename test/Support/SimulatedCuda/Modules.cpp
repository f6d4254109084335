// Modules and their functions.

#include "Support/SimulatedCuda/Calls.h"

#include <algorithm>
#include <cstdio>

using namespace mgpu::test;
using namespace mgpu::test::cuda;

void cuda::loadLazily(Function &function) {
  if (!function.loaded)
    waitForDevice(useDevice(function.device));
  function.loaded = true;
}

static CUmodule loadModule(const void *bytes, char *log, size_t logSize) {
  Device &device = useDevice();
  require(bytes != nullptr);
  Image image;
  try {
    image = state().read(static_cast<const char *>(bytes), device.arch);
  } catch (const BadImage &bad) {
    if (log)
      std::snprintf(log, logSize, "%s", bad.log.c_str());
    throw Failure{bad.result};
  }
  waitForDevice(device);

  CUmodule handle = state().modules.add({device.ordinal, std::move(image)});
  std::shared_ptr<Module> module = state().modules.get(handle);
  for (const Kernel &kernel : module->image.kernels)
    module->functions.push_back(state().functions.add(
        {device.ordinal, module, &kernel,
         static_cast<int>(
             (state().isHip ? optInSharedBytes : defaultSharedBytes) -
             kernel.staticSharedBytes)}));
  return handle;
}

DRIVER_CALL(void, cuModuleLoadData, 2000, CUmodule *module, const void *image) {
  *module = loadModule(image, /*log=*/nullptr, /*logSize=*/0);
}

DRIVER_CALL(void, cuModuleLoadDataEx, 2010, CUmodule *module, const void *image,
            unsigned count, CUjit_option *options, void **values) {
  char *log = nullptr;
  unsigned logSize = 0;
  for (unsigned i = 0; i < count; ++i) {
    unsigned number = reinterpret_cast<uintptr_t>(values[i]);
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER)
      log = static_cast<char *>(values[i]);
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
      logSize = number;
    require(options[i] != CU_JIT_OPTIMIZATION_LEVEL || number <= 4);
  }
  *module = loadModule(image, log, logSize);
}

static void unloadModule(CUmodule handle) {
  std::shared_ptr<Module> module = state().modules.get(handle);
  if (!state().isHip)
    waitForDevice(useDevice(module->device));
  for (CUfunction function : module->functions)
    state().functions.live.extract(function).mapped()->isGone = true;
  for (auto &[name, value] : module->image.globals)
    state().regions.erase(reinterpret_cast<CUdeviceptr>(&value));
  state().modules.live.erase(handle);
}

DRIVER_CALL(void, cuModuleUnload, 2000, CUmodule handle) {
  unloadModule(handle);
}

// A library is taken to serve only the context in which it was loaded.
DRIVER_CALL(void, cuLibraryLoadData, 12000, CUlibrary *library,
            const void *image, CUjit_option *, void **, unsigned,
            CUlibraryOption *, void **, unsigned) {
  *library = reinterpret_cast<CUlibrary>(
      loadModule(image, /*log=*/nullptr, /*logSize=*/0));
}

DRIVER_CALL(void, cuLibraryGetModule, 12000, CUmodule *module,
            CUlibrary library) {
  *module = reinterpret_cast<CUmodule>(library);
}

DRIVER_CALL(void, cuLibraryUnload, 12000, CUlibrary library) {
  unloadModule(reinterpret_cast<CUmodule>(library));
}

/// Each variable is taken to be one word.
DRIVER_CALL(void, cuModuleGetGlobal, 3020, CUdeviceptr *address, size_t *bytes,
            CUmodule handle, const char *name) {
  std::shared_ptr<Module> module = state().modules.get(handle);
  useDevice(module->device);
  auto found = module->image.globals.find(name);
  require(found != module->image.globals.end(), CUDA_ERROR_NOT_FOUND);
  *address = reinterpret_cast<CUdeviceptr>(&found->second);
  *bytes = sizeof found->second;
  state().regions[*address] = {module->device,     Region::OnDevice,
                               *address,           *address + *bytes,
                               /*readOnly=*/false, /*isVariable=*/true};
}

DRIVER_CALL(void, cuModuleGetFunction, 2000, CUfunction *result,
            CUmodule handle, const char *name) {
  std::shared_ptr<Module> module = state().modules.get(handle);
  useDevice(module->device);
  require(name != nullptr);
  const std::vector<Kernel> &kernels = module->image.kernels;
  auto found = std::ranges::find(kernels, name, &Kernel::name);
  require(found != kernels.end(), CUDA_ERROR_NOT_FOUND);
  CUfunction function = module->functions[found - kernels.begin()];
  loadLazily(*state().functions.get(function));
  *result = function;
}

DRIVER_CALL(void, cuModuleGetFunctionCount, 12040, unsigned *count,
            CUmodule module) {
  *count = state().modules.get(module)->functions.size();
}

// As in the real driver, the functions are not loaded by this.
DRIVER_CALL(void, cuModuleEnumerateFunctions, 12040, CUfunction *functions,
            unsigned count, CUmodule handle) {
  std::shared_ptr<Module> module = state().modules.get(handle);
  std::copy_n(module->functions.begin(),
              std::min<size_t>(count, module->functions.size()), functions);
}

DRIVER_CALL(void, cuFuncLoad, 12040, CUfunction function) {
  loadLazily(*state().functions.get(function));
}

DRIVER_CALL(void, cuFuncGetName, 12030, const char **name,
            CUfunction function) {
  *name = state().functions.get(function)->kernel->name.c_str();
}

DRIVER_CALL(CUresult, cuFuncGetParamInfo, 12040, CUfunction function,
            size_t index, size_t *offset, size_t *size) {
  const Kernel &kernel = *state().functions.get(function)->kernel;
  if (index >= kernel.parameters.size())
    return CUDA_ERROR_INVALID_VALUE;
  *offset = kernel.parameters[index].offset;
  if (size)
    *size = kernel.parameters[index].size;
  return CUDA_SUCCESS;
}

static int attributeOf(const Function &function, CUfunction_attribute which) {
  switch (which) {
  case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    return maxBlockThreads;
  case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
    return function.kernel->staticSharedBytes;
  case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
    return function.maxDynamicShared;
  case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
    return function.largeClusters;
  case CU_FUNC_ATTRIBUTE_NUM_REGS:
    return 16;
  default:
    return 0;
  }
}

DRIVER_CALL(void, cuFuncGetAttribute, 2020, int *value,
            CUfunction_attribute which, CUfunction function) {
  *value = attributeOf(*state().functions.get(function), which);
}

DRIVER_CALL(void, cuFuncSetAttribute, 9000, CUfunction handle,
            CUfunction_attribute which, int value) {
  std::shared_ptr<Function> function = state().functions.get(handle);
  useDevice(function->device);
  if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
    require(static_cast<unsigned>(value) <=
            optInSharedBytes - function->kernel->staticSharedBytes);
    function->maxDynamicShared = value;
  } else if (which == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
    function->largeClusters = value != 0;
  } else {
    violate(CUDA_ERROR_INVALID_VALUE, "that attribute is not simulated");
  }
}
