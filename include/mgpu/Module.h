/* Loading device code. A load or an unload waits for all work on the devices
   that mgpu has opened, but may go on at once in a scope, in a capture or with
   MGPU_SYNC=deferred. */

#ifndef MGPU_MODULE_H
#define MGPU_MODULE_H

#include "mgpu/Types.h"

/* Registers a copy of a cubin, a fatbin, PTX text or, for the CPU device, NVVM
   bitcode. A size of 0 takes the size from any image but bitcode. An image that
   cannot be loaded is an error only once a function is asked of it. Each load
   sees its globals at their initial values. */
MGPU_API MgpuModule mgpuModuleLoad(const void *image, size_t sizeBytes);

/* As mgpuModuleLoad, for NUL-terminated PTX to compile at `optLevel` (0 to 4).
   MLIR 23 passes the size as a third argument, which is never read. */
MGPU_API MgpuModule mgpuModuleLoadJIT(const void *ptx, int32_t optLevel);

/* Ends one load. Kernels of the module may still be running at the call. */
MGPU_API void mgpuModuleUnload(MgpuModule module);

/* The kernel called `name`, valid until the module is unloaded. */
MGPU_API MgpuFunction mgpuModuleGetFunction(MgpuModule module,
                                            const char *name);

/* The address of the variable called `name` on the thread's device, valid until
   the module is unloaded. Each device has its own copy. Its size is stored in
   `sizeBytes`, unless that is null. */
MGPU_API void *mgpuModuleGetGlobal(MgpuModule module, const char *name,
                                   uint64_t *sizeBytes);

#endif
