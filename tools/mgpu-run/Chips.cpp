#include "Chips.h"

#include "Transforms/KernelCode.h"

#include <llvm/Support/Regex.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>

using namespace mlir;

namespace mgpu::run {

/// Looks at an operation's name, and at any PTX or intrinsic that it names.
static bool mentions(Operation *code, const llvm::Regex &pattern) {
  return transforms::holds(code, [&](Operation *op) {
    StringRef name = op->getName().getStringRef();
    bool found = pattern.match(name);
    if (name.starts_with("llvm.") || name.starts_with("nvvm."))
      op->getAttrDictionary().walk(
          [&](StringAttr text) { found |= pattern.match(text.getValue()); });
    return found;
  });
}

/// It is legal on any chip, but PTX promises its speed only on such a one.
static bool isMulticast(Operation *op) {
  auto load = dyn_cast<NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp>(op);
  return load && load.getMulticastMask();
}

const std::string &chipFor(Operation *code, const Target &target) {
  static const llvm::Regex ofHopper(
      "wgmma|setmaxn?reg|tensormap.replace|multicast::"),
      // Later chips have specific variants of many instructions.
      ofLaterChips("tcgen05|mma|matrix|convert|cvt|redux|bulk|clusterlaunch"),
      ofNvidia("nvvm\\.|inline_asm|gpu\\.(subgroup_mma|cluster)");
  if (!mentions(code, ofNvidia))
    return target.commonChip;
  bool isSpecific =
      mentions(code, ofHopper) || transforms::holds(code, isMulticast) ||
      (target.architecture >= 100 && mentions(code, ofLaterChips));
  return isSpecific && !target.specificChip.empty() ? target.specificChip
                                                    : target.chip;
}

std::string featuresFor(Operation *code, const Target &target) {
  static const llvm::Regex ofPtx83("fence.proxy.(acquire|release)|tensormap");
  return "+ptx" + std::to_string(std::max(target.ptxVersion,
                                          mentions(code, ofPtx83) ? 83 : 0));
}

} // namespace mgpu::run
