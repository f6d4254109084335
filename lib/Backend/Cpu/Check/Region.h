// A buffer that kernels may use, and what MGPU_CHECK remembers of its bytes.

#ifndef MGPU_BACKEND_CPU_CHECK_REGION_H
#define MGPU_BACKEND_CPU_CHECK_REGION_H

#include "Backend/Cpu/Abi.h"
#include "Support/Address.h"

#include <atomic>
#include <cstring>

namespace mgpu::backend::cpu {

/// One access to some bytes of a word. All 0 for none.
struct Record {
  /// Where the fields lie in its bits.
  static constexpr uint64_t wholeWord = 0xf, writeBit = 0x10;
  static constexpr int placeShift = 7, threadShift = 18, stampShift = 32;

  uint64_t bytes : 4;
  uint64_t isWrite : 1;
  Scope scope : 2;
  uint64_t place : 11;
  uint64_t thread : 14;
  uint64_t stamp : 32;
};

constexpr size_t wordBytes = 4;
/// Room for a word's last writer, and two readers that nothing orders.
using Cell = std::array<std::atomic<Record>, 3>;

/// Zeros that take memory only once they are written.
class Zeros {
public:
  explicit Zeros(size_t bytes);
  Zeros(const Zeros &) = delete;
  ~Zeros();

  void *data;

private:
  const size_t bytes;
};

struct Region {
  enum Kind { Device, Managed, Pinned, Registered, Variable, Shared, Private };

  /// A NaN of any width, with which the host is unlikely to fill memory.
  static constexpr uint32_t unwrittenWord = 0xfff7ffa7;

  /// Gives it `cells`, and `unwritten` if asked for.
  void addShadow(bool isUnwritten);
  Cell &cellOf(Address address) const {
    return cells[address / wordBytes - range.begin / wordBytes];
  }
  /// The marks of those bytes, or null if all were written.
  const char *findUnwritten(Address address, size_t bytes) const {
    if (!unwritten)
      return nullptr;
    uint32_t marks = 1;
    if (bytes == sizeof marks)
      std::memcpy(&marks, unwritten + (address - range.begin), sizeof marks);
    return marks == 0 ? nullptr : scanUnwritten(address, bytes);
  }
  const char *scanUnwritten(Address address, size_t bytes) const;
  /// Null marks them all as written.
  void setUnwritten(Address address, size_t bytes, const char *marks) const {
    if (!unwritten)
      return;
    char *own = unwritten + (address - range.begin);
    if (!marks && bytes == wordBytes)
      std::memset(own, 0, wordBytes);
    else if (!marks)
      std::memset(own, 0, bytes);
    else
      std::memmove(own, marks, bytes);
  }
  bool isSeenByHost() const { return kind >= Managed && kind <= Registered; }
  /// "the device block of 256 bytes at 0x..., allocated at a.mlir:3".
  std::string describe() const;

  Kind kind;
  /// Where the host can touch it.
  Range range;
  /// Of a variable.
  std::string name;
  std::string place, placeOfFree;
  /// Null if its races are not looked for.
  Cell *cells = nullptr;
  /// Not 0 for each byte that nothing wrote; null if all count as written.
  char *unwritten = nullptr;
  std::shared_ptr<Zeros> shadow;
  bool isFreed = false;
};

} // namespace mgpu::backend::cpu

#endif
