// The layouts of DLPack 1.

#ifndef MGPU_PYTHON_DLPACK_H
#define MGPU_PYTHON_DLPACK_H

#include <cstdint>

namespace mgpu::dlpack {

enum DeviceType : int32_t {
  Cpu = 1,
  Cuda = 2,
  CudaHost = 3,
  Rocm = 10,
  RocmHost = 11,
  CudaManaged = 13,
};
enum Code : uint8_t { Int = 0, UInt = 1, Float = 2, Complex = 5 };
enum Flags : uint64_t { ReadOnly = 1, IsCopy = 2 };

struct Version {
  uint32_t major = 1, minor = 0;
};

struct Device {
  bool operator==(const Device &) const = default;
  bool isHost() const {
    return type == Cpu || type == CudaHost || type == RocmHost;
  }

  int32_t type = Cpu, ordinal = 0;
};

struct DataType {
  uint8_t code, bits;
  uint16_t lanes = 1;
};

struct Tensor {
  void *data;
  Device device;
  int32_t rank;
  DataType type;
  /// Strides count elements, and may be null for a dense tensor.
  int64_t *shape, *strides;
  uint64_t byteOffset;
};

struct Managed {
  static constexpr const char *capsuleName = "dltensor";

  Tensor tensor;
  void *owner;
  void (*deleter)(Managed *);
};

struct ManagedVersioned {
  static constexpr const char *capsuleName = "dltensor_versioned";

  Version version;
  void *owner;
  void (*deleter)(ManagedVersioned *);
  uint64_t flags;
  Tensor tensor;
};

/// A framework's `__dlpack_c_exchange_api__`. Its functions give 0, or else set
/// a Python error.
struct Exchange {
  Version version;
  void *olderExchange, *allocate, *exportManaged;
  int (*adopt)(ManagedVersioned *tensor, void **array);
  int (*describe)(void *array, Tensor *tensor);
  int (*currentStream)(int32_t deviceType, int32_t ordinal, void **stream);
};

} // namespace mgpu::dlpack

#endif
