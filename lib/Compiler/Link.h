// The libraries of a compiled program, and linking it with them.

#ifndef MGPU_COMPILER_LINK_H
#define MGPU_COMPILER_LINK_H

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <string>

namespace mgpu::compiler {

/// mgpu, MLIR's runner utilities, then the user's libraries.
std::vector<std::string> runtimeLibraries(llvm::ArrayRef<std::string> users,
                                          bool isForJit);

/// Adds MPI's library, if the object file calls that and no other has it.
std::vector<std::string> withMpi(std::vector<std::string> users,
                                 llvm::StringRef object);

/// The file that holds a function of some shared library.
std::string libraryOf(void (*function)());

/// Whether an object file refers to that function.
bool calls(llvm::StringRef object, llvm::StringRef function);

struct Linkage {
  std::string output;
  bool isLibrary = false;
  /// The user's.
  std::vector<std::string> libraries;
};

std::vector<std::string> linkCommand(const std::string &objectPath,
                                     const Linkage &linkage);
void link(llvm::StringRef object, Linkage linkage);

} // namespace mgpu::compiler

#endif
