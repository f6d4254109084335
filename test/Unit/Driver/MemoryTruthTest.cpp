// Facts about the driver's memory, copies and tensor maps, on both drivers.

#include "Support/DriverFixture.h"
#include "Support/Simulator.h"

using namespace mgpu::test;

namespace {

using DriverTruth = DriverFixture;

TEST_F(DriverTruth, FreeAndUnregisterWaitForTheDevice) {
  uint32_t *device = deviceMemory(), *host = pageableMemory();
  ASSERT_CUDA(pin(host, 64));
  expectWaits("a free",
              [&] { return DRIVER(cuMemFree)(devicePointer(device)); });
  expectWaits("an unregister",
              [&] { return DRIVER(cuMemHostUnregister)(host); });
}

TEST_F(DriverTruth, AllocateAndRegisterDoNotWait) {
  CUdeviceptr pointer = 0;
  expectDoesNotWait([&] { return DRIVER(cuMemAlloc)(&pointer, 64 << 20); });
  expectDoesNotWait([&] { return pin(pageableMemory(), 64); });
}

TEST_F(DriverTruth, RegistrationsShareAPageButNoByte) {
  uint32_t *host = pageableMemory();
  ASSERT_CUDA(pin(host + 4, 100));
  ASSERT_CUDA(pin(host + 29, 100));
  EXPECT_EQ(pin(host + 8, 4), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  EXPECT_EQ(pin(host, 4000), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  EXPECT_CUDA(run(kernel("fill"), host + 4, 7u, 50u));
  EXPECT_CUDA(DRIVER(cuMemHostUnregister)(host + 4));
  EXPECT_CUDA(run(kernel("add"), host + 29, 1u, 1u));
  EXPECT_EQ(host[29], 8u);
}

TEST_F(DriverTruth, OnlyWritablePageableMemoryRegisters) {
  for (void *memory : {deviceMemory(), managedMemory(), pinnedMemory()})
    EXPECT_EQ(pin(memory, 64), invalidValue);
  uint32_t *readOnly = pageableMemory(PROT_READ);
  void *unmapped = reinterpret_cast<void *>(page);
  EXPECT_EQ(pin(unmapped, 64), invalidValue);
  EXPECT_EQ(pin(readOnly, 64), invalidValue);
  EXPECT_CUDA(pin(readOnly, 64, CU_MEMHOSTREGISTER_READ_ONLY));
}

TEST_F(DriverTruth, ATransferCannotLeaveARegistration) {
  uint32_t *device = deviceMemory(), *host = pageableMemory();
  ASSERT_CUDA(pin(host + 4, 100));
  ASSERT_CUDA(pin(host + 29, 100));
  EXPECT_EQ(copy(device, host + 4, 200), invalidValue);
  EXPECT_EQ(fill(host + 4, 0, 50), invalidValue);
  EXPECT_CUDA(fill(host + 4, 0, 25));
  EXPECT_CUDA(copy(device, host, 64));
  EXPECT_CUDA(synchronize());
}

TEST_F(DriverTruth, HostMemoryIsNotDeviceMemory) {
  EXPECT_EQ(fill(pageableMemory(), 0), invalidValue);
  for (void *host : {pageableMemory(), pinnedMemory()})
    EXPECT_EQ(DRIVER(cuMemFree)(devicePointer(host)), invalidValue);
}

TEST_F(DriverTruth, APageKeepsItsOldMappingWhileAnyRegistrationLives) {
  REQUIRE_REAL_GPU();
  uint32_t *host = pageableMemory(), *word = host + 256;
  ASSERT_CUDA(pin(host, 64));
  ASSERT_EQ(pageableMemory(PROT_READ | PROT_WRITE, host), host);
  *word = 5;
  ASSERT_CUDA(pin(word, 64));
  EXPECT_CUDA(run(kernel("add"), word, 1u, 1u));
  EXPECT_EQ(*word, 5u);

  EXPECT_CUDA(DRIVER(cuMemHostUnregister)(host));
  EXPECT_CUDA(DRIVER(cuMemHostUnregister)(word));
  ASSERT_CUDA(pin(word, 64));
  EXPECT_CUDA(run(kernel("add"), word, 1u, 1u));
  EXPECT_EQ(*word, 6u);
}

TEST_F(DriverTruth, PointersKnowTheirKind) {
  auto kindOf = [](void *pointer) {
    std::pair<unsigned, unsigned> kind{9, 0};
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_IS_MANAGED};
    void *values[] = {&kind.first, &kind.second};
    EXPECT_CUDA(DRIVER(cuPointerGetAttributes)(2, attributes, values,
                                               devicePointer(pointer)));
    return kind;
  };
  using Kind = std::pair<unsigned, unsigned>;
  EXPECT_EQ(kindOf(pageableMemory()), Kind(0, 0));
  EXPECT_EQ(kindOf(pinnedMemory()), Kind(CU_MEMORYTYPE_HOST, 0));
  EXPECT_EQ(kindOf(deviceMemory() + 1), Kind(CU_MEMORYTYPE_DEVICE, 0));
  EXPECT_EQ(kindOf(managedMemory()), Kind(CU_MEMORYTYPE_DEVICE, 1));
}

TEST_F(DriverTruth, APageableUploadTakesASnapshot) {
  for (uint32_t *target : {deviceMemory(), managedMemory()}) {
    uint32_t *host = pageableMemory();
    *host = 7;
    expectDoesNotWait([&] {
      CUresult result = copy(target, host);
      *host = 8;
      return result;
    });
    EXPECT_CUDA(copy(host, target));
    EXPECT_EQ(*host, 7u);
  }
}

TEST_F(DriverTruth, AnUploadThatNamesItsDirectionIsTheSame) {
  uint32_t *target = deviceMemory(), *host = pageableMemory();
  *host = 7;
  expectDoesNotWait([&] {
    CUresult result =
        DRIVER(cuMemcpyHtoDAsync)(devicePointer(target), host, 4, stream);
    *host = 8;
    return result;
  });
  EXPECT_CUDA(copy(host, target));
  EXPECT_EQ(*host, 7u);
}

TEST_F(DriverTruth, WhichCopiesWait) {
  uint32_t *device = deviceMemory(), *managed = managedMemory(),
           *pinned = pinnedMemory(), *pageable = pageableMemory();
  for (uint32_t *from : {device, managed, pinned, pageable})
    expectWaits("a copy", [&] { return copy(pageable + 64, from); });
  for (uint32_t *from : {pinned, pageable})
    expectWaits("a copy", [&] { return copy(pinned + 64, from); });
  for (uint32_t *to : {pinned, managed})
    expectDoesNotWait([&] { return copy(to + 64, managed); });
}

TEST_F(DriverTruth, TensorMapsAreCheckedAndRepeatable) {
  uint32_t *data = deviceMemory();
  auto encode = [&](CUtensorMap &map, void *address, cuuint32_t boxWidth) {
    cuuint64_t sizes[] = {32, 32}, strides[] = {128};
    cuuint32_t box[] = {boxWidth, 8}, steps[] = {1, 1};
    return DRIVER(cuTensorMapEncodeTiled)(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
                                          2, address, sizes, strides, box,
                                          steps, {}, {}, {}, {});
  };
  CUtensorMap a{}, b{};
  EXPECT_CUDA(encode(a, data, 8));
  EXPECT_CUDA(encode(b, data, 8));
  EXPECT_EQ(std::memcmp(a.opaque, b.opaque, sizeof(a.opaque)), 0);
  EXPECT_EQ(a.opaque[0], devicePointer(data));
  EXPECT_EQ(encode(a, data + 1, 8), invalidValue);
  EXPECT_EQ(encode(a, data, 3), invalidValue);
  EXPECT_EQ(encode(a, data, 260), invalidValue);
}

} // namespace
