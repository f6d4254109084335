#include "Runtime/Ops/TensorMaps.h"

#include <cstdio>

namespace mgpu {

using backend::EncodedTensorMap;
using backend::MemoryKind;
using backend::TiledTensor;

static constexpr size_t slotPageBytes = 256 * size_t{1024};

static std::string describe(const TiledTensor &tensor) {
  auto list = [](const auto &values, int64_t count) {
    return join(std::span(values.data(), count));
  };
  return concat(
      "address ", formatAddress(tensor.address), ", data type ",
      tensor.dataType, ", sizes [", list(tensor.sizes, tensor.rank),
      "], strides in bytes [", list(tensor.strideBytes, tensor.rank - 1),
      "], box [", list(tensor.box, tensor.rank), "], element strides [",
      list(tensor.elementStrides, tensor.rank), "], interleave ",
      tensor.interleave, ", swizzle ", tensor.swizzle, ", L2 promotion ",
      tensor.l2Promotion, ", out-of-bounds fill ", tensor.oobFill);
}

static backend::TensorMapEncoder &encoderOf(Device &device) {
  if (!device.tensorMaps())
    fail(Failure::Unavailable, describe(device), " is ",
         device.info.architecture,
         ", but tensor maps need a GPU of sm_90 or later");
  return *device.tensorMaps();
}

void TensorMaps::requireRank(int64_t rank) {
  if (rank < 1 || rank > TiledTensor::maxRank)
    refuse("a tensor map's rank must be from 1 to ", TiledTensor::maxRank,
           ", not ", rank);
}

Device &TensorMaps::ownerOf(Address address) {
  requireNonNull(pointerTo(address), "the tensor's address");
  Devices &devices = resources.devices;
  std::optional<backend::PointerInfo> info =
      resources.allocator.locate(address, 0);
  resources.queues.current().noteUse(address);
  if (info && info->kind == MemoryKind::Device)
    return devices.get(info->device);
  outside = true;
  if (!info)
    info = devices.platform().describe(address);
  return isOnHost(info->kind) ? devices.current() : devices.get(info->device);
}

EncodedTensorMap TensorMaps::encode(Device &device,
                                    const TiledTensor &tensor) const {
  if (resources.settings.debug)
    std::fprintf(stderr, "mgpu: tensor map on device %d: %s\n",
                 device.info.ordinal, describe(tensor).c_str());
  backend::TensorMapEncoder &encoder = encoderOf(device);
  return withContext([&] { return encoder.encode(tensor); },
                     [&] {
                       return concat("cannot encode the tensor map (innermost "
                                     "first: ",
                                     describe(tensor), ")");
                     });
}

void TensorMaps::encodeInto(void *hostMap, const TiledTensor &tensor) {
  requireNonNull(hostMap, "the tensor map");
  EncodedTensorMap map = encode(ownerOf(tensor.address), tensor);
  std::memcpy(hostMap, &map, sizeof map);
}

Address TensorMaps::slotFor(Device &device, const EncodedTensorMap &map) {
  Cache &cache = caches.of(device);
  Lock lock(cache.mutex);
  if (auto known = cache.slots.find(map); known != cache.slots.end())
    return known->second;
  if (cache.unused.empty()) {
    Address page = resources.acquire([&] {
      return resources.allocator.allocatePermanent(device, slotPageBytes);
    });
    cache.unused = {page, page + slotPageBytes};
  }
  Address slot = cache.unused.begin;
  cache.unused.begin += sizeof map;
  if (!cache.stream)
    cache.stream = &resources.streams.pool.acquire(device);
  // Any thread may use it at once, and a capture must not take the copy.
  backend::RelaxedRules relaxed(device.graphs());
  device.memory().copy({slot, addressOf(&map), sizeof map, MemoryKind::Device,
                        MemoryKind::Pageable},
                       cache.stream->handle);
  cache.stream->finish();
  cache.slots.emplace(map, slot);
  return slot;
}

void *TensorMaps::onDevice(TiledTensor tensor, const MgpuMemRef *descriptor,
                           const int64_t *box) {
  requireRank(tensor.rank);
  requireNonNull(descriptor, "the memref descriptor");
  requireNonNull(box, "the box");
  Device &device = ownerOf(addressOf(descriptor->aligned));
  MemRef memref(tensor.rank, descriptor,
                encoderOf(device).bytesOfElement(tensor.dataType));
  if (memref.strides.back() != 1 && memref.sizes.back() != 1)
    refuse("a tensor map needs a memref whose innermost stride is 1, not ",
           memref.strides.back());
  tensor.address = memref.first;
  for (int64_t i = 0; i < tensor.rank; ++i) {
    int64_t dimension = tensor.rank - 1 - i;
    tensor.sizes[i] = memref.sizes[dimension];
    tensor.box[i] = box[dimension];
    tensor.elementStrides[i] = 1;
    if (dimension > 0)
      tensor.strideBytes[i] = memref.strideBytes(dimension - 1);
  }
  return pointerTo(slotFor(device, encode(device, tensor)));
}

} // namespace mgpu
