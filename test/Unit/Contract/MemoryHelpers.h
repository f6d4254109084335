// What the memory tests do behind mgpu's back, as another library would.

#ifndef MGPU_TEST_UNIT_CONTRACT_MEMORYHELPERS_H
#define MGPU_TEST_UNIT_CONTRACT_MEMORYHELPERS_H

#include "Support/Driver.h"
#include "Support/RuntimeFixture.h"

namespace mgpu::test::memory {

constexpr size_t page = 4096;
constexpr size_t mebibyte = size_t{1} << 20;

using Bytes = std::vector<uint8_t>;

inline uint8_t *allocate(size_t bytes, MgpuStream stream = nullptr,
                         bool managed = false) {
  return static_cast<uint8_t *>(mgpuMemAlloc(bytes, stream, managed));
}

inline Bytes downloadBytes(const void *data, size_t size, MgpuStream stream) {
  Bytes bytes(size);
  mgpuMemcpy(bytes.data(), data, size, stream);
  return bytes;
}

/// Queues a fill that is still to run when the next few calls are made.
inline void fillLate(MgpuStream stream, void *data, uint32_t value,
                     uint32_t count) {
  launch(stream, kernel("delay"), 10'000u);
  launch(stream, kernel("fill"), data, value, count);
}

/// Makes device 0 current, for direct calls of the driver.
inline void enterContext() {
  CUcontext context = nullptr;
  EXPECT_CUDA(DRIVER(cuInit)(0));
  EXPECT_CUDA(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0));
  EXPECT_CUDA(DRIVER(cuCtxSetCurrent)(context));
}

inline CUstream foreignStream() {
  enterContext();
  CUstream stream = nullptr;
  EXPECT_CUDA(DRIVER(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING));
  return stream;
}

inline void *foreignBlock(size_t bytes, bool managed = false) {
  enterContext();
  CUdeviceptr block = 0;
  EXPECT_CUDA(
      managed ? DRIVER(cuMemAllocManaged)(&block, bytes, CU_MEM_ATTACH_GLOBAL)
              : DRIVER(cuMemAlloc)(&block, bytes));
  return reinterpret_cast<void *>(block);
}

inline void *foreignPinned(size_t bytes) {
  enterContext();
  void *pinned = nullptr;
  EXPECT_CUDA(DRIVER(cuMemHostAlloc)(&pinned, bytes, 0));
  return pinned;
}

template <typename Value>
Value attributeOf(const void *pointer, CUpointer_attribute attribute) {
  Value value = 0;
  void *values[] = {&value};
  EXPECT_CUDA(DRIVER(cuPointerGetAttributes)(1, &attribute, values,
                                             devicePointer(pointer)));
  return value;
}

/// Whether the driver has allocated or pinned that byte.
inline bool driverKnows(const void *pointer) {
  return attributeOf<unsigned>(pointer, CU_POINTER_ATTRIBUTE_MEMORY_TYPE) != 0;
}

/// These two need the simulator.
inline uint64_t reservedBytes() {
  return simulator()->live(allDevices).allocatedBytes;
}
inline uint64_t pinnedBytes() {
  return simulator()->live(allDevices).registeredBytes;
}

} // namespace mgpu::test::memory

#endif
