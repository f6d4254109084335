# mlir-opt loads it as a plugin, and mgpu-run links it.
add_library(mgpu-passes SHARED
  AddressSpaces.cpp
  Arithmetic.cpp
  Assertions.cpp
  Atomics.cpp
  Batch.cpp
  Batchability.cpp
  Builder.cpp
  CallBuilder.cpp
  Check.cpp
  Distribute/Grid.cpp
  Distribute/Mpi.cpp
  Distribute/Partition.cpp
  Distribute/Pass.cpp
  Distribute/Shard.cpp
  Distribute/Splits.cpp
  Distribute/StandIns.cpp
  DynamicShared.cpp
  Fragments.cpp
  HostMemory.cpp
  KernelCode.cpp
  KernelMemory.cpp
  LaunchSizes.cpp
  Legalize.cpp
  Offload/Buffers.cpp
  Offload/Constants.cpp
  Offload/Convolutions.cpp
  Offload/Copies.cpp
  Offload/Fusion.cpp
  Offload/Generics.cpp
  Offload/Kernel.cpp
  Offload/Nest.cpp
  Offload/NestBuilder.cpp
  Offload/Origins.cpp
  Offload/Pass.cpp
  Offload/Placement.cpp
  Offload/Product.cpp
  Offload/ProductCall.cpp
  Offload/Schedule.cpp
  Offload/SizeChecks.cpp
  Offload/ToLinalg.cpp
  Passes.cpp
  Printing.cpp
  RuntimeCalls.cpp
  Softmax.cpp
  Sparsify.cpp
  Stack.cpp
  Subgroups.cpp
  Temporaries.cpp
  Tokens.cpp
  Uniformity.cpp
  VectorAccesses.cpp
  Vectors.cpp)
# Two units build at once, and an edit rebuilds one.
get_target_property(offload mgpu-passes SOURCES)
set_source_files_properties(${offload} PROPERTIES UNITY_GROUP rest)
list(FILTER offload INCLUDE REGEX "^(Distribute|Offload)/")
set_source_files_properties(${offload} PROPERTIES UNITY_GROUP offload)
set_target_properties(mgpu-passes PROPERTIES UNITY_BUILD_MODE GROUP)
target_include_directories(mgpu-passes PUBLIC ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(mgpu-passes PRIVATE MGPU_VERSION="${PROJECT_VERSION}")
target_link_libraries(mgpu-passes PUBLIC mgpu-mlir)
