// The parts of a CUDA device. Each must not outlive its context.

#ifndef MGPU_BACKEND_CUDA_DEVICE_H
#define MGPU_BACKEND_CUDA_DEVICE_H

#include "Backend/Backend.h"
#include "Backend/Cuda/Context.h"

namespace mgpu::backend::cuda {

std::unique_ptr<Queues> makeQueues(const Context &context);
std::unique_ptr<Memory> makeMemory(const Context &context);
std::unique_ptr<Graphs> makeGraphs(const Context &context);
/// Makes later chains quicker to copy to the host. May wait for the device, and
/// may fail.
void loadCopier(Graphs &graphs);
std::unique_ptr<Sharing> makeSharing(const Context &context);
/// 0 if the device has no virtual memory API.
size_t mappingGranularity(const Context &context);
std::unique_ptr<Sparse> makeSparse(const Context &context);
std::unique_ptr<StructuredSparse> makeStructuredSparse(const Context &context);
std::unique_ptr<DensePlan> planMatMul(const Context &context,
                                      const DeviceInfo &device,
                                      const kernels::Product &product,
                                      size_t alignment);
std::unique_ptr<DensePlan> planConvolution(const Context &context,
                                           const kernels::Product &product);
std::unique_ptr<TensorMapEncoder> makeTensorMapEncoder(const Context &context);
std::unique_ptr<Module> loadModule(const Context &context,
                                   const DeviceInfo &device, const Image &image,
                                   bool isConcurrent);
std::unique_ptr<Kernel> makeKernel(const Context &context,
                                   const DeviceInfo &device,
                                   CUfunction function, size_t mostParameters);
ActivityFeed *startCupti(int driverVersion, ActivityFeed::Receiver receiver);
CUfunction functionOf(const Kernel &kernel);

/// A factor for a library, which takes it in the type of its sums.
union Scalar {
  Scalar(int value, kernels::Number type) : wide(value) {
    if (type != kernels::Number::F64)
      narrow = float(value);
  }

  double wide;
  float narrow;
};

} // namespace mgpu::backend::cuda

#endif
