// mgpu-run: compiles a program, and runs it or writes it to a file.

#include "Commands.h"
#include "Compiler/Crashes.h"
#include "Compiler/Header.h"
#include "Entry.h"
#include "Support/LlvmErrors.h"
#include "mgpu/Blocks.h"
#include "mgpu/Dense.h"
#include "mgpu/Error.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>

#include <future>

using namespace mgpu::run;
using mgpu::compiler::Product;

static const MgpuDeviceInfo *findDevice() {
  const MgpuDeviceInfo *device = mgpuGetDeviceInfo(MGPU_THREAD_DEVICE);
  if (!device)
    throw std::runtime_error("there is no device to compile for");
  // The library has itself said so if there is a driver that it cannot use.
  if (device->whyNoGpu &&
      !llvm::StringRef(device->whyNoGpu).contains("driver is installed"))
    llvm::errs() << "mgpu-run: using the CPU device, since " << device->whyNoGpu
                 << "\n";
  return device;
}

static std::string headerPathOf(const Options &options) {
  return std::filesystem::path(options.output).replace_extension(".h");
}

static void requireNoLoss(const Options &options) {
  if (llvm::sys::fs::equivalent(options.file, options.output))
    throw std::runtime_error("-o would overwrite the program itself");
  if (options.product != Product::Library)
    return;
  const std::string path = headerPathOf(options);
  if (auto old = llvm::MemoryBuffer::getFile(path);
      path == options.output ||
      (old && !(*old)->getBuffer().starts_with(mgpu::compiler::headerMark)))
    throw std::runtime_error(
        "the library's header would overwrite '" + path +
        "', which is no earlier one; give -o another name");
}

static void writeFile(const std::string &path, llvm::StringRef bytes) {
  mgpu::check(llvm::writeToOutput(path, [&](llvm::raw_ostream &stream) {
    stream << bytes;
    return llvm::Error::success();
  }));
}

/// cuBLASLt and cuDNN take as long to start as the context does.
static std::future<void> warmUp(llvm::StringRef object) {
  using mgpu::compiler::calls;
  if (!calls(object, "mgpuDenseMatMul"))
    return {};
  return std::async(mgpuDenseWarmUp, calls(object, "mgpuDenseConv2D"));
}

/// The C library would abort, or damage its heap.
static void freeOnHost(void *memory) {
  if (!memory || !mgpuMemFindBlock(memory))
    return std::free(memory);
  llvm::errs() << "mgpu: error in host code: memref.dealloc or free was given "
                  "the device block at "
               << memory << "; what gpu.alloc gave needs gpu.dealloc\n";
  std::_Exit(1);
}

static int runProgram(const Options &options) {
  requireNoLoss(options);
  const MgpuDeviceInfo *device = options.chips.empty() ? findDevice() : nullptr;
  if (std::string warning = mgpu::cache::warning(); !warning.empty())
    llvm::errs() << "mgpu-run: " << warning << "\n";
  mgpu::compiler::Compilation compilation(options, device);
  // A GPU's context takes long to make. A library might choose another GPU.
  std::future<void> context;
  if (options.product == Product::Jit && device && device->driverVersion != 0 &&
      compilation.usesDefaultDevice() && options.sharedLibs.empty())
    context = std::async(mgpuDeviceSynchronize);
  std::optional<Entry> entry;
  if (options.hasEntry())
    entry.emplace(compilation.entryType(), options);
  std::exception_ptr failure;
  try {
    compilation.finish();
  } catch (const std::runtime_error &) {
    failure = std::current_exception();
  }
  if (options.verbose)
    printCommands(options, compilation, entry ? entry->statusType() : "");
  if (failure)
    std::rethrow_exception(failure);

  if (entry && options.product == Product::Jit) {
    [[maybe_unused]] const std::future<void> libraries =
        context.valid() ? warmUp(compilation.object()) : std::future<void>();
    std::map<std::string, void *> definitions;
    if (mgpu::compiler::calls(compilation.object(), "mgpuMemAlloc"))
      definitions["free"] = reinterpret_cast<void *>(freeOnHost);
    Jit jit(compilation.object(), /*functionCount=*/1, options.sharedLibs,
            definitions);
    if (context.valid())
      context.get();
    mgpu::compiler::stopCatchingSignals();
    mgpuExplainCrashes();
    // What a program has printed then outlives its crash.
    std::setvbuf(stdout, nullptr, _IOLBF, /*size=*/0);
    jit.construct();
    llvm::scope_exit end([&] {
      // A callback may still be running the program's code.
      mgpuDeviceSynchronizeAll();
      jit.destroy();
    });
    return entry->run(jit, compilation.hasHostTensors());
  }
  if (options.product == Product::Object)
    writeFile(options.output, compilation.object());
  else
    link(compilation.object(), options.linkage());
  if (options.product == Product::Library)
    writeFile(headerPathOf(options), compilation.header());
  return 0;
}

int main(int argc, char **argv) try {
  Options options = parseOptions(argc, argv);
  if (!options.backend.empty())
    setenv("MGPU_BACKEND", options.backend.c_str(), /*overwrite=*/1);
  if (!options.sync.empty())
    setenv("MGPU_SYNC", options.sync.c_str(), /*overwrite=*/1);
  if (llvm::StringRef(std::getenv("MGPU_DEVICE")).empty())
    setenv("MGPU_DEVICE", "auto", /*overwrite=*/1);
  const char *check = std::getenv("MGPU_CHECK");
  options.isChecked = options.output.empty() && llvm::StringRef(check) == "1";
  // No program runs, and an empty trace would replace the user's last one.
  if (!options.output.empty())
    unsetenv("MGPU_TRACE");
  mgpu::compiler::reportCrashes("mgpu-run: ");
  return runProgram(options);
} catch (const std::exception &error) {
  llvm::errs() << "mgpu-run: " << error.what() << "\n";
  return 1;
}
