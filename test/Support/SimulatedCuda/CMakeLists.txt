# The simulated HIP is built on this too.
add_library(mgpu-simulated-core OBJECT
  ../SimulatedQueues.cpp
  Binaries.cpp
  Calls.cpp
  Contexts.cpp
  Controls.cpp
  Devices.cpp
  Errors.cpp
  Graphs.cpp
  Launch.cpp
  Memory.cpp
  Modules.cpp
  Ptx.cpp
  Streams.cpp
  TensorMap.cpp
  Transfers.cpp
  Twins.cpp
  VirtualMemory.cpp)
set_target_properties(mgpu-simulated-core PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(mgpu-simulated-core PUBLIC ${PROJECT_SOURCE_DIR}/test
                                               PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(mgpu-simulated-core PUBLIC mgpu-cuda-headers Threads::Threads)
# Some tests load the runtime's own kernels hundreds of times.
set_source_files_properties(Ptx.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
# Like the real driver, it stays loaded until its exit handler has run.
target_link_options(mgpu-simulated-core INTERFACE LINKER:-z,nodelete)

add_library(mgpu-simulated-cuda SHARED)
set_target_properties(mgpu-simulated-cuda PROPERTIES
  OUTPUT_NAME cuda
  SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulated)
target_link_libraries(mgpu-simulated-cuda PRIVATE mgpu-simulated-core)
