// Makes a function's accesses to memory fit for the host, and adds their
// checks.

#ifndef MGPU_BACKEND_CPU_JIT_ACCESSES_H
#define MGPU_BACKEND_CPU_JIT_ACCESSES_H

#include "Backend/Cpu/Abi.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Function.h>

namespace mgpu::backend::cpu::jit {

/// Numbers the accesses of a program, and lists their places in it.
class Sites {
public:
  explicit Sites(Program &program) : places(program.places) {}

  Site of(const llvm::Instruction &instruction);

private:
  std::vector<std::string> &places;
  llvm::StringMap<uint32_t> numbers{{"", 0}};
  uint8_t count = 0;
};

/// Comes after lowerCalls.
void instrumentAccesses(llvm::Function &function, Checks checks, Sites &sites,
                        const Program &program);

} // namespace mgpu::backend::cpu::jit

#endif
