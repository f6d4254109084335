// Compiled code on disk, in the folder that MGPU_CACHE names. Nothing here
// fails: what cannot be read is a miss, and what cannot be written is dropped.
// Thread safe. It needs LLVM, so libmgpu.so itself does not use it.

#ifndef MGPU_SUPPORT_CODECACHE_H
#define MGPU_SUPPORT_CODECACHE_H

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/MemoryBuffer.h>

#include <optional>

namespace mgpu::cache {

/// A digest of all that decides what an entry holds.
class Key {
public:
  /// Of the builds of LLVM and of the caller, and of the host's processor.
  static Key ofThisBuild();

  Key &add(llvm::StringRef bytes);
  /// Its build ID if it has one, or else its contents.
  Key &addFile(const llvm::Twine &path);
  /// The executable or library that holds this code.
  Key &addBuildOf(void (*function)());

  std::string text() const;

private:
  std::string digests;
};

struct Entry {
  std::unique_ptr<llvm::MemoryBuffer> file;
  /// In the file, each aligned to 16 bytes.
  std::vector<llvm::StringRef> parts;
};

std::optional<Entry> read(const Key &key);
void write(const Key &key, llvm::ArrayRef<llvm::StringRef> parts);

/// Empty unless the folder is there, but is not safe to take code from.
std::string warning();

} // namespace mgpu::cache

#endif
