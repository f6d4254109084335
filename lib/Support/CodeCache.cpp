// The files are named and pruned as those of llvm::localCache. That does not
// write them, since its temporary files replace the host's signal handlers.

#include "Support/CodeCache.h"

#include "Support/Threads.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Object/BuildID.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>
#include <llvm/TargetParser/Host.h>

#include <atomic>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <set>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace mgpu::cache {
namespace {

using llvm::StringRef;
namespace files = llvm::sys::fs;

constexpr uint64_t mostBytes = uint64_t{2} << 30, mostFiles = 50'000;
/// Pruning reads the whole folder, so small entries wait for its interval.
constexpr uint64_t bytesBetweenPrunings = uint64_t{32} << 20;
constexpr size_t partAlignment = 16;

std::string digestOf(StringRef bytes) {
  llvm::XXH128_hash_t hash =
      llvm::xxh3_128bits(llvm::arrayRefFromStringRef(bytes));
  return {reinterpret_cast<const char *>(&hash), sizeof hash};
}

bool isPrivate(const files::file_status &status) {
  return status.getUser() == geteuid() &&
         !(status.permissions() & (files::group_write | files::others_write));
}

struct Folder {
  Folder() {
    const char *value = std::getenv("MGPU_CACHE");
    StringRef setting = value ? value : "";
    llvm::SmallString<128> wanted(setting);
    if (setting.empty() && llvm::sys::path::cache_directory(wanted) &&
        llvm::sys::path::is_absolute(wanted))
      llvm::sys::path::append(wanted, "mgpu");
    else if (setting.empty() || setting == "off")
      return;
    if (files::make_absolute(wanted) || !makePrivate(wanted))
      return;
    // Pruning goes by names, which files of the user's could have too.
    llvm::sys::path::append(wanted, "mgpu-code");
    if (makePrivate(wanted))
      path = wanted.str();
  }

  bool makePrivate(StringRef wanted) {
    files::file_status status;
    if (files::create_directories(wanted, /*IgnoreExisting=*/true,
                                  files::owner_all) ||
        files::status(wanted, status) || !files::is_directory(status))
      return false;
    if (!isPrivate(status))
      warning = "not using the cache in '" + wanted.str() +
                "', since another user owns it or can write to it";
    return warning.empty();
  }

  /// Empty if there is no cache.
  std::string path;
  std::string warning;
};

/// Never destroyed, since modules may load while the process exits.
const Folder &folder() {
  static const auto *only = new Folder;
  return *only;
}

std::string pathOf(const Key &key) {
  return folder().path + "/llvmcache-" + key.text();
}

/// With the key, so that no other entry passes for this one.
std::string checksumOf(Key key, llvm::ArrayRef<StringRef> parts) {
  for (StringRef part : parts)
    key.add(part);
  return key.text();
}

/// Each part follows its size, and the checksum comes last.
std::vector<StringRef> split(StringRef rest) {
  std::vector<StringRef> parts;
  while (rest.size() >= partAlignment) {
    uint64_t size = 0;
    std::memcpy(&size, rest.data(), sizeof size);
    parts.push_back(rest.substr(partAlignment, size));
    rest = rest.substr(partAlignment +
                       llvm::alignTo(parts.back().size(), partAlignment));
  }
  return parts;
}

void prune(uint64_t written) {
  static std::atomic<uint64_t> unpruned = 0;
  llvm::CachePruningPolicy policy;
  policy.MaxSizeBytes = mostBytes;
  policy.MaxSizeFiles = mostFiles;
  policy.Expiration = std::chrono::days(30);
  policy.Interval = std::chrono::minutes(1);
  unpruned += written;
  if (unpruned >= bytesBetweenPrunings) {
    unpruned = 0;
    policy.Interval = std::chrono::seconds(0);
  }
  // Pruning ends the process unless it can ask for the folder's free space. By
  // a descriptor it can, even once the folder is deleted.
  const int descriptor = open(folder().path.c_str(), O_PATH | O_CLOEXEC);
  if (descriptor < 0)
    return;
  const std::string path = "/proc/self/fd/" + std::to_string(descriptor);
  if (files::disk_space(path))
    llvm::pruneCache(path, policy);
  close(descriptor);
}

} // namespace

Key Key::ofThisBuild() {
  Key key;
  key.addBuildOf([] {}).addBuildOf(
      reinterpret_cast<void (*)()>(&llvm::sys::getHostCPUName));
  std::set<std::string> features;
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    if (feature.getValue())
      features.insert(feature.getKey().str());
  return key.add(llvm::sys::getHostCPUName()).add(llvm::join(features, ","));
}

Key &Key::add(StringRef bytes) {
  // A model's weights take longer to map than to hash.
  constexpr size_t pieceBytes = size_t{4} << 20;
  if (bytes.size() <= pieceBytes) {
    digests += digestOf(bytes);
    return *this;
  }
  std::vector<std::string> pieces(llvm::divideCeil(bytes.size(), pieceBytes));
  parallelFor(pieces.size(), [&](size_t index) {
    pieces[index] = digestOf(bytes.substr(index * pieceBytes, pieceBytes));
  });
  digests += digestOf(llvm::join(pieces, ""));
  return *this;
}

Key &Key::addFile(const llvm::Twine &path) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!file)
    return add("");
  auto object = llvm::object::ObjectFile::createELFObjectFile(
      **file, /*InitContent=*/false);
  StringRef id =
      object ? llvm::toStringRef(llvm::object::getBuildID(object->get())) : "";
  consumeError(object.takeError());
  return add(id.empty() ? (*file)->getBuffer() : id);
}

Key &Key::addBuildOf(void (*function)()) {
  Dl_info ignored{};
  link_map *library = nullptr;
  dladdr1(reinterpret_cast<void *>(function), &ignored,
          reinterpret_cast<void **>(&library), RTLD_DL_LINKMAP);
  return addFile(*library->l_name ? library->l_name : "/proc/self/exe");
}

std::string Key::text() const {
  return llvm::toHex(digestOf(digests), /*LowerCase=*/true);
}

std::optional<Entry> read(const Key &key) {
  if (folder().path.empty())
    return std::nullopt;
  const std::string path = pathOf(key);
  // A pipe in its place must not block.
  int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0)
    return std::nullopt;
  llvm::scope_exit closing([&] { close(descriptor); });
  files::file_status status;
  if (files::status(descriptor, status) || !isPrivate(status) ||
      !files::is_regular_file(status))
    return std::nullopt;
  auto file = llvm::MemoryBuffer::getOpenFile(
      descriptor, path, status.getSize(), /*RequiresNullTerminator=*/false);
  if (!file)
    return std::nullopt;
  std::vector<StringRef> parts = split((*file)->getBuffer());
  if (parts.empty() ||
      parts.back() != checksumOf(key, llvm::ArrayRef(parts).drop_back()))
    return std::nullopt;
  parts.pop_back();
  // Pruning goes by this time, which many file systems do not keep up.
  const timespec times[] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}};
  futimens(descriptor, times);
  return Entry{std::move(*file), std::move(parts)};
}

void write(const Key &key, llvm::ArrayRef<StringRef> parts) {
  if (folder().path.empty())
    return;
  const std::string path = pathOf(key), checksum = checksumOf(key, parts);
  std::vector<StringRef> all = parts.vec();
  all.emplace_back(checksum);
  uint64_t bytes = 0;
  for (StringRef part : all)
    bytes += partAlignment + llvm::alignTo(part.size(), partAlignment);
  // A file past the process's own limit would bring a signal.
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  // Not a model for createUniqueFile, which would replace a % in the folder
  // too.
  std::string draft = path + ".XXXXXX";
  int descriptor = bytes > std::min<uint64_t>(limit.rlim_cur, mostBytes)
                       ? -1
                       : mkostemp(draft.data(), O_CLOEXEC);
  if (descriptor < 0)
    return;
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  for (StringRef part : all) {
    const uint64_t head[partAlignment / sizeof(uint64_t)] = {part.size()};
    stream.write(reinterpret_cast<const char *>(head), sizeof head) << part;
    stream.write_zeros(llvm::alignTo(part.size(), partAlignment) - part.size());
  }
  stream.close();
  if (stream.has_error() || files::rename(draft, path))
    unlink(draft.c_str());
  stream.clear_error();
  prune(bytes);
}

std::string warning() { return folder().warning; }

} // namespace mgpu::cache
