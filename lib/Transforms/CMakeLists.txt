# mlir-opt loads it as a plugin, and mgpu-run links it.
add_library(mgpu-passes SHARED
  AddressSpaces.cpp
  Arithmetic.cpp
  Assertions.cpp
  Atomics.cpp
  Batch.cpp
  Batchability.cpp
  Builder.cpp
  DynamicShared.cpp
  Fragments.cpp
  HostMemory.cpp
  KernelCode.cpp
  KernelMemory.cpp
  LaunchSizes.cpp
  Legalize.cpp
  LinalgKernel.cpp
  Offload.cpp
  Origins.cpp
  Passes.cpp
  Printing.cpp
  RuntimeCalls.cpp
  Softmax.cpp
  Stack.cpp
  Subgroups.cpp
  Tokens.cpp
  Uniformity.cpp
  VectorAccesses.cpp
  Vectors.cpp)
target_include_directories(mgpu-passes PUBLIC ${PROJECT_SOURCE_DIR}/lib)
target_compile_definitions(mgpu-passes PRIVATE MGPU_VERSION="${PROJECT_VERSION}")
target_link_libraries(mgpu-passes PUBLIC mgpu-mlir)
