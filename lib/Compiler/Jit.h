// A compiled program, loaded into this process. This header needs no LLVM.

#ifndef MGPU_COMPILER_JIT_H
#define MGPU_COMPILER_JIT_H

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mgpu::compiler {

/// Each number and pointer of a signature, in the low bytes of a word. A memref
/// is those of its descriptor, and a complex number two.
using Words = std::vector<int64_t>;
/// What MLIR gives as the allocation of a global.
constexpr int64_t notAllocated = 0xdeadbeef;

/// A hosted program calls the first after each call of the runtime, and the
/// second in place of a trap. Its host defines both.
constexpr const char *checkName = "mgpu.check", *trapName = "mgpu.trap";

class Jit {
public:
  struct Function {
    void (*call)(const int64_t *arguments, int64_t *results);
    size_t resultWords;
  };

  /// Links the object with the host's own definitions, mgpu, MLIR's runner
  /// utilities and those libraries.
  Jit(std::string_view object, size_t functionCount,
      const std::vector<std::string> &libraries,
      const std::map<std::string, void *> &definitions = {});
  ~Jit();

  /// These run the program's constructors, and its destructors.
  void (*construct)() = nullptr;
  void destroy();

  std::vector<Function> functions;

private:
  void loadLibraries(const std::vector<std::string> &libraries, bool isHosted);

  std::unique_ptr<llvm::orc::LLJIT> jit;
  std::vector<void (*)()> libraryDestructors;
  void (*destructors)() = nullptr;
};

} // namespace mgpu::compiler

#endif
