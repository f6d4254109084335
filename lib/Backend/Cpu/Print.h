// printf for kernels, whose arguments come packed at their natural alignment.

#ifndef MGPU_BACKEND_CPU_PRINT_H
#define MGPU_BACKEND_CPU_PRINT_H

#include <string>

namespace mgpu::backend::cpu {

/// A conversion that is not understood, such as %n, is kept as text.
std::string formatPacked(const char *format, const char *arguments);

/// Writes to standard output in one piece.
int devicePrintf(const char *format, const char *arguments);

} // namespace mgpu::backend::cpu

#endif
