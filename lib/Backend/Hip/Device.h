// The parts of a HIP device. Each must not outlive its context.

#ifndef MGPU_BACKEND_HIP_DEVICE_H
#define MGPU_BACKEND_HIP_DEVICE_H

#include "Backend/Backend.h"
#include "Backend/Hip/CodeObject.h"
#include "Backend/Hip/Driver.h"

namespace mgpu::backend::hip {

struct Context {
  /// The driver, with this device current.
  const Driver &enter() const { return driver.enter(ordinal); }

  const Driver &driver;
  int ordinal;
  /// The chip and its features, such as "gfx90a:sramecc+:xnack-".
  std::string target;
  bool canCooperate;
  int multiprocessors;
};

std::unique_ptr<Queues> makeQueues(const Context &context);
std::unique_ptr<Memory> makeMemory(const Context &context);
std::unique_ptr<Module> loadModule(const Context &context, const Image &image);
std::unique_ptr<Kernel> makeKernel(const Context &context,
                                   hipFunction_t function);

} // namespace mgpu::backend::hip

#endif
