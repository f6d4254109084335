/* Streams and events.

   Compiled code sometimes passes a stream in an event's place. One of mgpu's
   streams, or null, is then waited for as a stream. Any other handle that mgpu
   did not make could be of either kind, so the host waits for the devices. */

#ifndef MGPU_STREAM_H
#define MGPU_STREAM_H

#include "mgpu/Types.h"

/* A non-blocking stream on the thread's device, from a pool. Past 64 streams in
   use on one device, the least recently used is shared. */
MGPU_API MgpuStream mgpuStreamCreate(void);

/* The same with a priority from 0, which is normal, to -5, which is the most
   urgent; others count as the nearest of those. Past 16 streams in use of one
   urgent priority, they are shared. The CPU device ignores priorities. */
MGPU_API MgpuStream mgpuStreamCreateWithPriority(int32_t priority);

/* Returns a stream to the pool; its work carries on. Destroying it again, or
   using it afterwards, is harmless. A stream made elsewhere is left alone. */
MGPU_API void mgpuStreamDestroy(MgpuStream stream);

/* Waits for all work on the stream, whoever queued it. With
   MGPU_SYNC=deferred, this and mgpuEventSynchronize may only keep the order. */
MGPU_API void mgpuStreamSynchronize(MgpuStream stream);

/* Makes later work on the stream wait for what the event has recorded. */
MGPU_API void mgpuStreamWaitEvent(MgpuStream stream, MgpuEvent event);

typedef void (*MgpuCallback)(void *userData);

/* Calls `callback` once the stream's earlier work has finished. The stream does
   not wait for it. Callbacks run one at a time on a thread of mgpu's, those of
   one stream in order, with the stream's device as the thread's, and may call
   mgpu. One that has not started by the exit never runs. Returns `stream`. */
MGPU_API MgpuStream mgpuStreamAddCallback(MgpuCallback callback, void *userData,
                                          MgpuStream stream);

/* Until the matching pop, this thread's work goes to `stream`, in order with
   what the caller queues there: mgpuStreamCreate gives it, mgpuStreamDestroy
   leaves it alone, a null stream means it, and its device is the thread's. Null
   is the default stream of the caller's current CUDA context. Scopes nest.
   If the stream is capturing, the work is captured as Graph.h describes. */
MGPU_API void mgpuStreamPush(MgpuStream stream);
MGPU_API void mgpuStreamPop(void);

/* An event without timing on the thread's device, from a pool. */
MGPU_API MgpuEvent mgpuEventCreate(void);

/* The same with timing, which makes it slower to record. */
MGPU_API MgpuEvent mgpuEventCreateTimed(void);

/* Waits for two timed events of one device, and gives the time from the record
   of `start` to that of `end`. */
MGPU_API double mgpuEventElapsedSeconds(MgpuEvent start, MgpuEvent end);

/* Returns an event to the pool; waits already queued on it still hold. An event
   made elsewhere is left alone. */
MGPU_API void mgpuEventDestroy(MgpuEvent event);

/* Waits for what the event has recorded. */
MGPU_API void mgpuEventSynchronize(MgpuEvent event);

/* Records the work queued on the stream so far. */
MGPU_API void mgpuEventRecord(MgpuEvent event, MgpuStream stream);

#endif
