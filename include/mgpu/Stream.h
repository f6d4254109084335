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

/* Returns a stream to the pool; its work carries on. Destroying it again, or
   using it afterwards, is harmless. A stream made elsewhere is left alone. */
MGPU_API void mgpuStreamDestroy(MgpuStream stream);

/* Waits for all work on the stream, whoever queued it. */
MGPU_API void mgpuStreamSynchronize(MgpuStream stream);

/* Makes later work on the stream wait for what the event has recorded. */
MGPU_API void mgpuStreamWaitEvent(MgpuStream stream, MgpuEvent event);

/* An event without timing on the thread's device, from a pool. */
MGPU_API MgpuEvent mgpuEventCreate(void);

/* Returns an event to the pool; waits already queued on it still hold. An event
   made elsewhere is left alone. */
MGPU_API void mgpuEventDestroy(MgpuEvent event);

/* Waits for what the event has recorded. */
MGPU_API void mgpuEventSynchronize(MgpuEvent event);

/* Records the work queued on the stream so far. */
MGPU_API void mgpuEventRecord(MgpuEvent event, MgpuStream stream);

#endif
