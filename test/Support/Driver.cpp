#include "Driver.h"

#include "Simulator.h"

#include <dlfcn.h>

CUresult mgpu::test::getProcAddress(const char *name, void **function,
                                    int version,
                                    CUdriverProcAddressQueryResult *status) {
  static void *const library = dlopen(driverFile(), RTLD_NOW);
  static const auto lookUp = reinterpret_cast<PFN_cuGetProcAddress_v12000>(
      library ? dlsym(library, "cuGetProcAddress_v2") : nullptr);
  if (!lookUp)
    return CUDA_ERROR_NOT_FOUND;
  return lookUp(name, function, version, CU_GET_PROC_ADDRESS_DEFAULT, status);
}
