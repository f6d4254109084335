// Tensor maps, and a cache of those in device memory. Thread safe.

#ifndef MGPU_RUNTIME_OPS_TENSORMAPS_H
#define MGPU_RUNTIME_OPS_TENSORMAPS_H

#include "Runtime/Ops/MemRef.h"
#include "Runtime/Ops/Resources.h"

namespace mgpu {

class TensorMaps {
public:
  explicit TensorMaps(Resources &resources) : resources(resources) {}

  /// Fails unless a tensor map can have that rank.
  static void requireRank(int64_t rank);

  void encodeInto(void *hostMap, const backend::TiledTensor &tensor);
  /// The map of a memref, in device memory. `tensor` gives the rank and the
  /// enumerations; `box` goes outermost first.
  void *onDevice(backend::TiledTensor tensor, const MgpuMemRef *descriptor,
                 const int64_t *box);

  /// True once a map lets kernels reach memory other than our device blocks.
  bool reachOutside() const { return outside; }

private:
  struct Hash {
    size_t operator()(const backend::EncodedTensorMap &map) const {
      return std::hash<std::string_view>()(
          {map.bytes.data(), map.bytes.size()});
    }
  };

  /// A slot is written once and never reused: the copy engine caches maps by
  /// address, and many kernels do not fence before they use one.
  struct Cache {
    Mutex mutex;
    std::unordered_map<backend::EncodedTensorMap, Address, Hash>
        slots ABSL_GUARDED_BY(mutex);
    Range unused ABSL_GUARDED_BY(mutex);
    /// Only for these uploads.
    Stream *stream ABSL_GUARDED_BY(mutex) = nullptr;
  };

  Device &ownerOf(Address address);
  backend::EncodedTensorMap encode(Device &device,
                                   const backend::TiledTensor &tensor) const;
  Address slotFor(Device &device, const backend::EncodedTensorMap &map);

  Resources &resources;
  std::atomic<bool> outside = false;
  PerDevice<Cache> caches;
};

} // namespace mgpu

#endif
