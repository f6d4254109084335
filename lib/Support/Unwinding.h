// ORC in LLVM 22 can take a minute to link an object with a thousand unwind
// tables, since each is a block that depends on all the others.

#ifndef MGPU_SUPPORT_UNWINDING_H
#define MGPU_SUPPORT_UNWINDING_H

#include <llvm/IR/Module.h>

namespace mgpu {

/// For a module that no exception passes through.
inline void dropUnwindTables(llvm::Module &module) {
  for (llvm::Function &function : module) {
    function.setDoesNotThrow();
    function.removeFnAttr(llvm::Attribute::UWTable);
  }
}

} // namespace mgpu

#endif
