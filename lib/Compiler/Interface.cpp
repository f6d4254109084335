#include "Compiler/Interface.h"

#include "Compiler/Header.h"
#include "Compiler/Passable.h"
#include "Transforms/Batchability.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Offload/Origins.h"
#include "Transforms/Passes.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>

using namespace mlir;
namespace json = llvm::json;

namespace mgpu::compiler {

static bool mayKeepMemory(Operation *op) {
  auto isMemory = llvm::IsaPred<BaseMemRefType, LLVM::LLVMPointerType>;
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    return function.isExternal() && transforms::hasType(op, isMemory) &&
           !function.getName().starts_with("print") &&
           !function.getName().starts_with("mgpuComm") &&
           !function.getName().starts_with("mgpuMpi") &&
           !function.getName().starts_with("mgpuMemRef") &&
           !function.getName().starts_with("mgpuDense");
  return isa<memref::ExtractAlignedPointerAsIndexOp, LLVM::PtrToIntOp>(op) ||
         (isa<memref::StoreOp, LLVM::StoreOp>(op) &&
          isMemory(op->getOperand(0).getType()));
}

static Type findUnpassable(FunctionType signature) {
  for (Type type :
       llvm::concat<const Type>(signature.getInputs(), signature.getResults()))
    if (!canPass(type))
      return type;
  return {};
}

static func::FuncOp addLauncher(ModuleOp program, gpu::GPUFuncOp kernel,
                                size_t number) {
  program.getContext()->loadDialect<func::FuncDialect>();
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(kernel.getLoc(), program.getBody());
  SmallVector<Type> types(6, builder.getIndexType());
  types.push_back(builder.getI32Type());
  llvm::append_range(types, kernel.getArgumentTypes());
  auto launcher =
      func::FuncOp::create(builder, "mgpu.launch." + std::to_string(number),
                           builder.getFunctionType(types, {}));
  builder.setInsertionPointToStart(launcher.addEntryBlock());
  const ValueRange given = launcher.getArguments();
  gpu::LaunchFuncOp::create(builder, kernel,
                            gpu::KernelDim3{given[0], given[1], given[2]},
                            gpu::KernelDim3{given[3], given[4], given[5]},
                            given[6], given.drop_front(7));
  func::ReturnOp::create(builder);
  program->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                   builder.getUnitAttr());
  return launcher;
}

Interface::Interface(ModuleOp program)
    : isOffloaded(!transforms::needsSparsifier(program)),
      keepsMemory(transforms::holds(program, mayKeepMemory)),
      hasThreads(transforms::usesDialect(program, "async") ||
                 program.lookupSymbol("mgpuStreamAddCallback")),
      usesWorld(llvm::any_of(program.getOps<FunctionOpInterface>(),
                             [](FunctionOpInterface function) {
                               return function.getName().starts_with(
                                   "mgpuCommWorld");
                             })) {
  const llvm::SetVector<Operation *> helpers =
      transforms::kernelHelpers(program);
  for (auto function : program.getOps<FunctionOpInterface>()) {
    if (function.isExternal() || !function.isPublic() ||
        helpers.contains(function) ||
        !isa<func::FuncOp, LLVM::LLVMFuncOp>(function))
      continue;
    if (Type type = findUnpassable(signatureOf(function)))
      refused.emplace_back(function.getName(), type);
    else
      add(function, /*kernel=*/"");
  }
  for (auto module : program.getOps<gpu::GPUModuleOp>())
    for (auto kernel : module.getOps<gpu::GPUFuncOp>()) {
      const std::string name =
          (module.getName() + "::" + kernel.getName()).str();
      if (!kernel.isKernel())
        continue;
      if (Type type = findUnpassable(kernel.getFunctionType()))
        refused.emplace_back(name, type);
      else
        add(addLauncher(program, kernel, functions.size()), name);
    }
  program->setAttr(transforms::hostWaitsMark,
                   UnitAttr::get(program.getContext()));
}

void Interface::add(FunctionOpInterface function, const std::string &kernel) {
  Function &added = functions.emplace_back(
      Function{function.getName().str(), kernel, signatureOf(function)});
  // Descriptors are passed whole.
  function->removeAttr("llvm.bareptr");
  for (BlockArgument argument : function.getArguments()) {
    added.arguments.push_back(usesOf(argument));
    if (isa<MemRefType>(argument.getType()))
      function.setArgAttr(argument.getArgNumber(),
                          transforms::offload::sharedMark,
                          UnitAttr::get(function.getContext()));
  }
}

void Interface::notePlaces(ModuleOp program) {
  transforms::Batchability verdicts(program);
  const SymbolTable symbols(program);
  for (Function &one : functions) {
    auto function = symbols.lookup<FunctionOpInterface>(one.symbol);
    one.waits = !verdicts.ofBody(function).isBatchable();
    for (auto [argument, uses] :
         llvm::zip_equal(function.getArguments(), one.arguments)) {
      function.removeArgAttr(argument.getArgNumber(),
                             transforms::offload::sharedMark);
      // The addresses that mgpu-offload takes go to the device.
      const Uses now = usesOf(argument);
      uses.isOnHost = now.isOnHost || uses.escapesOnHost;
      uses.isOnDevice = now.isOnDevice;
      if (isa<TensorType>(argument.getType()))
        uses = {.isOnHost = true, .isOnDevice = true, .escapes = true};
    }
  }
}

std::vector<std::string> Interface::symbols() const {
  std::vector<std::string> all;
  all.reserve(functions.size());
  for (const Function &function : functions)
    all.push_back(function.symbol);
  return all;
}

static json::Value numberOrNull(int64_t number) {
  return ShapedType::isDynamic(number) ? json::Value(nullptr) : number;
}

static json::Object describeType(Type type) {
  json::Object object{
      {"text", json::fixUTF8(llvm::formatv("{0}", type).str())},
      {"element", llvm::formatv("{0}", getElementTypeOrSelf(type))}};
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped)
    return object;
  object["shape"] =
      json::Array(llvm::map_range(shaped.getShape(), numberOrNull));
  if (auto memref = dyn_cast<MemRefType>(type)) {
    object["is_memref"] = true;
    auto [strides, offset] = memref.getStridesAndOffset();
    object["offset"] = ShapedType::isDynamic(offset) ? 0 : offset;
    if (!memref.getLayout().isIdentity())
      object["strides"] = json::Array(llvm::map_range(strides, numberOrNull));
  }
  return object;
}

std::string Interface::json() const {
  json::Array described, refusals;
  for (const Function &function : functions) {
    json::Array arguments, results;
    for (Type type : function.type.getResults())
      results.push_back(describeType(type));
    for (auto [type, uses] :
         llvm::zip_equal(function.type.getInputs(), function.arguments)) {
      json::Object argument = describeType(type);
      argument["is_written"] = uses.isWritten;
      argument["escapes"] = uses.escapes;
      argument["is_on_host"] = uses.isOnHost;
      argument["is_on_device"] =
          uses.isOnDevice || (isOffloaded && isa<TensorType>(type));
      argument["alignment"] = uses.alignment;
      arguments.push_back(std::move(argument));
    }
    const bool isKernel = !function.kernel.empty();
    described.push_back(json::Object{
        {"name", json::fixUTF8(isKernel ? function.kernel : function.symbol)},
        {"is_kernel", isKernel},
        {"waits", function.waits},
        {"arguments", std::move(arguments)},
        {"results", std::move(results)}});
  }
  for (const auto &[name, type] : refused)
    refusals.push_back(json::Array{
        json::fixUTF8(name), json::fixUTF8(llvm::formatv("{0}", type).str())});
  return llvm::formatv(
      "{0}", json::Value(json::Object{{"functions", std::move(described)},
                                      {"refused", std::move(refusals)},
                                      {"keeps_memory", keepsMemory},
                                      {"has_threads", hasThreads},
                                      {"uses_world", usesWorld}}));
}

} // namespace mgpu::compiler
