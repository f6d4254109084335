#include "Compiler/Passes.h"

#include "Compiler/Crashes.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>
#include <mlir/IR/Builders.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassInstrumentation.h>
#include <mlir/Pass/PassRegistry.h>

#include <stdexcept>

using namespace mlir;

namespace mgpu::compiler {

[[noreturn]] static void refusePasses(const Twine &why) {
  throw std::runtime_error("cannot use the passes: " +
                           StringRef(why.str()).trim().str());
}

static void addPipeline(OpPassManager &manager, StringRef text) {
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

void Passes::runOnEach(ArrayRef<Operation *> operations,
                       const std::string &passes) {
  struct Counter : PassInstrumentation {
    explicit Counter(Progress &progress) : progress(progress) {}
    void runAfterPass(Pass *pass, Operation *) override {
      if (!pass->getArgument().empty())
        progress.advance();
    }
    Progress &progress;
  };
  // The pass manager gives sibling modules to different threads.
  OwningOpRef<ModuleOp> siblings = ModuleOp::create(program->getLoc());
  std::vector<std::pair<Operation *, ModuleOp>> places;
  for (Operation *op : operations) {
    OpBuilder builder(op);
    auto own = ModuleOp::create(op->getLoc());
    siblings->push_back(own);
    places.emplace_back(ModuleOp::create(builder, op->getLoc()), own);
    op->moveBefore(own.getBody(), own.getBody()->end());
  }
  PassManager manager(program->getName());
  addPipeline(manager.nest<ModuleOp>(), steps.emplace_back(passes));
  progress.begin("compiling kernels", operations.size());
  manager.addInstrumentation(std::make_unique<Counter>(progress));
  runOn(*siblings, manager);
  for (auto [placeholder, own] : places) {
    own.getBody()->front().moveBefore(placeholder);
    placeholder->erase();
  }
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

} // namespace mgpu::compiler
