add_subdirectory(Backend/Hip)
add_subdirectory(Kernels)

# The library's code, which the unit tests also link by itself.
add_library(mgpu-internals OBJECT
  Backend/Cpu/BlockRunner.cpp
  Backend/Cpu/Graphs.cpp
  Backend/Cpu/Guard.cpp
  Backend/Cpu/Kernel.cpp
  Backend/Cpu/Memory.cpp
  Backend/Cpu/Module.cpp
  Backend/Cpu/Platform.cpp
  Backend/Cpu/Print.cpp
  Backend/Cpu/Queues.cpp
  Backend/Cpu/Sharing.cpp
  Backend/Cpu/Sparse.cpp
  Backend/Cpu/Warp.cpp
  Backend/Cuda/ImageSummary.cpp
  Backend/Cuda/Nvtx.cpp
  Backend/Cuda/PtxReach.cpp
  Backend/Image.cpp
  Backend/Matrix.cpp
  ExecutionEngine/Blocks.cpp
  ExecutionEngine/Device.cpp
  ExecutionEngine/Error.cpp
  ExecutionEngine/Graph.cpp
  ExecutionEngine/Launch.cpp
  ExecutionEngine/Matrix.cpp
  ExecutionEngine/MemRef.cpp
  ExecutionEngine/Memory.cpp
  ExecutionEngine/Module.cpp
  ExecutionEngine/ScopedContext.cpp
  ExecutionEngine/Sparse.cpp
  ExecutionEngine/Stream.cpp
  ExecutionEngine/TensorMap.cpp
  Runtime/Allocator.cpp
  Runtime/AllocatorHolds.cpp
  Runtime/AllocatorQueries.cpp
  Runtime/AllocatorSlabs.cpp
  Runtime/BadIndices.cpp
  Runtime/Callbacks.cpp
  Runtime/Capture.cpp
  Runtime/Checker.cpp
  Runtime/Devices.cpp
  Runtime/ErrorReport.cpp
  Runtime/EventPool.cpp
  Runtime/Graphs.cpp
  Runtime/Heap.cpp
  Runtime/HostRegistry.cpp
  Runtime/HostView.cpp
  Runtime/LaunchLimits.cpp
  Runtime/Launcher.cpp
  Runtime/Matrices.cpp
  Runtime/MemRef.cpp
  Runtime/MemRefs/Batches.cpp
  Runtime/MemRefs/Executor.cpp
  Runtime/MemRefs/Layout.cpp
  Runtime/MemRefs/Operands.cpp
  Runtime/MemRefs/Operations.cpp
  Runtime/MemRefs/Overlap.cpp
  Runtime/MemRefs/OwnKernels.cpp
  Runtime/MemRefs/Planner.cpp
  Runtime/Module.cpp
  Runtime/Modules.cpp
  Runtime/Queries.cpp
  Runtime/Replayer.cpp
  Runtime/Runtime.cpp
  Runtime/Scheduler.cpp
  Runtime/Scopes.cpp
  Runtime/Settings.cpp
  Runtime/SparseProducts.cpp
  Runtime/Staging.cpp
  Runtime/StreamPool.cpp
  Runtime/Streams.cpp
  Runtime/Temporaries.cpp
  Runtime/TensorMaps.cpp
  Runtime/Trace/EventClock.cpp
  Runtime/Trace/Summary.cpp
  Runtime/Trace/Timeline.cpp
  Runtime/Trace/Tracer.cpp
  Runtime/Transfers.cpp
  Support/Address.cpp
  Support/Caches.cpp
  Support/Engine.cpp
  Support/HostClock.cpp
  Support/Text.cpp
  Support/Threads.cpp)
target_include_directories(mgpu-internals PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(mgpu-internals
                      PUBLIC mgpu-hip mgpu-kernels absl::btree absl::inlined_vector
                             Threads::Threads ${CMAKE_DL_LIBS})

if(CUDAToolkit_FOUND)
  target_sources(mgpu-internals PRIVATE
    Backend/Cuda/Context.cpp
    Backend/Cuda/Cupti.cpp
    Backend/Cuda/Driver.cpp
    Backend/Cuda/Graphs.cpp
    Backend/Cuda/Kernel.cpp
    Backend/Cuda/Memory.cpp
    Backend/Cuda/Module.cpp
    Backend/Cuda/Platform.cpp
    Backend/Cuda/Queues.cpp
    Backend/Cuda/Sharing.cpp
    Backend/Cuda/TensorMap.cpp)
  target_link_libraries(mgpu-internals PRIVATE mgpu-cuda-headers)
  # Some toolkits keep it apart from the other headers.
  find_path(MGPU_CUPTI_INCLUDE_DIR cupti.h NO_DEFAULT_PATH
            PATHS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
  if(MGPU_CUPTI_INCLUDE_DIR)
    target_include_directories(mgpu-internals SYSTEM PRIVATE ${MGPU_CUPTI_INCLUDE_DIR})
  endif()
  if(MGPU_CUSPARSE_HEADER)
    target_sources(mgpu-internals PRIVATE
      Backend/Cuda/Cusparse.cpp
      Backend/Cuda/Sparse.cpp
      Backend/Cuda/StructuredSparse.cpp)
  else()
    target_sources(mgpu-internals PRIVATE Backend/Cuda/NoSparse.cpp)
  endif()
else()
  target_sources(mgpu-internals PRIVATE Backend/Cuda/NotBuilt.cpp)
endif()

add_library(mgpu SHARED)
target_include_directories(mgpu PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(mgpu PRIVATE mgpu-internals)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/ExecutionEngine/Exports.map)
# nodelete: exit and fork handlers, and all state, must survive dlclose.
target_link_options(mgpu PRIVATE
  LINKER:--version-script=${exports} LINKER:-z,nodelete LINKER:--as-needed)
set_target_properties(mgpu PROPERTIES LINK_DEPENDS ${exports})
set_target_properties(mgpu-internals PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(mgpu-internals PRIVATE -fno-plt)
foreach(vendor cuda rocm)
  add_custom_command(TARGET mgpu POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE_NAME:mgpu>
            $<TARGET_FILE_DIR:mgpu>/libmlir_${vendor}_runtime.so)
endforeach()

if(TARGET mgpu-llvm)
  add_subdirectory(Backend/Cpu/Jit)
endif()
if(TARGET mgpu-mlir AND MGPU_BUILD_TOOLS)
  add_subdirectory(Transforms)
endif()
