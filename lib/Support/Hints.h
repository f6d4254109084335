// Hints for the path of a launch. The driver's own code empties the instruction
// cache at each one, so ours costs by the number of cache lines that it spans.

#ifndef MGPU_SUPPORT_HINTS_H
#define MGPU_SUPPORT_HINTS_H

/// An entry point that becomes one straight run of code.
#define MGPU_HOT [[gnu::hot, gnu::flatten]]
/// What such a run may call, and usually does not.
#define MGPU_ASIDE [[gnu::noinline]]

#endif
