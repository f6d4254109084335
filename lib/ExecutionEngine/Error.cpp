#include "mgpu/Error.h"

#include "Runtime/Core/ErrorReport.h"

void mgpuSetErrorHandler(MgpuErrorHandler handler, void *userData) {
  mgpu::setErrorHandler(handler, userData);
}

const MgpuError *mgpuTakeLastError() { return mgpu::takeLastError(); }
