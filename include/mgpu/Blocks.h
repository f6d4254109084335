/* Asking about blocks and pools, and sharing blocks between processes. */

#ifndef MGPU_BLOCKS_H
#define MGPU_BLOCKS_H

#include "mgpu/Types.h"

/* Later releases may add kinds. */
typedef enum MgpuMemoryKind {
  MGPU_MEMORY_DEVICE = 0,
  MGPU_MEMORY_HOST_SHARED = 1,
  MGPU_MEMORY_PINNED = 2,
  MGPU_MEMORY_EXPORTABLE = 3 /* Imported blocks too. */
} MgpuMemoryKind;

/* These two structs are owned by mgpu, and valid until the thread calls the
   same function again. Later releases may add fields at the end. */

typedef struct MgpuBlock {
  void *base;
  uint64_t sizeBytes;
  int32_t kind;   /* An MgpuMemoryKind. */
  int32_t device; /* For pinned memory, the one in whose pool it is. */
} MgpuBlock;

typedef struct MgpuMemoryUsage {
  uint64_t inUseBytes;  /* In blocks, each rounded up to its alignment. */
  uint64_t cachedBytes; /* Held by mgpu beyond that. */
  uint64_t peakInUseBytes;
  uint64_t freeBytes; /* On the device, as its driver says; of any kind. */
} MgpuMemoryUsage;

/* The block that holds `pointer`: one of mgpu's, or an allocation that the
   driver knows. Null, and no error, for any other memory, freed or registered.
 */
MGPU_API const MgpuBlock *mgpuMemFindBlock(const void *pointer);

/* Of one MgpuMemoryKind on a device, which this opens. With MGPU_ALL_DEVICES,
   each number is the minimum over all devices. */
MGPU_API const MgpuMemoryUsage *mgpuMemGetUsage(int32_t device, int32_t kind);

/* Gives every cached block and unloaded module back to the driver. If there is
   any, it waits for queued work. */
MGPU_API void mgpuMemTrim(void);

/* A block on the thread's device that other processes can import. It comes
   straight from the driver, and mgpuMemFree frees it. */
MGPU_API void *mgpuMemAllocExportable(uint64_t sizeBytes);

/* A new file descriptor for such a block, or -1. The caller closes it. It is
   closed on exec: send it over a Unix socket, or clear FD_CLOEXEC. The memory
   lives for as long as any process has a block or a descriptor of it. */
MGPU_API int32_t mgpuMemExport(const void *block);

/* Maps an export on the thread's device, given the size that it was allocated
   with. The descriptor stays the caller's, and mgpuMemFree ends the mapping.
   Nothing orders the work of two processes. */
MGPU_API void *mgpuMemImport(int32_t descriptor, uint64_t sizeBytes);

#endif
