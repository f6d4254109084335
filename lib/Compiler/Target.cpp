#include "Compiler/Target.h"

#include "Support/Folders.h"

#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/FileSystem.h>

#include <filesystem>
#include <stdexcept>

namespace mgpu::compiler {

const char *nameOf(Backend backend) {
  constexpr const char *names[] = {"cuda", "hip", "cpu"};
  return names[static_cast<int>(backend)];
}

static Backend parseBackend(const std::string &name) {
  for (Backend backend : {Backend::Cuda, Backend::Hip, Backend::Cpu})
    if (name == nameOf(backend))
      return backend;
  throw std::runtime_error("cannot compile for the back end '" + name + "'");
}

/// LLVM 22 goes up to PTX 9.0, which came with CUDA 13.0.
static int newestPtx(int driverVersion) {
  constexpr int inCuda12[] = {80, 81, 82, 83, 84, 85, 85, 86, 87, 88};
  return driverVersion >= 13000
             ? 90
             : inCuda12[std::clamp((driverVersion - 12000) / 10, 0, 9)];
}

/// The first driver with such a chip, from CUDA 12 on. LLVM refuses an older
/// PTX.
static int oldestDriver(int architecture, bool isFamily) {
  if (architecture == 88 || architecture == 110)
    return 13000;
  if (isFamily || architecture == 103 || architecture == 121)
    return 12090;
  return architecture >= 100 ? 12080 : 12000;
}

static bool isChip(const std::string &name, bool isAmd = false) {
  llvm::Triple triple(isAmd ? "amdgcn-amd-amdhsa" : "nvptx64-nvidia-cuda");
  std::string problem;
  const llvm::Target *vendor =
      llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!vendor)
    throw std::runtime_error("this LLVM cannot compile kernels: " + problem);
  std::unique_ptr<llvm::MCSubtargetInfo> chips(
      vendor->createMCSubtargetInfo(triple, "", ""));
  return chips->isCPUStringValid(name);
}

static std::string newestChip(int architecture) {
  while (architecture > 50 && !isChip("sm_" + std::to_string(architecture)))
    --architecture;
  return "sm_" + std::to_string(architecture);
}

/// Debian has no such folder, so the build makes one of links to its packages.
std::vector<std::filesystem::path> rocmFolders() {
  std::vector<std::filesystem::path> folders = {"/opt/rocm",
                                                dataFolder() / "rocm"};
  for (const char *name : {"ROCM_HOME", "ROCM_ROOT", "ROCM_PATH"})
    if (const char *value = std::getenv(name); value && *value)
      folders = {value};
  return folders;
}

static std::string findRocm() {
  namespace fs = std::filesystem;
  const std::vector<fs::path> folders = rocmFolders();
  for (const fs::path &folder : folders)
    if (fs::exists(folder / "llvm/bin/ld.lld") &&
        fs::exists(folder / "amdgcn/bitcode"))
      return folder;
  throw std::runtime_error(
      "compiling for an AMD GPU needs llvm/bin/ld.lld and amdgcn/bitcode in " +
      folders.front().string() +
      "; set ROCM_PATH, or install lld-22 and rocm-device-libs (and, if mgpu "
      "was built without them, build it again)");
}

static Target nvidiaTarget(const std::string &chip, int architecture,
                           int driverVersion) {
  return {.backend = Backend::Cuda,
          .chip = chip,
          .format = "isa",
          .commonChip = chip,
          .specificChip = std::isalpha(chip.back()) ? chip : "",
          .architecture = architecture,
          .ptxVersion = newestPtx(driverVersion),
          .hasRedux = architecture >= 80,
          .sparseProducts = SparseProducts::AsCusparse};
}

static Target amdTarget(const std::string &chip) {
  return {.backend = Backend::Hip,
          .chip = chip,
          .format = "bin",
          // From gfx1010 on, a wave has 32 lanes.
          .subgroupSize = chip.starts_with("gfx1") ? 32U : 64U,
          .usesRocdl = true,
          .rocm = findRocm()};
}

/// The CPU device refuses what it lacks kernel by kernel, so all may compile.
static Target cpuTarget() {
  Target target = nvidiaTarget("sm_90a", 90, 13000);
  target.backend = Backend::Cpu;
  target.format = "llvm";
  target.sparseProducts = SparseProducts::AnyIndices;
  return target;
}

Target chooseTarget(const MgpuDeviceInfo &device, bool mayUseOthers) {
  Backend backend = parseBackend(device.backend);
  if (backend == Backend::Cpu)
    return cpuTarget();
  if (backend == Backend::Hip)
    return amdTarget(device.architecture);
  const int own = device.computeCapability;
  const MgpuDeviceInfo *least = mayUseOthers && device.name
                                    ? mgpuGetDeviceInfo(MGPU_ALL_DEVICES)
                                    : nullptr;
  const int oldest = least ? least->computeCapability : own;
  Target target = nvidiaTarget(newestChip(own), own, device.driverVersion);
  target.commonChip = newestChip(oldest);
  target.hasRedux = oldest >= 80;
  if (std::string specific = "sm_" + std::to_string(own) + "a";
      isChip(specific))
    target.specificChip = specific;
  return target;
}

static Target namedTarget(const std::string &chip) {
  if (chip == "cpu")
    return cpuTarget();
  if (chip.starts_with("gfx") && isChip(chip, /*isAmd=*/true))
    return amdTarget(chip);
  if (!chip.starts_with("sm_") || !isChip(chip))
    throw std::runtime_error("there is no chip '" + chip +
                             "'; give cpu, an NVIDIA chip such as sm_90, or an "
                             "AMD chip such as gfx90a");
  int architecture = std::stoi(chip.substr(3));
  return nvidiaTarget(chip, architecture,
                      oldestDriver(architecture, chip.ends_with('f')));
}

std::vector<Target> chooseTargets(const std::vector<std::string> &chips) {
  std::vector<Target> targets;
  SparseProducts common = SparseProducts::AnyIndices;
  for (const std::string &chip : chips)
    if (std::ranges::count(targets, chip, &Target::name) == 0)
      common = std::min(common,
                        targets.emplace_back(namedTarget(chip)).sparseProducts);
  for (Target &target : targets) {
    target.isNamed = true;
    target.sparseProducts = common;
  }
  return targets;
}

std::string findToolkit() {
  for (const char *name : {"CUDA_ROOT", "CUDA_HOME", "CUDA_PATH"})
    if (std::getenv(name))
      return "";
  for (std::string folder : {"/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda"}) {
    if (llvm::sys::fs::exists(folder + "/nvvm/libdevice/libdevice.10.bc")) {
      setenv("CUDA_ROOT", folder.c_str(), /*overwrite=*/1);
      return folder;
    }
  }
  return "";
}

} // namespace mgpu::compiler
