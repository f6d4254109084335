// Keeping memory out of the processor's caches. A device reads or writes lines
// that a core still holds at a third of its speed or less.

#ifndef MGPU_SUPPORT_CACHES_H
#define MGPU_SUPPORT_CACHES_H

#include "Support/Address.h"

namespace mgpu {

/// As memcpy. `to` is aligned to 16 bytes.
void copyPastCaches(Address to, Address from, size_t bytes);

/// Only a hint.
void evictFromCaches(Address begin, size_t bytes);

} // namespace mgpu

#endif
