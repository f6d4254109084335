#include "Compiler/Serve.h"

#include "Compiler/Compilation.h"
#include "Compiler/Crashes.h"
#include "Support/LlvmErrors.h"

#include <llvm/Support/JSON.h>

namespace mgpu::compiler {

int serve(const char *request) try {
  reportCrashes(/*start=*/"");
  const llvm::json::Value value = take(llvm::json::parse(request));
  llvm::json::Path::Root root("the request");
  llvm::json::ObjectMapper fields(value, root);
  Options options{.product = Product::Hosted};
  MgpuDeviceInfo device{};
  std::string backend, architecture;
  int descriptor = -1;
  if (!fields || !fields.map("file", options.file) ||
      !fields.map("pipeline", options.pipeline) ||
      !fields.map("batch", options.batch) ||
      !fields.map("tf32", options.mayUseTf32) ||
      !fields.map("check", options.isChecked) ||
      !fields.map("backend", backend) ||
      !fields.map("architecture", architecture) ||
      !fields.map("compute_capability", device.computeCapability) ||
      !fields.map("driver_version", device.driverVersion) ||
      !fields.map("descriptor", descriptor))
    check(root.getError());
  device.backend = backend.c_str();
  device.architecture = architecture.c_str();

  Compilation compilation(options, &device);
  compilation.finish();
  llvm::raw_fd_ostream(descriptor, /*shouldClose=*/true)
      << compilation.header() << "\n"
      << compilation.object();
  return 0;
} catch (const std::exception &error) {
  llvm::errs() << error.what() << "\n";
  return 1;
}

std::string openCache() { return cache::warning(); }

} // namespace mgpu::compiler
