#include "Backend/Activity.h"

// It is all in headers, and loads the tool that NVTX_INJECTION64_PATH names.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

namespace mgpu::backend {

static nvtxDomainHandle_t nvtxDomain() {
  static nvtxDomainHandle_t domain = nvtxDomainCreateA("mgpu");
  return domain;
}

void pushRange(const char *name) {
  nvtxEventAttributes_t range{.version = NVTX_VERSION,
                              .size = sizeof range,
                              .messageType = NVTX_MESSAGE_TYPE_ASCII,
                              .message = {name}};
  nvtxDomainRangePushEx(nvtxDomain(), &range);
}

void popRange() { nvtxDomainRangePop(nvtxDomain()); }

} // namespace mgpu::backend
#else
void mgpu::backend::pushRange(const char *) {}
void mgpu::backend::popRange() {}
#endif
