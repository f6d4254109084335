// What the driver cannot tell about a cubin, a fatbin or PTX. Needs no CUDA
// header.

#ifndef MGPU_BACKEND_CUDA_IMAGESUMMARY_H
#define MGPU_BACKEND_CUDA_IMAGESUMMARY_H

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace mgpu::backend::cuda {

struct ImageSummary {
  /// Such as "sm_90".
  std::set<std::string> architectures;
  std::set<std::string> kernelNames;
  /// Of the kernels for which the image tells it. The driver does so only by
  /// failing a call, which compute-sanitizer reports.
  std::map<std::string, size_t> parameterCounts;
  /// As findKernelLines gives them.
  std::map<std::string, std::string> places;
  /// Empty unless it is the source of all the code in the image.
  struct Ptx {
    enum Packing { Plain, Lz4, Zstd };

    /// Empty if the library that unpacks it is not installed.
    std::string unpack() const;
    bool isPlain() const { return packing == Plain && !bytes.empty(); }

    std::string_view bytes;
    Packing packing = Plain;
    size_t unpackedBytes = 0;
  } ptx;
  /// Both are true if compression hides the answer.
  bool mayHaveGlobals = false;
  bool mayPrint = false;
};

/// Fails if the image is truncated or is not for CUDA: the driver takes no
/// size, and would read past the end.
ImageSummary summarize(std::string_view image);

} // namespace mgpu::backend::cuda

#endif
