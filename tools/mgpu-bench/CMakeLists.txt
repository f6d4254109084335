# The runtimes and the driver are all loaded at run time, never linked.
add_executable(mgpu-bench
  Copies.cpp
  CpuDevice.cpp
  Deferred.cpp
  DropIn/DropIn.cpp
  DropIn/HostMemory.cpp
  DropIn/Kernels.cpp
  DropIn/Modules.cpp
  DropIn/Scramblers.cpp
  DropIn/Streams.cpp
  DropIn/Transfers.cpp
  Library.cpp
  Loops.cpp
  Main.cpp
  Measure.cpp
  MemRefs.cpp
  MemoryUse.cpp
  Options.cpp
  Pattern.cpp
  Patterns.cpp
  Process.cpp
  Programs.cpp
  PyTorch.cpp
  Report.cpp
  Shapes.cpp
  Starts.cpp
  Tracing.cpp
  Workload.cpp)
target_include_directories(mgpu-bench PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(mgpu-bench PRIVATE CLI11::CLI11 Threads::Threads
                                         ${CMAKE_DL_LIBS})
set_source_files_properties(Options.cpp PROPERTIES
  COMPILE_DEFINITIONS MGPU_LLVM_DIR="${MGPU_LLVM_DIR}")

if(CUDAToolkit_FOUND)
  target_sources(mgpu-bench PRIVATE Driver.cpp Floor.cpp GraphFloors.cpp)
  target_link_libraries(mgpu-bench PRIVATE mgpu-cuda-headers)
  target_compile_definitions(mgpu-bench PRIVATE MGPU_BENCH_CUDA)
  include(DropIn/Cubins.cmake)
  if(MGPU_CUSPARSE_HEADER)
    target_sources(mgpu-bench PRIVATE Sparse.cpp SparseFloor.cpp)
    target_compile_definitions(mgpu-bench PRIVATE MGPU_BENCH_CUSPARSE)
  endif()
else()
  target_sources(mgpu-bench PRIVATE NoDriver.cpp)
endif()

file(GLOB workloads CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     workloads/*.mlir)
foreach(file IN LISTS workloads ITEMS pytorch_peer.py)
  configure_file(${file} ${PROJECT_BINARY_DIR}/share/mgpu/${file} COPYONLY)
endforeach()

add_executable(mgpu-bench-ranks Ranks.cpp ${PROJECT_SOURCE_DIR}/lib/Support/Text.cpp)
target_include_directories(mgpu-bench-ranks PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(mgpu-bench-ranks PRIVATE mgpu ${CMAKE_DL_LIBS})
