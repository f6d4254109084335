// The patterns that MGPU_CHECK keeps in and around blocks. Thread safe. Each
// call is complete on return, and no work may be using a block that it changes.

#ifndef MGPU_RUNTIME_MEMORY_GUARDS_H
#define MGPU_RUNTIME_MEMORY_GUARDS_H

#include "Runtime/Memory/Block.h"

#include <deque>
#include <map>

namespace mgpu {

class Guards {
public:
  /// On each side of a block, at the least. It keeps blocks aligned.
  static constexpr size_t guardBytes = 256;
  /// A NaN in every floating-point type, and -1 in every integer.
  static constexpr uint8_t poison = 0xff;
  static constexpr uint8_t guard = 0xfd;
  /// A freed block is kept from reuse until the later ones pass one of these.
  static constexpr size_t restingBlocksLimit = 1024;
  static constexpr size_t restingBytesLimit = 256 * mebibyte;

  /// The damage that was found, or empty. Damage is reported only once.
  using Finding = std::string;

  /// Fails if there is one.
  static void report(const Finding &finding, const std::string &when = "") {
    if (!finding.empty())
      refuse(backend::findingPrefix, finding, when);
  }

  /// Poisons a new block, and watches its guards if it has any.
  void adopt(const Block &block);
  /// Poisons a freed block that has guards, and lets it rest.
  void retire(const Block &block, Finding &finding);
  /// Gives a resting block, for as long as there are too many or if `takesAll`.
  std::optional<Address> evict(bool takesAll, Finding &finding);
  /// Looks at the blocks that these addresses lie in.
  Finding inspect(std::span<const Address> addresses);
  Finding inspectAll();

private:
  struct Watched {
    Block block;
    bool isFreed = false;
  };

  backend::Stream streamOf(Device &device) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void fill(const Block &block, Range range, uint8_t value)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  std::optional<Address> findDamage(const Block &block, Range range,
                                    uint8_t expected)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void inspect(const Watched &watched, Finding &finding)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

  Mutex mutex;
  PerDevice<backend::Stream> streams ABSL_GUARDED_BY(mutex){};
  /// By the end of the last guard.
  std::map<Address, Watched> blocks ABSL_GUARDED_BY(mutex);
  std::deque<Address> resting ABSL_GUARDED_BY(mutex);
  size_t restingBytes ABSL_GUARDED_BY(mutex) = 0;
};

} // namespace mgpu

#endif
