find_package(Threads REQUIRED)

# Outside sanitizer builds, Abseil's B-trees are all in headers, so the library
# gains no dependency.
find_package(absl CONFIG REQUIRED)

# Only the toolkit's headers are used: the driver is loaded at run time.
find_package(CUDAToolkit 12.4 QUIET)
if(CUDAToolkit_FOUND)
  add_library(mgpu-cuda-headers INTERFACE)
  target_include_directories(mgpu-cuda-headers SYSTEM
                             INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
  message(STATUS "mgpu: CUDA back end on, with toolkit ${CUDAToolkit_VERSION}")
else()
  message(NOTICE "mgpu: no CUDA toolkit (12.4 or later) was found, so this "
                 "build has no CUDA back end")
endif()

set(MGPU_LLVM_DIR /usr/lib/llvm-22 CACHE PATH
    "Prefix of LLVM and MLIR 22, with bin/mlir-opt and lib/")
