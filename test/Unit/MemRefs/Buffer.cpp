#include "Buffer.h"

#include <cstring>

namespace mgpu::test {

Kind randomKind(Random &random) {
  return random.oneIn(2) ? Kind::Device : allKinds[random.upTo(4)];
}

MgpuStream stream() {
  static MgpuStream one = mgpuStreamCreate();
  return one;
}

Buffer::Buffer(Kind kind, View given, int64_t elementBytes, int64_t skew)
    : kind(kind), view(std::move(given)), elementBytes(elementBytes),
      skew(skew), model((skew + view.end() * elementBytes + 40) / 8 * 8) {
  static uint64_t noise = 1;
  for (size_t at = 0; at < model.size(); at += sizeof noise) {
    noise = noise * 6364136223846793005 + 1442695040888963407;
    uint64_t mixed = noise ^ noise >> 32;
    std::memcpy(&model[at], &mixed, sizeof mixed);
  }
  if (kind == Kind::Device || kind == Kind::Managed) {
    memory = static_cast<char *>(
        mgpuMemAlloc(model.size(), stream(), kind == Kind::Managed));
  } else {
    host.resize(model.size());
    memory = host.data();
    if (kind != Kind::Pageable)
      mgpuMemHostRegister(memory,
                          model.size() / (kind == Kind::Pinned ? 1 : 2));
  }
  store();
}

Buffer::~Buffer() {
  if (host.empty())
    mgpuMemFree(memory, stream());
  else if (kind != Kind::Pageable)
    mgpuMemHostUnregister(memory);
}

void Buffer::store() {
  mgpuMemcpy(memory, model.data(), model.size(), stream());
}

testing::AssertionResult Buffer::matchesModel() const {
  std::vector<char> actual = kind == Kind::Pageable ? host : model;
  if (kind != Kind::Pageable)
    mgpuMemcpy(actual.data(), memory, actual.size(), stream());
  if (actual == model)
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "byte "
         << std::ranges::mismatch(actual, model).in1 - actual.begin() - skew
         << " is wrong in " << *this;
}

std::ostream &operator<<(std::ostream &out, const Buffer &buffer) {
  constexpr const char *names[] = {"device", "managed", "pinned", "pageable",
                                   "partly pinned"};
  return out << names[int(buffer.kind)] << " memory at "
             << static_cast<void *>(buffer.base()) << ", elements of "
             << buffer.elementBytes << ", " << buffer.view;
}

void copyInModel(Buffer &to, const View &written, Buffer &from,
                 const View &read) {
  Numbers targets = written.offsets(), origins = read.offsets();
  for (size_t i = 0; i < targets.size(); ++i)
    std::memcpy(to.at(targets[i]), from.at(origins[i]), to.elementBytes);
}

} // namespace mgpu::test
