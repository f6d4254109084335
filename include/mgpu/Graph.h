/* Capturing the work of compiled code once, and replaying it many times.

   Inside a capture nothing runs. A wait orders the later work behind what was
   waited for, and every stream is joined at the end. The graph keeps the blocks
   and modules that its work names until it is destroyed, even if they are
   freed. A call that cannot be captured fails, and so does the end of that
   capture.

   To join a capture of your own instead, give its stream to mgpuStreamPush. */

#ifndef MGPU_GRAPH_H
#define MGPU_GRAPH_H

#include "mgpu/Types.h"

typedef struct MgpuGraphImpl *MgpuGraph;

/* Captures all the work that this thread queues from now on, on any stream, for
   the thread's device. Captures do not nest. */
MGPU_API void mgpuGraphBegin(void);
MGPU_API MgpuGraph mgpuGraphEnd(void);

/* Queues the captured work, with the arguments that it had. Launches of one
   graph run one after another. Returns `stream`. */
MGPU_API MgpuStream mgpuGraphLaunch(MgpuGraph graph, MgpuStream stream);

/* Waits for the graph's device, and releases what the graph kept. Null is
   ignored. */
MGPU_API void mgpuGraphDestroy(MgpuGraph graph);

/* Fails if this thread is capturing. The pass mgpu-batch puts a call before
   each async.execute that queues work, which the graph would lack. */
MGPU_API void mgpuGraphRefuseAsync(void);

#endif
