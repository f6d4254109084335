// Inline PTX: what MLIR and libdevice write, and plain arithmetic.

#ifndef MGPU_BACKEND_CPU_JIT_PTX_H
#define MGPU_BACKEND_CPU_JIT_PTX_H

#include "Backend/Cpu/Jit/Calls.h"

namespace mgpu::backend::cpu::jit {

/// Thrown with a statement that has no code here.
struct UnsupportedPtx {
  std::string statement;
};

constexpr llvm::StringLiteral ptxCarry = "CC.CF";

/// The registers of one call. They are added to `variables`, and all hold
/// integers.
class PtxRegisters {
public:
  PtxRegisters(Builder &builder, const Operation &call,
               std::vector<llvm::AllocaInst *> &variables)
      : builder(builder), call(call), variables(variables) {}

  llvm::AllocaInst *declare(llvm::StringRef name, unsigned bits);
  /// A register, a special register or a number. With no type, as wide as it
  /// is.
  llvm::Value *read(llvm::StringRef name, llvm::Type *type = nullptr);
  void write(llvm::StringRef name, llvm::Value *value, bool isSigned = false);
  /// As the intrinsic of that name.
  llvm::Value *lower(const llvm::Twine &name,
                     llvm::ArrayRef<llvm::Value *> operands, llvm::Type *type);

  /// Braces, which end what was declared in them.
  void enterScope() { outer.push_back(all); }
  void leaveScope();
  size_t depth() const { return outer.size(); }

  Builder &builder;

private:
  llvm::Value *readBits(llvm::StringRef name, llvm::Type *type);

  const Operation &call;
  std::vector<llvm::AllocaInst *> &variables;
  llvm::StringMap<llvm::AllocaInst *> all;
  std::vector<llvm::StringMap<llvm::AllocaInst *>> outer;
};

struct PtxInstruction {
  bool has(llvm::StringRef word) const {
    return llvm::is_contained(words, word);
  }
  /// Throws unless there is one.
  llvm::ArrayRef<llvm::StringRef> operand(size_t index) const;

  llvm::StringRef opcode;
  llvm::SmallVector<llvm::StringRef> words;
  /// The names and numbers in each, without brackets and braces.
  std::vector<llvm::SmallVector<llvm::StringRef, 1>> operands;
};

/// False if it is no arithmetic, move or conversion.
bool lowerPtxArithmetic(PtxRegisters &registers,
                        const PtxInstruction &instruction);

/// Gives the value that replaces the call, and adds variables that must be
/// promoted.
llvm::Value *lowerPtx(Builder &builder, const Operation &call,
                      std::vector<llvm::AllocaInst *> &variables);

} // namespace mgpu::backend::cpu::jit

#endif
