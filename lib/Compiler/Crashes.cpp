#include "Compiler/Crashes.h"

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/Signals.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassInstrumentation.h>

#include <unistd.h>

using namespace mlir;

namespace mgpu::compiler {
namespace {

/// Made ahead, since a crash may have damaged the heap or the program.
thread_local std::string activity;
const char *prefix = "";

class PassNotes : public PassInstrumentation {
  void runBeforePass(Pass *pass, Operation *op) override {
    activity = " in the pass " + pass->getArgument().str();
    if (auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
        place && place.getLine() != 0)
      activity += ", on the code at " + place.getFilename().str() + ":" +
                  std::to_string(place.getLine());
  }
  void runAfterPass(Pass *, Operation *) override { activity.clear(); }
};

[[noreturn]] void endWith(const char *cause) {
  llvm::errs() << prefix << "error: the compiler failed" << activity << ": "
               << cause << "\n";
  llvm::sys::RunInterruptHandlers();
  _exit(1);
}

} // namespace

void reportCrashes(const char *start) {
  prefix = start;
  llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
    std::fflush(stdout);
    endWith(reason);
  });
  llvm::sys::AddSignalHandler([](void *) { endWith("it crashed"); },
                              /*Cookie=*/nullptr);
}

void stopCatchingSignals() { llvm::sys::unregisterHandlers(); }

void notePassesOf(PassManager &manager) {
  manager.addInstrumentation(std::make_unique<PassNotes>());
}

} // namespace mgpu::compiler
