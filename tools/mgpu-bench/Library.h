// Shared libraries, loaded privately so that two runtimes fit in one process.

#ifndef MGPU_BENCH_LIBRARY_H
#define MGPU_BENCH_LIBRARY_H

#include "mgpu/mgpu.h"

#include <span>
#include <string>

/// A function of `runtime` that Runtime leaves out, since a peer may lack it.
#define MGPU_EXTRA(name)                                                       \
  reinterpret_cast<decltype(&(name))>(runtime.library.get(#name))

namespace mgpu::bench {

/// Stays loaded for the life of the process.
class Library {
public:
  explicit Library(const std::string &path);

  /// Throws if the symbol is missing.
  void *get(const char *symbol) const;

private:
  std::string path;
  void *handle;
};

/// The entry points of mgpu or the peer, which thus run the very same loops.
struct Runtime {
  explicit Runtime(const std::string &path) : library(path) {}

  Library library;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a member.
#define MGPU_ENTRY(name)                                                       \
  decltype(&::name) name = reinterpret_cast<decltype(name)>(library.get(#name))
  // NOLINTEND(bugprone-macro-parentheses)
  MGPU_ENTRY(mgpuModuleLoad);
  MGPU_ENTRY(mgpuModuleLoadJIT);
  MGPU_ENTRY(mgpuModuleUnload);
  MGPU_ENTRY(mgpuModuleGetFunction);
  MGPU_ENTRY(mgpuLaunchKernel);
  MGPU_ENTRY(mgpuStreamCreate);
  MGPU_ENTRY(mgpuStreamDestroy);
  MGPU_ENTRY(mgpuStreamSynchronize);
  MGPU_ENTRY(mgpuEventCreate);
  MGPU_ENTRY(mgpuEventDestroy);
  MGPU_ENTRY(mgpuMemAlloc);
  MGPU_ENTRY(mgpuMemFree);
  MGPU_ENTRY(mgpuMemcpy);
  MGPU_ENTRY(mgpuMemHostRegister);
  MGPU_ENTRY(mgpuMemHostUnregister);
  MGPU_ENTRY(mgpuTensorMapEncodeTiledMemref);
#undef MGPU_ENTRY

  /// Throws instead of returning null.
  void *allocate(size_t bytes, MgpuStream stream,
                 bool hostShared = false) const {
    void *block = mgpuMemAlloc(bytes, stream, hostShared);
    if (!block)
      throwNullBlock(bytes);
    return block;
  }

  void copyAndWait(void *to, const void *from, size_t bytes,
                   MgpuStream stream) const {
    mgpuMemcpy(to, from, bytes, stream);
    mgpuStreamSynchronize(stream);
  }

  void launch(MgpuFunction function, MgpuStream stream,
              std::span<void *> params, intptr_t blocks = 1,
              intptr_t threads = 1) const {
    mgpuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, /*sharedBytes=*/0,
                     stream, params.data(), /*extra=*/nullptr, params.size());
  }

private:
  [[noreturn]] static void throwNullBlock(size_t bytes);
};

} // namespace mgpu::bench

#endif
