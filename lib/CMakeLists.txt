add_subdirectory(Backend/Hip)
add_subdirectory(Kernels)

# The library's code, which the unit tests also link by itself.
add_library(mgpu-internals OBJECT
  Backend/Bundle.cpp
  Backend/Comm/Collective.cpp
  Backend/Comm/Mpi.cpp
  Backend/Comm/MpiCarrier.cpp
  Backend/Comm/NcclCarrier.cpp
  Backend/Comm/Patience.cpp
  Backend/Comm/Watchdog.cpp
  Backend/Cpu/Arena.cpp
  Backend/Cpu/Async/Async.cpp
  Backend/Cpu/Async/Barriers.cpp
  Backend/Cpu/Async/Copy.cpp
  Backend/Cpu/Async/TensorMap.cpp
  Backend/Cpu/Async/Warpgroups.cpp
  Backend/Cpu/BlockRunner.cpp
  Backend/Cpu/Check/Accesses.cpp
  Backend/Cpu/Check/Footprints.cpp
  Backend/Cpu/Check/Races.cpp
  Backend/Cpu/Check/Region.cpp
  Backend/Cpu/Check/Sanitizer.cpp
  Backend/Cpu/Check/StreamOrder.cpp
  Backend/Cpu/Check/ThreadOrder.cpp
  Backend/Cpu/ClusterRunner.cpp
  Backend/Cpu/Dense.cpp
  Backend/Cpu/Elements.cpp
  Backend/Cpu/Graphs.cpp
  Backend/Cpu/Host.cpp
  Backend/Cpu/Kernel.cpp
  Backend/Cpu/Library.cpp
  Backend/Cpu/Matrix/Products.cpp
  Backend/Cpu/Memory.cpp
  Backend/Cpu/Module.cpp
  Backend/Cpu/Platform.cpp
  Backend/Cpu/Print.cpp
  Backend/Cpu/Queues.cpp
  Backend/Cpu/Sharing.cpp
  Backend/Cpu/Sparse.cpp
  Backend/Cpu/StructuredSparse.cpp
  Backend/Cpu/Warp.cpp
  Backend/Cpu/Worker.cpp
  Backend/Cuda/ImageSummary.cpp
  Backend/Cuda/Nvtx.cpp
  Backend/Cuda/PtxLines.cpp
  Backend/Cuda/PtxReach.cpp
  Backend/Cuda/PtxStores.cpp
  Backend/Dense.cpp
  Backend/Image.cpp
  Backend/Matrix.cpp
  Backend/TensorMap.cpp
  ExecutionEngine/Batch.cpp
  ExecutionEngine/Blocks.cpp
  ExecutionEngine/Comm.cpp
  ExecutionEngine/Dense.cpp
  ExecutionEngine/Device.cpp
  ExecutionEngine/Error.cpp
  ExecutionEngine/Graph.cpp
  ExecutionEngine/Launch.cpp
  ExecutionEngine/Matrix.cpp
  ExecutionEngine/MemRef.cpp
  ExecutionEngine/Memory.cpp
  ExecutionEngine/Module.cpp
  ExecutionEngine/Mpi.cpp
  ExecutionEngine/ScopedContext.cpp
  ExecutionEngine/Sparse.cpp
  ExecutionEngine/Stream.cpp
  ExecutionEngine/TensorMap.cpp
  Runtime/Code/BuiltInKernels.cpp
  Runtime/Code/Module.cpp
  Runtime/Code/Modules.cpp
  Runtime/Core/Devices.cpp
  Runtime/Core/ErrorReport.cpp
  Runtime/Core/Settings.cpp
  Runtime/Graphs/Backlog.cpp
  Runtime/Graphs/BatchQueue.cpp
  Runtime/Graphs/CaptureQueue.cpp
  Runtime/Graphs/SpareBlocks.cpp
  Runtime/Graphs/Step.cpp
  Runtime/Graphs/Graphs.cpp
  Runtime/Graphs/Queues.cpp
  Runtime/Graphs/Replayer.cpp
  Runtime/Graphs/Visibility.cpp
  Runtime/Graphs/WorkerQueue.cpp
  Runtime/Memory/Allocator.cpp
  Runtime/Memory/AllocatorQueries.cpp
  Runtime/Memory/BlockCache.cpp
  Runtime/Memory/Guards.cpp
  Runtime/Memory/HostView.cpp
  Runtime/Memory/Pins.cpp
  Runtime/Memory/Sharing.cpp
  Runtime/Memory/Staging.cpp
  Runtime/Memory/Workspaces.cpp
  Runtime/Observe/EventClock.cpp
  Runtime/Observe/Summary.cpp
  Runtime/Observe/Timeline.cpp
  Runtime/Observe/Trace.cpp
  Runtime/Observe/Tracer.cpp
  Runtime/Ops/BadIndices.cpp
  Runtime/Ops/Blocks.cpp
  Runtime/Ops/Callbacks.cpp
  Runtime/Ops/Comm/Agreement.cpp
  Runtime/Ops/Comm/Buffer.cpp
  Runtime/Ops/Comm/Calls.cpp
  Runtime/Ops/Comm/Collectives.cpp
  Runtime/Ops/Comm/Communicators.cpp
  Runtime/Ops/Comm/Joining.cpp
  Runtime/Ops/Comm/Messages.cpp
  Runtime/Ops/Comm/MpiReduce.cpp
  Runtime/Ops/Dense/Products.cpp
  Runtime/Ops/Dense/Shapes.cpp
  Runtime/Ops/LaunchLimits.cpp
  Runtime/Ops/Launcher.cpp
  Runtime/Ops/Matrices.cpp
  Runtime/Ops/MemRef.cpp
  Runtime/Ops/MemRefs/Batches.cpp
  Runtime/Ops/MemRefs/Executor.cpp
  Runtime/Ops/MemRefs/Launch.cpp
  Runtime/Ops/MemRefs/Layout.cpp
  Runtime/Ops/MemRefs/Operands.cpp
  Runtime/Ops/MemRefs/Operations.cpp
  Runtime/Ops/MemRefs/Overlap.cpp
  Runtime/Ops/MemRefs/Planner.cpp
  Runtime/Ops/Queries.cpp
  Runtime/Ops/Reporter.cpp
  Runtime/Ops/Resources.cpp
  Runtime/Ops/SparseProducts.cpp
  Runtime/Ops/StrayPointers.cpp
  Runtime/Ops/TensorMaps.cpp
  Runtime/Ops/Tokens.cpp
  Runtime/Ops/Transfers.cpp
  Runtime/Order/DirectQueue.cpp
  Runtime/Order/EventPool.cpp
  Runtime/Order/Fence.cpp
  Runtime/Order/Holders.cpp
  Runtime/Order/Operation.cpp
  Runtime/Order/ScopeQueue.cpp
  Runtime/Order/StreamPool.cpp
  Runtime/Order/StreamTable.cpp
  Runtime/Order/Timeline.cpp
  Runtime/Order/Uploads.cpp
  Runtime/Runtime.cpp
  Support/Address.cpp
  Support/Caches.cpp
  Support/Guard.cpp
  Support/Progress.cpp
  Support/Text.cpp
  Support/ThreadPool.cpp
  Support/Threads.cpp)
target_include_directories(mgpu-internals PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(mgpu-internals
                      PUBLIC mgpu-hip mgpu-kernels absl::btree absl::inlined_vector
                             Threads::Threads ${CMAKE_DL_LIBS})

if(CUDAToolkit_FOUND)
  target_sources(mgpu-internals PRIVATE
    Backend/Cuda/Context.cpp
    Backend/Cuda/CublasLt.cpp
    Backend/Cuda/Cudnn.cpp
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
      Backend/Cuda/SpGemm.cpp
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
target_compile_options(mgpu-internals PRIVATE -fno-plt $<$<CONFIG:Release>:-O2>
                       $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>)
# Small batches, and headers that are read once, make an edit quick to rebuild.
set_target_properties(mgpu-internals PROPERTIES UNITY_BUILD_BATCH_SIZE 6)
target_precompile_headers(mgpu-internals PRIVATE
  <absl/container/btree_map.h> <absl/container/inlined_vector.h> <absl/functional/function_ref.h>
  <algorithm> <condition_variable> <deque> <functional> <list> <map> <random> <set>
  <shared_mutex> <sstream> <thread> <unordered_map> <unordered_set> <variant>)
foreach(vendor cuda rocm)
  add_custom_command(TARGET mgpu POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE_NAME:mgpu>
            $<TARGET_FILE_DIR:mgpu>/libmlir_${vendor}_runtime.so)
endforeach()

# A library of its own, so that another install layout rebuilds no tool.
add_library(mgpu-folders STATIC EXCLUDE_FROM_ALL Support/Folders.cpp)
target_include_directories(mgpu-folders PUBLIC .)
target_compile_definitions(mgpu-folders PRIVATE
  MGPU_LIB_FROM_BIN="${mgpu_lib_from_bin}" MGPU_DATA_FROM_BIN="${mgpu_data_from_bin}")

if(TARGET mgpu-llvm)
  add_library(mgpu-cache STATIC Support/CodeCache.cpp Support/Threads.cpp)
  target_include_directories(mgpu-cache PUBLIC .)
  target_link_libraries(mgpu-cache PUBLIC mgpu-llvm ${CMAKE_DL_LIBS})
  set_target_properties(mgpu-cache PROPERTIES CXX_VISIBILITY_PRESET hidden)
  add_subdirectory(Backend/Cpu/Jit)
endif()
if(TARGET mgpu-mlir AND MGPU_BUILD_TOOLS)
  add_subdirectory(Transforms)
  add_subdirectory(Compiler)
endif()
