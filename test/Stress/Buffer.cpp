#include "Stress/Buffer.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace mgpu::test {

Buffer::Buffer(Kind wanted, Bytes contents, int device, MgpuStream stream)
    : kind(wanted), device(device), model(std::move(contents)) {
  void *block = nullptr;
  if (kind == Pageable || kind == Registered) {
    own = std::make_unique_for_overwrite<char[]>(size());
    block = own.get();
    if (kind == Registered)
      CALL(mgpuMemHostRegister)(block, size());
  } else if (kind == Pinned) {
    block = CALL(mgpuMemAllocHost)(size());
  } else if (kind == Exportable && !findsMemory([&] {
               block = CALL(mgpuMemAllocExportable)(size());
             })) {
    kind = OnDevice;
  }
  if (!block)
    block = CALL(mgpuMemAlloc)(size(), stream, kind == Managed);
  data = static_cast<char *>(block);
  require(own || reinterpret_cast<uintptr_t>(data) % 256 == 0,
          "a block is aligned to 256 bytes");
  // Its last owner's work must be over for the host as well.
  if (kind == Pinned || kind == Managed)
    model.copy(data, size());
  else
    upload(stream);
}

void Buffer::release(MgpuStream stream) {
  char *block = std::exchange(data, nullptr);
  if (block && kind == Registered)
    CALL(mgpuMemHostUnregister)(block);
  else if (block && kind != Pageable)
    CALL(mgpuMemFree)(block, stream);
}

void Buffer::upload(MgpuStream stream) {
  CALL(mgpuMemcpy)(data, model.data(), size(), stream);
}

Bytes Buffer::download(MgpuStream stream) const {
  Bytes found(size(), '\0');
  CALL(mgpuMemcpy)(found.data(), data, size(), stream);
  return found;
}

void Buffer::compare(const char *found) const {
  if (std::memcmp(found, model.data(), size()) == 0)
    return;
  constexpr const char *names[] = {"device",     "pageable",   "pinned",
                                   "registered", "exportable", "managed"};
  size_t at =
      std::mismatch(model.begin(), model.end(), found).first - model.begin();
  fail("byte %zu of %zu in %s memory at %p (device %d) is 0x%02x, not 0x%02x",
       at, model.size(), names[kind], static_cast<void *>(data), device,
       uint8_t(found[at]), uint8_t(model[at]));
}

} // namespace mgpu::test
