#include "Passes.h"

#include "Crashes.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassRegistry.h>

#include <stdexcept>

using namespace mlir;

namespace mgpu::run {

[[noreturn]] static void refusePasses(const Twine &why) {
  throw std::runtime_error("cannot use the passes: " +
                           StringRef(why.str()).trim().str());
}

static void addPipeline(PassManager &manager, StringRef text) {
  if (text.starts_with("builtin.module(") && text.ends_with(")"))
    text = text.split('(').second.drop_back();
  std::string problem;
  llvm::raw_string_ostream stream(problem);
  if (failed(parsePassPipeline(text, manager, stream)))
    refusePasses(problem);
}

/// Unlike a textual pipeline, a flag nests its pass where that belongs.
static void addFlag(PassManager &manager, StringRef flag) {
  auto [name, options] = flag.ltrim('-').split('=');
  if (name == "pass-pipeline")
    return addPipeline(manager, options);
  const PassRegistryEntry *entry = PassPipelineInfo::lookup(name);
  if (!entry)
    entry = PassInfo::lookup(name);
  if (!entry)
    refusePasses("'" + name + "' does not refer to a registered pass");
  if (failed(entry->addToPipeline(manager, options,
                                  [](const Twine &) { return failure(); })))
    refusePasses("'" + name + "' does not take the options '" + options + "'");
}

static void addPasses(PassManager &manager, StringRef passes) {
  if (!passes.starts_with("-"))
    return addPipeline(manager, passes);
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> flags;
  llvm::cl::TokenizeGNUCommandLine(passes, saver, flags);
  for (StringRef flag : flags)
    addFlag(manager, flag);
}

static void runOn(ModuleOp program, PassManager &manager) {
  notePassesOf(manager);
  if (failed(manager.run(program)))
    throw std::runtime_error("the program does not lower");
}

void Passes::runUsers(const std::string &passes) {
  PassManager manager(program->getName(), PassManager::Nesting::Implicit);
  addPasses(manager, StringRef(passes).trim());
  for (Pass &pass : manager.getPasses()) {
    llvm::raw_string_ostream stream(steps.emplace_back());
    pass.printAsTextualPipeline(stream);
  }
  runOn(program, manager);
}

void Passes::run(const std::string &passes) {
  PassManager manager(program->getName());
  addPipeline(manager, steps.emplace_back(passes));
  runOn(program, manager);
}

void Passes::runIfNeeded(const std::string &passes, const std::string &shown) {
  // MLIR's fingerprints miss the types of arguments.
  auto text = [&] {
    std::string all;
    llvm::raw_string_ostream stream(all);
    if (isShown)
      program->print(stream, OpPrintingFlags().elideLargeResourceString());
    return all;
  };
  std::string before = text();
  run(passes);
  if (!shown.empty())
    steps.back() = shown;
  if (isShown && before == text())
    steps.pop_back();
}

} // namespace mgpu::run
