// What MGPU_CHECK tells a device that checks each access itself. Thread safe.

#ifndef MGPU_BACKEND_CHECKER_H
#define MGPU_BACKEND_CHECKER_H

#include "Backend/Memory.h"

#include <array>
#include <string_view>

namespace mgpu::backend {

/// The program's source line for the calls that the thread now makes, if known.
inline thread_local std::array<char, 512> callersPlace{};

/// How each of its reports begins.
constexpr std::string_view findingPrefix = "MGPU_CHECK found ";

class Checker {
public:
  virtual ~Checker() = default;

  /// These take the bytes that were asked for. A new block's are unwritten.
  virtual void noteNewBlock(Range block, MemoryKind kind) = 0;
  virtual void noteFree(Range block) = 0;
  /// From now on the stream stands for a new one, behind no earlier work.
  virtual void noteNewStream(Stream stream) = 0;
  /// Its work is the runtime's own.
  virtual void exempt(Stream stream) = 0;
};

} // namespace mgpu::backend

#endif
