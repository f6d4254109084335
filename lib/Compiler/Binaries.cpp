#include "Compiler/Binaries.h"

#include "Backend/Bundle.h"
#include "Compiler/Cubins.h"

#include <llvm/ADT/SetVector.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>
#include <mlir/Dialect/LLVMIR/ROCDLDialect.h>
#include <mlir/IR/Threading.h>

#include <map>
#include <stdexcept>

using namespace mlir;

namespace mgpu::compiler {

/// Empty for another vendor's.
static std::string chipOf(Attribute target) {
  if (auto nvidia = dyn_cast<NVVM::NVVMTargetAttr>(target))
    return nvidia.getChip().str();
  auto amd = dyn_cast<ROCDL::ROCDLTargetAttr>(target);
  return amd ? amd.getChip().str() : "";
}

static std::string chipOfImage(gpu::ObjectAttr image) {
  return image.getFormat() == gpu::CompilationTarget::Offload
             ? "cpu"
             : chipOf(image.getTarget());
}

AttachedChips attachedChips(ModuleOp program) {
  AttachedChips attached;
  program.walk([&](gpu::GPUModuleOp module) {
    if (ArrayAttr targets = module.getTargetsAttr()) {
      attached.hasModuleWithSeveral |= targets.size() > 1;
      for (Attribute target : targets)
        if (std::string chip = chipOf(target);
            !chip.empty() && !llvm::is_contained(attached.names, chip))
          attached.names.push_back(chip);
    }
  });
  return attached;
}

/// mgpu's own comes last.
static Attribute chooseAmong(ArrayRef<Attribute> attached,
                             const Target &target) {
  const auto *found = llvm::find_if(attached, [&](Attribute one) {
    return target.backend == Backend::Cpu ? isa<NVVM::NVVMTargetAttr>(one)
                                          : chipOf(one) == target.chip;
  });
  if (target.isNamed || target.backend == Backend::Cpu)
    return found == attached.end() ? attached.back() : *found;
  // A lone one is taken as it is, since it may be meant for another machine.
  if (attached.size() <= 2)
    return attached.front();
  std::optional<size_t> best = backend::bestFit(
      llvm::map_to_vector(attached.drop_back(), chipOf), target.chip);
  return best ? attached[*best] : attached.back();
}

void serialize(Passes &passes, const Target &target) {
  std::vector<Operation *> modules;
  passes.program->walk([&](gpu::GPUModuleOp module) {
    if (ArrayAttr attached = module.getTargetsAttr())
      module.setTargetsAttr(ArrayAttr::get(
          module.getContext(), chooseAmong(attached.getValue(), target)));
    modules.push_back(module);
  });
  // With a line table in it, ptxas would not optimise PTX.
  if (target.hasLines)
    passes.runOnEach(modules,
                     std::string("ensure-debug-info-scope-on-llvm-func") +
                         (target.backend == Backend::Cuda
                              ? "{emission-kind=DebugDirectivesOnly}"
                              : ""));
  passes.runOnEach(
      modules,
      "gpu-module-to-binary{format=" + target.format +
          (target.usesRocdl ? " toolkit=\"" + target.rocm + "\"}" : "}"));
}

/// Gives null after an error.
static gpu::ObjectAttr withCubin(gpu::ObjectAttr image, Location place) try {
  auto target = cast<NVVM::NVVMTargetAttr>(image.getTarget());
  return gpu::ObjectAttr::get(
      target, gpu::CompilationTarget::Fatbin,
      StringAttr::get(place.getContext(),
                      assemble(image.getObject().getValue(), chipOf(target),
                               target.getO())));
} catch (const std::runtime_error &error) {
  emitError(place) << "cannot assemble the kernels for " << chipOfImage(image)
                   << ": " << error.what();
  return nullptr;
}

/// By chip, and in the order of the targets.
using Images = llvm::MapVector<std::string, gpu::ObjectAttr,
                               std::map<std::string, unsigned>>;

static void addImages(gpu::BinaryOp binary, Images &images) {
  for (auto image : binary.getObjects().getAsRange<gpu::ObjectAttr>())
    images.try_emplace(chipOfImage(image), image);
}

static gpu::ObjectAttr merge(const Images &images) {
  gpu::ObjectAttr first = images.front().second;
  if (images.size() == 1)
    return first;
  backend::Bundle all;
  for (const auto &[chip, image] : images) {
    all.chips.push_back(chip);
    all.images.emplace_back(image.getObject().getValue());
  }
  return gpu::ObjectAttr::get(
      first.getTarget(), gpu::CompilationTarget::Binary,
      StringAttr::get(first.getContext(), backend::writeBundle(all)));
}

void bundle(ModuleOp program, ArrayRef<ModuleOp> others,
            ArrayRef<Target> targets, Progress &progress) {
  std::vector<SymbolTable> tables(others.begin(), others.end());
  std::vector<std::string> assembled;
  for (const Target &target : targets)
    if (target.isNamed && target.backend == Backend::Cuda &&
        canAssemble(target.chip))
      assembled.push_back(target.chip);
  auto binaries = llvm::to_vector(program.getOps<gpu::BinaryOp>());
  progress.begin("assembling kernels", binaries.size());
  auto pack = [&](gpu::BinaryOp binary) -> LogicalResult {
    // The program has made its own choice.
    if (auto handler = dyn_cast_if_present<gpu::SelectObjectAttr>(
            binary.getOffloadingHandlerAttr());
        handler && handler.getTarget() && !targets[0].isNamed)
      return success();
    Images images;
    addImages(binary, images);
    for (const SymbolTable &table : tables)
      if (auto other = table.lookup<gpu::BinaryOp>(binary.getName()))
        addImages(other, images);
    for (const Target &target : targets)
      if (target.isNamed && !images.contains(target.name()))
        return binary.emitError()
               << "these kernels are already compiled for "
               << images.front().first << ", so they cannot be for "
               << target.name() << "; leave that step to mgpu-run";
    for (auto &[chip, image] : images)
      if (image.getFormat() == gpu::CompilationTarget::Assembly &&
          llvm::is_contained(assembled, chip)) {
        image = withCubin(image, binary.getLoc());
        if (!image)
          return failure();
      }
    binary.setObjectsAttr(ArrayAttr::get(binary.getContext(), merge(images)));
    binary.setOffloadingHandlerAttr(
        gpu::SelectObjectAttr::get(binary.getContext(), nullptr));
    progress.advance();
    return success();
  };
  if (failed(failableParallelForEach(program.getContext(), binaries, pack)))
    throw std::runtime_error("the program does not lower");
}

} // namespace mgpu::compiler
