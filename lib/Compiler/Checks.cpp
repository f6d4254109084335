#include "Compiler/Checks.h"

#include "Compiler/MemoryChecks.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Offload/Origins.h"

#include <llvm/Support/FormatVariadic.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/NVGPU/IR/NVGPUDialect.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>

#include <stdexcept>

using namespace mlir;
using namespace mgpu::transforms;

namespace mgpu::compiler {
namespace {

/// What only some NVIDIA GPUs have. The first entry that fits counts.
constexpr struct Feature {
  const char *prefix, *name;
  int architecture;
} features[] = {
    {"gpu.cluster_", "clusters", 90},
    {"gpu.subgroup_mma", "tensor cores", 70},
    {"nvgpu.ldmatrix", "tensor cores", 75},
    {"nvgpu.mma.sync", "tensor cores", 75},
    {"nvgpu.mma.sp", "sparse tensor cores", 80},
    {"nvgpu.device_async", "asynchronous copies", 80},
    {"nvgpu.mbarrier.arrive.expect_tx", "transaction barriers", 90},
    {"nvgpu.mbarrier.try_wait", "transaction barriers", 90},
    {"nvgpu.mbarrier", "mbarriers", 80},
    {"nvgpu.tma", "tensor maps", 90},
    {"nvgpu.warpgroup", "warpgroup products", 90},
};

const Feature *featureOf(Operation *op) {
  const Feature *found = llvm::find_if(features, [&](const Feature &feature) {
    return op->getName().getStringRef().starts_with(feature.prefix);
  });
  return found == std::end(features) ? nullptr : found;
}

Type findType(Operation *op, function_ref<bool(Type)> test) {
  for (Type type :
       llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
    if (test(type))
      return type;
  return {};
}

bool isFloatWithoutArithmetic(Type type) {
  type = getElementTypeOrSelf(type);
  if (auto complex = dyn_cast<ComplexType>(type))
    type = complex.getElementType();
  return isa<FloatType>(type) &&
         !isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type);
}

/// Any type can be moved about, and MLIR converts two more.
Type unsupportedFloat(Operation *op) {
  using namespace arith;
  using namespace vector;
  if (isa<ExtFOp, TruncFOp, ScalingExtFOp, ScalingTruncFOp>(op))
    return findType(op, [](Type type) {
      return isFloatWithoutArithmetic(type) &&
             !isa<Float4E2M1FNType, Float8E8M0FNUType>(
                 getElementTypeOrSelf(type));
    });
  bool computes =
      isa<ArithFastMathInterface, FPToSIOp, FPToUIOp, SIToFPOp, UIToFPOp,
          ContractionOp, FMAOp, MultiDimReductionOp, OuterProductOp, ScanOp,
          PrintOp, memref::AtomicRMWOp, gpu::AllReduceOp, gpu::SubgroupReduceOp,
          gpu::PrintfOp>(op);
  return computes ? findType(op, isFloatWithoutArithmetic) : Type();
}

std::string vendorOf(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  if (auto call = dyn_cast<LLVM::CallIntrinsicOp>(op))
    dialect = call.getIntrin().split('.').second.split('.').first;
  if (dialect == "nvvm" || dialect == "nvgpu" || featureOf(op))
    return "NVIDIA";
  if (llvm::is_contained({"rocdl", "amdgpu", "amdgcn"}, dialect))
    return "AMD";
  return dialect == "xegpu" || dialect == "xevm" ? "Intel" : "";
}

/// Like the next function, it gives nothing if there is no problem.
std::string problemInKernel(Operation *op, const Target &target) {
  if (isa<gpu::LaunchOp, gpu::LaunchFuncOp>(op))
    return "is a launch within a kernel; only host code can launch";
  if ((isa_and_present<gpu::GPUDialect>(op->getDialect()) &&
       !isKernelOperation(op)) ||
      isa<nvgpu::TmaCreateDescriptorOp>(op))
    return "is in a kernel, but runs only in host code";
  if (std::string vendor = vendorOf(op);
      !vendor.empty() && vendor != (target.usesRocdl ? "AMD" : "NVIDIA"))
    return "is for " + vendor + " GPUs, but the kernel is compiled for " +
           (target.backend == Backend::Cpu ? "the CPU device" : target.chip);
  if (const Feature *feature = featureOf(op);
      feature && feature->architecture > target.architecture)
    return llvm::formatv("needs {0}, which come with sm_{1}, but the kernel is "
                         "compiled for {2}",
                         feature->name, feature->architecture, target.chip);
  if (isa<nvgpu::WarpgroupMmaOp>(op) && target.specificChip != "sm_90a")
    return "needs sm_90a, but the kernel is compiled for " + target.chip;
  if (auto rotate = dyn_cast<gpu::RotateOp>(op);
      rotate && rotate.getWidth() > target.subgroupSize)
    return llvm::formatv("is wider than a subgroup, which has {0} lanes",
                         target.subgroupSize);
  if (auto reduce = dyn_cast<gpu::AllReduceOp>(op);
      reduce && reduce.getType().getIntOrFloatBitWidth() > 64)
    return "cannot reduce more than 64 bits";
  if (isa<gpu::WarpExecuteOnLane0Op>(op))
    return "is only a step in vector distribution; finish that with --pipeline";
  if (isa<memref::DmaStartOp, memref::DmaWaitOp>(op))
    return "needs a DMA engine with tags, which a kernel lacks; use "
           "memref.copy or nvgpu.device_async_copy";
  if (isa<vector::VectorScaleOp>(op) || findType(op, [](Type type) {
        auto vector = dyn_cast<VectorType>(type);
        return vector && vector.isScalable();
      }))
    return "needs scalable vectors, which a kernel lacks";
  if (auto transfer = dyn_cast<VectorTransferOpInterface>(op))
    if (Type element = transfer.getShapedType().getElementType();
        isa<VectorType>(element) && element != transfer.getVectorType())
      return "moves several elements of a memref of vectors; load or store "
             "each";
  if (Type type = unsupportedFloat(op))
    return llvm::formatv("computes with {0}, but a kernel has arithmetic only "
                         "for f16, bf16, f32 and f64",
                         type);
  return "";
}

std::string problemOnHost(Operation *op, offload::Origins &origins) {
  if (std::string problem = problemWithMemory(op, origins); !problem.empty())
    return problem;
  if (isKernelOperation(op))
    return "is in host code, but has a meaning only inside a kernel";
  if (auto alloc = dyn_cast<gpu::AllocOp>(op);
      alloc && addressSpaceOf(alloc.getType()) > Global)
    return "cannot allocate workgroup or private memory, which exists only "
           "while a kernel runs";
  return "";
}

} // namespace

void checkProgram(ModuleOp program, const Target &target) {
  bool isValid = true;
  auto report = [&](Operation *op, const std::string &problem) {
    // Outlining keeps even an empty launch.
    if (problem.empty() || (isOpTriviallyDead(op) && !isa<gpu::LaunchOp>(op)))
      return WalkResult::advance();
    op->emitOpError(problem);
    isValid = false;
    return WalkResult::skip();
  };
  llvm::SetVector<Operation *> code = kernelCode(program);
  for (Operation *root : code)
    root->walk<WalkOrder::PreOrder>([&](Operation *op) {
      return report(op, op == root ? "" : problemInKernel(op, target));
    });
  offload::Origins origins(program);
  llvm::SetVector<Operation *> helpers = kernelHelpers(program);
  program.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<gpu::GPUModuleOp>(op) || helpers.contains(op))
      return WalkResult::skip();
    if (isa<gpu::LaunchOp, gpu::LaunchFuncOp>(op))
      isValid &= checkReach(op, origins, target);
    const WalkResult next = report(op, problemOnHost(op, origins));
    return isa<gpu::LaunchOp>(op) ? WalkResult::skip() : next;
  });
  if (!isValid)
    throw std::runtime_error("the program does not lower");
}

} // namespace mgpu::compiler
