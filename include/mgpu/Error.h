/* Errors. By default a failed call prints one message and ends the process with
   status 1; MGPU_ON_ERROR changes that. A host that must live on installs a
   handler. A call that fails and returns gives null, if it has a result. */

#ifndef MGPU_ERROR_H
#define MGPU_ERROR_H

#include "mgpu/Types.h"

/* Later releases may add codes. */
typedef enum MgpuErrorCode {
  MGPU_ERROR_INVALID_ARGUMENT = 1,
  MGPU_ERROR_INVALID_SETTING = 2,
  /* No driver, no such device or feature, or a forked or exiting process. */
  MGPU_ERROR_UNAVAILABLE = 3,
  MGPU_ERROR_OUT_OF_MEMORY = 4,
  MGPU_ERROR_INVALID_IMAGE = 5,
  /* The device is unusable for the rest of the process. */
  MGPU_ERROR_KERNEL_FAULT = 6,
  MGPU_ERROR_DRIVER = 7,
  /* Another rank has died, is late or disagrees. On a GPU the handler is first
     called on a thread of mgpu's, where it must not wait for the device. */
  MGPU_ERROR_COMMUNICATION = 8
} MgpuErrorCode;

/* Owned by mgpu, and valid until the thread's next failure. Later releases may
   add fields at the end. */
typedef struct MgpuError {
  int32_t code;           /* An MgpuErrorCode. */
  const char *entryPoint; /* Such as "mgpuMemAlloc". */
  const char *message;    /* The thing, the cause and the mend; under 8 KiB. */
} MgpuError;

/* Called on the thread that failed. It may call mgpu, and must return. */
typedef void (*MgpuErrorHandler)(const MgpuError *error, void *userData);

/* Installs a handler for all threads, in place of the message and of
   MGPU_ON_ERROR. Null restores them. */
MGPU_API void mgpuSetErrorHandler(MgpuErrorHandler handler, void *userData);

/* The calling thread's last error, or null if there was none since it last
   asked. A null handle that an unread error left behind is refused without
   replacing that error. */
MGPU_API const MgpuError *mgpuTakeLastError(void);

/* Installs a handler of SIGSEGV, which ends a crash of host code on device
   memory as an error that names the mistake. Other crashes go on to the earlier
   handler. The CPU device and mgpu-run call it themselves. */
MGPU_API void mgpuExplainCrashes(void);

/* Gives MGPU_CHECK's reports the source line of the thread's next calls, such
   as "a.mlir:3", or null for none. It keeps the first 511 bytes. */
MGPU_API void mgpuSetSourceLine(const char *line);

/* For a program's own checks. If `holds` is 0, it fails with that message and
   MGPU_ERROR_INVALID_ARGUMENT. */
MGPU_API void mgpuAssert(int32_t holds, const char *message);

#endif
