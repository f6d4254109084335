#include "Backend/Cpu/Worker.h"
#include "Backend/Libraries.h"

#include <algorithm>
#include <climits>
#include <dlfcn.h>
#include <elf.h>

namespace mgpu::backend::cpu {
namespace {

/// Set before LLVM's static objects are destroyed.
std::atomic<bool> exiting = false;

/// LLVM makes some of those at their first use, and the exit undoes the latest
/// first.
void watchForExit() {
  constexpr int mostWatches = 16;
  static std::atomic<int> watches = 0;
  if (watches >= mostWatches)
    return;
  ++watches;
  std::atexit([] { exiting = true; });
}

/// Found when this library is loaded, while a relative path to it still holds.
const std::array<char, PATH_MAX> ownPath = [] {
  std::array<char, PATH_MAX> path{};
  Dl_info library{};
  if (!dladdr(&exiting, &library) || !realpath(library.dli_fname, path.data()))
    path[0] = '\0';
  return path;
}();

/// Whether the host has made the symbols of another LLVM than ours global.
bool seesOtherLlvm() {
  constexpr unsigned ours = 22;
  unsigned major = ours, ignored = 0;
  if (void *getVersion = dlsym(RTLD_DEFAULT, "LLVMGetVersion"))
    reinterpret_cast<void (*)(unsigned *, unsigned *, unsigned *)>(getVersion)(
        &major, &ignored, &ignored);
  return major != ours;
}

const Compiler &loadCompiler(bool isSecondCopy) {
  std::string path = ownPath.data();
  path = path.substr(0, path.rfind('/') + 1) + libraries::cpuCompiler.file;
  // Ours would bind to the other's vtables. Deep binding prevents that, but
  // does not suit sanitizers or a replaced malloc, so it is not the rule.
  int binding = seesOtherLlvm() ? RTLD_DEEPBIND : 0;
  void *plugin = isSecondCopy
                     ? dlmopen(LM_ID_NEWLM, path.c_str(), RTLD_NOW)
                     : dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | binding);
  void *compiler = plugin ? dlsym(plugin, "mgpuCpuCompiler") : nullptr;
  if (!compiler)
    fail(Failure::Unavailable, "the CPU device cannot load its compiler (",
         dlerror(), "); ", libraries::cpuCompiler.mend);
  watchForExit();
  return *static_cast<const Compiler *>(compiler);
}

void requireBitcode(const Image &image, const std::string &whyNoGpu) {
  ImageFormat format = backend::formatOf(image.bytes);
  if (format == ImageFormat::Bitcode)
    return;
  const char *mend = "compile for it with cubin-format=llvm, or use mgpu-run";
  if (format == ImageFormat::Text &&
      image.bytes.find(".version") == std::string::npos)
    fail(Failure::InvalidImage,
         "the image is not LLVM bitcode, which the CPU device needs; ", mend);
  int machine = format == ImageFormat::Elf
                    ? readAt<Elf64_Ehdr>(image.bytes, 0).e_machine
                    : EM_CUDA;
  bool isForAmd = machine == EM_AMDGPU;
  if (!isForAmd && machine != EM_CUDA)
    fail(Failure::InvalidImage, "the image is an ELF file for machine ",
         machine, ", but the CPU device runs LLVM bitcode; ", mend);
  fail(Failure::InvalidImage, "the image is ",
       format == ImageFormat::Text     ? "PTX"
       : format == ImageFormat::Fatbin ? "a fatbin"
       : isForAmd                      ? "an AMD code object"
                                       : "a cubin",
       ", which needs a GPU, but ",
       whyNoGpu.empty() ? "MGPU_BACKEND is cpu" : whyNoGpu,
       ". The CPU device runs LLVM bitcode; ", mend);
}

std::unique_ptr<Program> compile(const Image &image, bool isConcurrent,
                                 Checks checks,
                                 const Program *ownerOfVariables) {
  static const Compiler &first = loadCompiler(/*isSecondCopy=*/false);
  const Compiler *compiler = &first;
  // A destructor may be the first to launch a kernel. It gets a new LLVM, whose
  // own C library knows of no other threads.
  if (exiting) {
    if (isConcurrent)
      fail(Failure::DriverGone, "the process is exiting");
    static const Compiler &second = loadCompiler(/*isSecondCopy=*/true);
    compiler = &second;
  }
  std::unique_ptr<Program> program =
      compiler->compile(image.bytes, deviceLibrary(), checks, ownerOfVariables);
  if (!program->isFromCache)
    watchForExit();
  if (!program->problem.empty())
    fail(Failure::InvalidImage, program->problem);
  return program;
}

/// Where a leak checker can see it.
void keepForever(std::unique_ptr<Program> program) {
  static Mutex mutex;
  static auto &kept = *new std::vector<std::unique_ptr<Program>>;
  Lock lock(mutex);
  kept.push_back(std::move(program));
}

class CpuModule final : public Module, Code {
public:
  CpuModule(Context &context, const Image &image, bool isConcurrent)
      : context(context), image(image) {
    Sanitizer *sanitizer = context.host.sanitizer.get();
    program =
        compile(image, isConcurrent, sanitizer ? Checks::All : Checks::Indirect,
                /*ownerOfVariables=*/nullptr);
    for (const CompiledKernel &code : program->kernels) {
      kernelNames.push_back(code.name);
      if (!code.place.empty())
        places[code.name] = code.place;
    }
    mayHaveGlobals =
        std::ranges::any_of(program->globals, &Program::Global::isWritable);
    mayPrint = program->prints;
    if (!sanitizer)
      return;
    accessPlaces = std::make_shared<std::vector<std::string>>(program->places);
    for (const Program::Global &variable : program->globals) {
      if (!variable.isWritable || variable.bytes == 0)
        continue;
      Region region{Region::Variable, rangeOf(variable), variable.name};
      region.addShadow(/*isUnwritten=*/false);
      sanitizer->add(std::move(region));
    }
  }

  ~CpuModule() override {
    attempt([&] { context.synchronizeDevice(); });
    Lock lock(context.host.mutex);
    for (const Program::Global &variable : program->globals) {
      context.host.allocations.erase(rangeOf(variable).end);
      if (context.host.sanitizer)
        context.host.sanitizer->remove(rangeOf(variable));
    }
    if (exiting) {
      keepForever(std::move(program));
      keepForever(std::move(slowProgram));
    }
  }

  const Program &checkingReach() override {
    Lock lock(mutex);
    if (!slowProgram)
      slowProgram =
          compile(image, /*isConcurrent=*/false, Checks::Reach, program.get());
    return *slowProgram;
  }

  std::unique_ptr<Kernel> kernel(const std::string &name) override {
    auto code =
        std::ranges::find(program->kernels, name, &CompiledKernel::name);
    if (code == program->kernels.end())
      return nullptr;
    return makeKernel(context, *this, code - program->kernels.begin());
  }

  std::optional<Range> global(const std::string &name) override {
    auto found =
        std::ranges::find(program->globals, name, &Program::Global::name);
    if (found == program->globals.end() || !found->isWritable)
      return std::nullopt;
    Range range = rangeOf(*found);
    Lock lock(context.host.mutex);
    if (!range.empty())
      context.host.allocations[range.end] = {
          MemoryKind::Device, context.ordinal, range, /*isShared=*/false,
          /*isVariable=*/true};
    return range;
  }

  std::set<std::string> selfContainedKernels() override {
    std::set<std::string> names;
    for (const CompiledKernel &code : program->kernels)
      if (code.isDirect && !code.polls)
        names.insert(code.name);
    return names;
  }

private:
  Context &context;
  const Image &image;
  Mutex mutex;
  std::unique_ptr<Program> slowProgram;
};

} // namespace

std::unique_ptr<Module> loadModule(Context &context, const Image &image,
                                   bool isConcurrent) {
  requireBitcode(image, context.host.whyNoGpu);
  return std::make_unique<CpuModule>(context, image, isConcurrent);
}

} // namespace mgpu::backend::cpu
