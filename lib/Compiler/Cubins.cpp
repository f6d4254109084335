#include "Compiler/Cubins.h"

#include "Backend/Cuda/PtxLines.h"
#include "Backend/Cuda/PtxStores.h"
#include "Compiler/Tools.h"

#include <llvm/Support/Program.h>
#include <mlir/Target/LLVM/NVVM/Utils.h>

#include <stdexcept>

namespace mgpu::compiler {

std::string findCudaTool(const char *name) {
  const std::string folder = mlir::NVVM::getCUDAToolkitPath().str() + "/bin";
  llvm::ErrorOr<std::string> path =
      llvm::sys::findProgramByName(name, {folder});
  if (!path)
    path = llvm::sys::findProgramByName(name);
  return path ? *path : "";
}

bool canAssemble(const std::string &chip) {
  const std::string ptxas = findCudaTool("ptxas");
  // It checks its options before it prints its version.
  return !ptxas.empty() && !findCudaTool("fatbinary").empty() &&
         !runTool({ptxas, "-arch=" + chip, "--version"});
}

std::string assemble(std::string_view ptx, const std::string &chip,
                     int optLevel) {
  ptx = ptx.substr(0, ptx.find('\0'));
  const TemporaryFile text(
      "ptx", backend::cuda::mendNarrowStores(ptx).value_or(std::string(ptx))),
      cubin("cubin"), fatbin("fatbin");
  auto image = [&](const std::string &kind, const TemporaryFile &file) {
    return "--image3=kind=" + kind + ",sm=" + chip.substr(3) +
           ",file=" + file.path();
  };
  std::vector<std::string> command = {findCudaTool("ptxas"),
                                      "-arch=" + chip,
                                      "-O" + std::to_string(optLevel),
                                      text.path(),
                                      "-o",
                                      cubin.path()};
  if (!backend::cuda::findKernelLines(ptx).empty())
    command.emplace_back("-lineinfo");
  std::optional<std::string> problem = runTool(command);
  // The runtime reads both parts, to learn what the kernels may touch.
  if (!problem)
    problem = runTool({findCudaTool("fatbinary"), "-64", "--compress=false",
                       "--create=" + fatbin.path(), image("elf", cubin),
                       image("ptx", text)});
  if (problem)
    throw std::runtime_error(*problem);
  return fatbin.read();
}

} // namespace mgpu::compiler
