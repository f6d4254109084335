#include "Transforms/Passes.h"

#include <mlir/Tools/Plugins/PassPlugin.h>

void mgpu::transforms::registerPasses() {
  registerLegalizePass();
  registerBatchPass();
  registerOffloadPass();
  registerDistributePass();
  registerSparsifyPass();
  registerCheckPass();
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "mgpu", MGPU_VERSION,
          mgpu::transforms::registerPasses};
}
