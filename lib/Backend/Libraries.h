// The libraries that the back ends load at run time, and mgpu-info looks for.

#ifndef MGPU_BACKEND_LIBRARIES_H
#define MGPU_BACKEND_LIBRARIES_H

#include "Support/SharedLibrary.h"

namespace mgpu::backend::libraries {

constexpr SharedLibrary::Name cudaDriver{
    "the CUDA driver", "libcuda.so.1",
    "install one, or add its folder to LD_LIBRARY_PATH"};
constexpr SharedLibrary::Name nvml{
    "NVML", "libnvidia-ml.so.1",
    "it comes with the NVIDIA driver, and only mgpu-info uses it"};
/// CUDA 12 and 13 both have version 12 of it.
constexpr SharedLibrary::Name cusparse{
    "cuSPARSE", "libcusparse.so.12",
    "install it with the CUDA toolkit, or add its folder to LD_LIBRARY_PATH"};
constexpr SharedLibrary::Name cusparseLt{
    "cuSPARSELt", "libcusparseLt.so.0",
    "install 0.8 or later (PyPI: nvidia-cusparselt-cu13), and add its folder "
    "to LD_LIBRARY_PATH"};
constexpr const char *forCublas =
    "install it (PyPI: nvidia-cublas), or add its folder to LD_LIBRARY_PATH";
constexpr SharedLibrary::Name cublasLt12{"cuBLASLt", "libcublasLt.so.12",
                                         forCublas};
constexpr SharedLibrary::Name cublasLt13{"cuBLASLt", "libcublasLt.so.13",
                                         forCublas};
constexpr SharedLibrary::Name cudnn{"cuDNN", "libcudnn.so.9",
                                    "install it (PyPI: nvidia-cudnn-cu13), or "
                                    "add its folder to LD_LIBRARY_PATH"};
constexpr SharedLibrary::Name openBlas{
    "OpenBLAS", "libopenblas.so.0",
    "install it (Debian: libopenblas0-pthread)"};
constexpr SharedLibrary::Name nccl{"NCCL", "libnccl.so.2",
                                   "install it (PyPI: nvidia-nccl-cu13), or "
                                   "add its folder to LD_LIBRARY_PATH"};
constexpr SharedLibrary::Name rccl{
    "RCCL", "librccl.so.1",
    "install it with ROCm, or add its folder to LD_LIBRARY_PATH"};
constexpr const char *forTraces =
    "it comes with the CUDA toolkit, perhaps in extras/CUPTI/lib64";
constexpr SharedLibrary::Name cupti12{"CUPTI", "libcupti.so.12", forTraces};
constexpr SharedLibrary::Name cupti13{"CUPTI", "libcupti.so.13", forTraces};
constexpr const char *forFatbins =
    "without it, no wait behind a fatbin's kernel is deferred";
constexpr SharedLibrary::Name zstd{"Zstandard", "libzstd.so.1", forFatbins};
constexpr SharedLibrary::Name lz4{"LZ4", "liblz4.so.1", forFatbins};
/// In the folder of libmgpu.so, not on the loader's path.
constexpr SharedLibrary::Name cpuCompiler{
    "the CPU device's compiler", "libmgpu-cpu.so",
    "it is built beside libmgpu.so if LLVM 22 is installed"};

/// A driver works with a library of its own or an earlier major version.
inline SharedLibrary loadForDriver(int driverVersion,
                                   const SharedLibrary::Name &for12,
                                   const SharedLibrary::Name &for13) {
  auto loads = [](const SharedLibrary::Name &name) {
    return attempt([&] { SharedLibrary{name}; });
  };
  return SharedLibrary(
      driverVersion < 13000 || (!loads(for13) && loads(for12)) ? for12 : for13);
}

/// HIP's file has a name for each major version. This loads the one to use.
SharedLibrary::Name findHip();

} // namespace mgpu::backend::libraries

#endif
