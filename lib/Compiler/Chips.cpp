#include "Compiler/Chips.h"

#include "Transforms/KernelCode.h"

#include <llvm/Support/Regex.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>

using namespace mlir;

namespace mgpu::compiler {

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

/// From sm_100 on, some common instructions have variants for one chip alone.
static bool isLaterVariant(Operation *op) {
  if (auto load = dyn_cast<NVVM::LdMatrixOp>(op))
    return load.getEltType() != NVVM::LdStMatrixEltType::B16;
  if (auto store = dyn_cast<NVVM::StMatrixOp>(op))
    return store.getEltType() != NVVM::LdStMatrixEltType::B16;
  return isa<NVVM::ReduxOp>(op) && op->getResult(0).getType().isF32();
}

const std::string &chipFor(Operation *code, const Target &target) {
  static const llvm::Regex ofHopper(
      "wgmma|setmaxn?reg|tensormap.replace|multicast::"),
      ofLaterChips("tcgen05|block.scale|kind::|nvvm.mma.sp|m16n16.*b8|e[238]m["
                   "0123]|f[468]x[24]|f32x2|"
                   "\\.rs\\.|redux.*f32|bulk.tensor|clusterlaunch"),
      ofNvidia("nvvm\\.|inline_asm|gpu\\.(subgroup_mma|cluster)");
  if (!mentions(code, ofNvidia))
    return target.commonChip;
  bool isSpecific =
      mentions(code, ofHopper) || transforms::holds(code, isMulticast) ||
      (target.architecture >= 100 && (mentions(code, ofLaterChips) ||
                                      transforms::holds(code, isLaterVariant)));
  return isSpecific && !target.specificChip.empty() ? target.specificChip
                                                    : target.chip;
}

std::string featuresFor(Operation *code, const Target &target) {
  static const llvm::Regex ofPtx83("fence.proxy.(acquire|release)|tensormap");
  return "+ptx" + std::to_string(std::max(target.ptxVersion,
                                          mentions(code, ofPtx83) ? 83 : 0));
}

} // namespace mgpu::compiler
