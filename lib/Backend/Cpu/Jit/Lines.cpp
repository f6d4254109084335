#include "Backend/Cpu/Jit/Lines.h"

#include <llvm/ExecutionEngine/Orc/Debugging/DebugInfoSupport.h>
#include <llvm/ExecutionEngine/Orc/Debugging/ELFDebugObjectPlugin.h>
#include <llvm/ExecutionEngine/Orc/Debugging/PerfSupportPlugin.h>
#include <llvm/ExecutionEngine/Orc/Shared/PerfSharedStructs.h>
#include <llvm/ExecutionEngine/Orc/TargetProcess/JITLoaderPerf.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {

template <typename Node>
static std::string placeOfNode(const Node *node) {
  if (!node || node->getLine() == 0)
    return "";
  SmallString<128> file(
      sys::path::is_absolute(node->getFilename()) ? "" : node->getDirectory());
  sys::path::append(file, node->getFilename());
  return (file + ":" + Twine(node->getLine())).str();
}

std::string placeOf(const Function &function) {
  return placeOfNode(function.getSubprogram());
}

std::string placeOf(const Instruction &instruction) {
  return placeOfNode(instruction.getDebugLoc().get());
}

void keepLines(CallInst &call) {
  DISubprogram *kernel = call.getCalledFunction()->getSubprogram();
  if (!kernel)
    return;
  DIBuilder builder(*call.getModule(), /*AllowUnresolved=*/false,
                    kernel->getUnit());
  DISubprogram *entry = builder.createFunction(
      kernel->getFile(), "mgpu.entry", /*LinkageName=*/"", kernel->getFile(),
      kernel->getLine(), kernel->getType(), kernel->getLine(),
      DINode::FlagArtificial,
      DISubprogram::SPFlagDefinition | DISubprogram::SPFlagOptimized);
  builder.finalizeSubprogram(entry);
  call.getFunction()->setSubprogram(entry);
  call.getFunction()->setName(kernel->getName() + ".entry");
  call.setDebugLoc(DILocation::get(call.getContext(), kernel->getLine(),
                                   /*Column=*/0, entry));
}

static orc::shared::CWrapperFunctionBuffer doNothing(const char *data,
                                                     size_t size) {
  return orc::shared::WrapperFunction<void()>::handle(data, size, [] {})
      .release();
}

/// perf takes lines for those of the next function, so each goes with its own.
static orc::shared::CWrapperFunctionBuffer tellPerf(const char *data,
                                                    size_t size) {
  using Records = orc::shared::SPSPerfJITRecordBatch;
  auto tell = [](const orc::PerfJITRecordBatch &all) {
    for (const orc::PerfJITCodeLoadRecord &function : all.CodeLoadRecords) {
      orc::PerfJITRecordBatch one{.CodeLoadRecords = {function}};
      for (const orc::PerfJITDebugInfoRecord &lines : all.DebugInfoRecords)
        if (lines.CodeAddr == function.CodeAddr)
          one.DebugInfoRecords.push_back(lines);
      auto bytes = orc::shared::detail::serializeViaSPSToWrapperFunctionBuffer<
          orc::shared::SPSArgList<Records>>(one);
      const orc::shared::WrapperFunctionBuffer ignored(
          llvm_orc_registerJITLoaderPerfImpl(bytes.data(), bytes.size()));
    }
    return llvm::Error::success();
  };
  return orc::shared::WrapperFunction<orc::shared::SPSError(Records)>::handle(
             data, size, tell)
      .release();
}

void publishLines(orc::ObjectLinkingLayer &layer) {
  orc::ExecutionSession &session = layer.getExecutionSession();
  llvm::Error problem = llvm::Error::success();
  auto forGdb = std::make_shared<orc::ELFDebugObjectPlugin>(
      session, /*RequireDebugSections=*/true, /*AutoRegisterCode=*/true,
      problem);
  if (!errorToBool(std::move(problem)))
    layer.addPlugin(std::move(forGdb));
  if (!std::getenv("JITDUMPDIR"))
    return;
  // All modules share one file, which each plugin would begin and end anew.
  [[maybe_unused]] static const orc::shared::WrapperFunctionBuffer started(
      llvm_orc_registerJITLoaderPerfStart(nullptr, 0));
  layer.addPlugin(std::make_shared<orc::DebugInfoPreservationPlugin>());
  layer.addPlugin(std::make_shared<orc::PerfSupportPlugin>(
      session.getExecutorProcessControl(),
      orc::ExecutorAddr::fromPtr(doNothing),
      orc::ExecutorAddr::fromPtr(doNothing),
      orc::ExecutorAddr::fromPtr(tellPerf),
      /*EmitDebugInfo=*/true, /*EmitUnwindInfo=*/false));
}

} // namespace mgpu::backend::cpu::jit
