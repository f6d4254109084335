#include "Simulator.h"

#include "CpuDevice.h"

#include <dlfcn.h>

using namespace mgpu::test;

static const Simulator *findSimulator(int flags) {
  void *library = dlopen(driverFile(), RTLD_NOW | flags);
  return library ? static_cast<Simulator *>(dlsym(library, "mgpuSimulator"))
                 : nullptr;
}

const Simulator *mgpu::test::simulator() {
  static const Simulator *const found =
      onCpu() ? nullptr : findSimulator(/*flags=*/0);
  return found;
}

const Simulator *mgpu::test::loadedSimulator() {
  return findSimulator(RTLD_NOLOAD);
}
