/* Streams and events.

   Compiled code sometimes passes a stream in an event's place. One of mgpu's
   streams, a pushed one, or null is then waited for as a stream. For another
   stream that mgpu has seen, the host waits for the devices. Any other handle
   is taken for an event. */

#ifndef MGPU_STREAM_H
#define MGPU_STREAM_H

#include "mgpu/Types.h"

/* An idle, non-blocking stream on the thread's device, from a pool. From 256
   streams of one device and priority on, it may be one that the program already
   holds. */
MGPU_API MgpuStream mgpuStreamCreate(void);

/* The same with a priority from 0, which is normal, to -5, which is the most
   urgent; others count as the nearest of those. The CPU device ignores
   priorities. */
MGPU_API MgpuStream mgpuStreamCreateWithPriority(int32_t priority);

/* Returns a stream to the pool; its work carries on. Destroying it again, or
   using it in between, is harmless. A stream made elsewhere is destroyed,
   unless it was ever pushed. */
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
   mgpu. The exit waits up to 5 seconds for them. Returns `stream`. */
MGPU_API MgpuStream mgpuStreamAddCallback(MgpuCallback callback, void *userData,
                                          MgpuStream stream);

/* Until the matching pop, this thread's work goes to `stream`, in order with
   what the caller queues there: mgpuStreamCreate gives it, mgpuStreamDestroy
   leaves it alone, a null stream means it, a free is ordered on it while the
   host goes on, and its device is the thread's. Null is the default stream of
   the caller's current CUDA context. Scopes nest. If the stream is capturing,
   the work is captured as Graph.h describes. */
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
   made elsewhere is destroyed. */
MGPU_API void mgpuEventDestroy(MgpuEvent event);

/* Waits for what the event has recorded. */
MGPU_API void mgpuEventSynchronize(MgpuEvent event);

/* Records the work queued on the stream so far. */
MGPU_API void mgpuEventRecord(MgpuEvent event, MgpuStream stream);

#endif
