// The one order that mgpu adds between streams: an upload from pageable memory
// precedes the same thread's later work, unless a kernel is unfinished ahead of
// it. MLIR's own tests launch on a new stream right after one.
//
// The host waits for the upload, and only for so long. A wait on the device
// would last for ever if a kernel that others queued ahead of the upload were
// waiting for that later work. Thread safe.

#ifndef MGPU_RUNTIME_ORDER_UPLOADS_H
#define MGPU_RUNTIME_ORDER_UPLOADS_H

#include "Runtime/Order/Operation.h"

namespace mgpu::uploads {

/// Comes before every operation. Gives what `add` takes.
bool prepare(Stream &stream, const Operation &operation);

/// Comes after an upload.
void add(Stream &stream, Position position, Range written, bool isChecked);

/// Waits for the calling thread's uploads.
void finish();

} // namespace mgpu::uploads

#endif
