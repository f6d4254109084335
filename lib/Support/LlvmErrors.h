// Turns LLVM's errors into exceptions. No frame of LLVM's may be on the stack.

#ifndef MGPU_SUPPORT_LLVMERRORS_H
#define MGPU_SUPPORT_LLVMERRORS_H

#include <llvm/Support/Error.h>

#include <stdexcept>

namespace mgpu {

inline void check(llvm::Error error) {
  if (error)
    throw std::runtime_error(toString(std::move(error)));
}

template <typename Result>
Result take(llvm::Expected<Result> result) {
  check(result.takeError());
  return std::move(*result);
}

} // namespace mgpu

#endif
