// The compiler as the Python package's child process, whose crash the
// interpreter survives. This header needs no LLVM.

#ifndef MGPU_COMPILER_SERVE_H
#define MGPU_COMPILER_SERVE_H

#include <string>

namespace mgpu::compiler {

/// Takes a request in JSON, as python/mgpu/_compiler.py writes it. Writes a
/// line with the program's Interface, and then its object, to the request's
/// descriptor. Gives the exit status.
int serve(const char *request);

/// Reads MGPU_CACHE for good. Says why its folder is not safe, if it is not.
std::string openCache();

} // namespace mgpu::compiler

#endif
