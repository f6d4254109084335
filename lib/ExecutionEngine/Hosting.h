// What the Python package needs of the runtime, beyond its C API. Only the
// wheel's library has these. They report failure as Error.h describes.

#ifndef MGPU_EXECUTIONENGINE_HOSTING_H
#define MGPU_EXECUTIONENGINE_HOSTING_H

#include "mgpu/Comm.h"

#include <functional>
#include <memory>
#include <span>
#include <string>

#pragma GCC visibility push(default)
namespace mgpu::hosting {

/// Reads the settings from the environment for good, unless one is not
/// understood. Then it says why, and can be called again.
std::string readSettings();

/// Runs compiled code. Says how it crashed, if it did, or what `escape` gave.
std::string runGuarded(const std::function<void()> &code);
[[noreturn]] void escape(const char *message);
/// While the result lives, no later signal handler gets such a crash first, nor
/// a kernel's on the CPU device. It costs a system call.
std::shared_ptr<void> putHandlersInFront();
/// Ends the batches that such code has left open, and drops its open group.
void unwind();
/// Makes a CPU device usable after a fault. Nothing else may be using it.
void recover(int device);

/// Whether two memrefs are found to share a byte.
bool overlap(int rank, const MgpuMemRef *memref, int64_t elementBytes,
             int otherRank, const MgpuMemRef *other, int64_t otherElementBytes);
bool overlapsItself(int rank, const MgpuMemRef *memref, int64_t elementBytes);

/// Where the host can touch a block of the CPU device.
void *hostPointer(void *block);

bool isCapturing(MgpuStream stream);

/// What mgpuCommWorld gives from now on.
void setWorld(MgpuComm comm);

/// The end of some work. Nothing here spoils a capture on another stream.
struct Fence;
std::shared_ptr<Fence> record(MgpuStream stream);
/// Also true after a fault.
bool isFinished(const Fence &fence);
void finish(const Fence &fence);

/// Frees a device block behind those streams' work, and never waits. Does
/// nothing, and gives false, while one of them is capturing.
bool freeBehind(void *block, int device, std::span<const MgpuStream> streams);
/// Gives the driver what such frees have left past the pool's limit.
void shrinkPool();

} // namespace mgpu::hosting
#pragma GCC visibility pop

#endif
