// Memory of each kind, beside a model of what it should hold.

#ifndef MGPU_TEST_UNIT_MEMREFS_BUFFER_H
#define MGPU_TEST_UNIT_MEMREFS_BUFFER_H

#include "Support/RuntimeFixture.h"
#include "Support/View.h"

namespace mgpu::test {

enum class Kind { Device, Managed, Pinned, Pageable, PartlyPinned };

constexpr Kind allKinds[] = {Kind::Device, Kind::Managed, Kind::Pinned,
                             Kind::Pageable, Kind::PartlyPinned};

/// Device memory about half of the time.
Kind randomKind(Random &random);

/// The test's one stream.
MgpuStream stream();

/// Holds a view, and random bytes around it.
class Buffer {
public:
  /// The view counts from `skew` bytes into the memory.
  Buffer(Kind kind, View view, int64_t elementBytes, int64_t skew = 0);
  Buffer(const Buffer &) = delete;
  ~Buffer();

  /// The model's element at that offset.
  char *at(int64_t offset) { return &model[skew + offset * elementBytes]; }
  template <typename T>
  T &as(int64_t offset) {
    return *reinterpret_cast<T *>(at(offset));
  }
  /// Makes the memory match the model again.
  void store();
  /// Waits for the stream if the memory is not pageable, and checks every byte.
  testing::AssertionResult matchesModel() const;

  char *base() const { return memory + skew; }
  Descriptors descriptor() const { return {base(), view}; }

  const Kind kind;
  const View view;
  const int64_t elementBytes;

private:
  const int64_t skew;
  std::vector<char> model, host;
  char *memory;
};

std::ostream &operator<<(std::ostream &out, const Buffer &buffer);

/// Copies in the model, with a plain loop.
void copyInModel(Buffer &to, const View &written, Buffer &from,
                 const View &read);

} // namespace mgpu::test

#endif
