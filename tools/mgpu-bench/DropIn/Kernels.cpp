#include "DropIn/Kernels.h"
#include "Loops.h"

#include <algorithm>

namespace mgpu::bench {

constexpr char smallKernelsPtx[] = R"(
.visible .entry nop(.param .u64 block) { ret; }

.visible .entry spin(.param .u64 block, .param .u64 nanoseconds) {
  .reg .u64 end, time;
  .reg .pred early;
  ld.param.u64 end, [nanoseconds];
  mov.u64 time, %globaltimer;
  add.u64 end, end, time;
again:
  mov.u64 time, %globaltimer;
  setp.lt.u64 early, time, end;
  @early bra again;
  ret;
}

.visible .entry increment(.param .u64 to, .param .u64 from) {
  .reg .u64 address;
  .reg .u32 i, width, thread, value;
  mov.u32 i, %ctaid.x;
  mov.u32 width, %ntid.x;
  mov.u32 thread, %tid.x;
  mad.lo.u32 i, i, width, thread;
  ld.param.u64 address, [from];
  mad.wide.u32 address, i, 4, address;
  ld.u32 value, [address];
  add.u32 value, value, 1;
  ld.param.u64 address, [to];
  mad.wide.u32 address, i, 4, address;
  st.u32 [address], value;
  ret;
}
)";

Kernels::Kernels(const Runtime &runtime) : runtime(runtime) {
  static const std::string ptx = std::string(ptxHeader) + smallKernelsPtx;
  MgpuModule module = runtime.mgpuModuleLoadJIT(ptx.c_str(), jitOptLevel);
  nopKernel = runtime.mgpuModuleGetFunction(module, "nop");
  spinKernel = runtime.mgpuModuleGetFunction(module, "spin");
  incrementKernel = runtime.mgpuModuleGetFunction(module, "increment");
}

void Kernels::nop(MgpuStream stream, void *block) const {
  void *params[] = {&block};
  runtime.launch(nopKernel, stream, params);
}

void Kernels::spin(MgpuStream stream, void *block,
                   uint64_t milliseconds) const {
  uint64_t nanoseconds = milliseconds * 1'000'000;
  void *params[] = {&block, &nanoseconds};
  runtime.launch(spinKernel, stream, params);
}

void Kernels::increment(MgpuStream stream, uint32_t *to, const uint32_t *from,
                        size_t count) const {
  size_t threads = std::min<size_t>(count, 256);
  void *params[] = {&to, &from};
  runtime.launch(incrementKernel, stream, params, count / threads, threads);
}

} // namespace mgpu::bench
