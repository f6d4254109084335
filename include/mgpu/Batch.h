/* Stretches of host code that do not look at the device's work.

   The pass mgpu-batch inserts these calls where it can prove that. Inside a
   batch a wait returns at once, later work is ordered behind what it was for,
   and work that repeats is replayed as graphs. */

#ifndef MGPU_BATCH_H
#define MGPU_BATCH_H

#include "mgpu/Types.h"

/* Until the matching end, this thread promises not to touch memory that the
   device may touch, read a clock, use the device other than through mgpu, or
   signal another thread, nor use a stream that it has destroyed. Batches nest,
   and only the outermost counts. Inside a capture, and with MGPU_CHECK=1, they
   change nothing. */
MGPU_API void mgpuBatchBegin(void);

/* Waits for all that the batch's waits were for, and reports its faults. */
MGPU_API void mgpuBatchEnd(void);

/* The same, except in a scope. There it puts the pushed stream behind that
   work, and the host goes on. */
MGPU_API void mgpuBatchEndAsync(void);

#endif
