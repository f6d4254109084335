find_package(Threads REQUIRED)

# Outside sanitizer builds, Abseil's B-trees are all in headers, so the library
# gains no dependency.
if(NOT TARGET absl::btree)
  find_package(absl CONFIG REQUIRED)
endif()

# Only the toolkit's headers are used: the driver is loaded at run time.
find_package(CUDAToolkit 12.4 QUIET)
if(CUDAToolkit_FOUND)
  add_library(mgpu-cuda-headers INTERFACE)
  target_include_directories(mgpu-cuda-headers SYSTEM
                             INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
  message(STATUS "mgpu: CUDA back end on, with toolkit ${CUDAToolkit_VERSION}")
  find_file(MGPU_CUSPARSE_HEADER cusparse.h
            PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
  if(NOT MGPU_CUSPARSE_HEADER)
    message(NOTICE "mgpu: the toolkit has no cusparse.h, so this build has no "
                   "sparse products on a GPU")
  endif()
else()
  message(NOTICE "mgpu: no CUDA toolkit (12.4 or later) was found, so this "
                 "build has no CUDA back end")
endif()

# The same goes for HIP.
find_path(MGPU_HIP_INCLUDE_DIR hip/hip_runtime_api.h
          PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
if(MGPU_HIP_INCLUDE_DIR)
  add_library(mgpu-hip-headers INTERFACE)
  target_include_directories(mgpu-hip-headers SYSTEM INTERFACE ${MGPU_HIP_INCLUDE_DIR})
  # Without its overloads, each function has one type.
  target_compile_definitions(mgpu-hip-headers
    INTERFACE __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
  message(STATUS "mgpu: HIP back end on, with headers in ${MGPU_HIP_INCLUDE_DIR}")
else()
  message(NOTICE "mgpu: HIP's headers (Debian: libamdhip64-dev) were not found, "
                 "so this build has no HIP back end")
endif()

set(MGPU_LLVM_DIR /usr/lib/llvm-22 CACHE PATH
    "Prefix of LLVM and MLIR 22, with bin/mlir-opt and lib/")

# The two shared libraries hold all that is needed. Their CMake packages are not
# used, since Debian's insist on many more being installed.
function(mgpu_find_llvm_project target library header missing)
  find_library(MGPU_${library}_LIBRARY ${library}
               PATHS ${MGPU_LLVM_DIR}/lib NO_DEFAULT_PATH)
  if(NOT MGPU_${library}_LIBRARY OR NOT EXISTS ${MGPU_LLVM_DIR}/include/${header})
    message(NOTICE "mgpu: ${library} 22 was not found in ${MGPU_LLVM_DIR} "
                   "(MGPU_LLVM_DIR), so this build has no ${missing}")
    return()
  endif()
  add_library(${target} INTERFACE)
  target_include_directories(${target} SYSTEM INTERFACE ${MGPU_LLVM_DIR}/include)
  target_link_libraries(${target} INTERFACE ${MGPU_${library}_LIBRARY} ${ARGN})
  # The time goes inside LLVM, so more would only slow the build.
  target_compile_options(${target} INTERFACE $<$<CONFIG:Release>:-O1>)
endfunction()

mgpu_find_llvm_project(mgpu-llvm LLVM llvm/IR/Module.h "compiler for the CPU device")
if(TARGET mgpu-llvm)
  mgpu_find_llvm_project(mgpu-mlir MLIR mlir/IR/Builders.h "mgpu-run" mgpu-llvm)
endif()

find_program(MGPU_LLD ld.lld PATHS ${MGPU_LLVM_DIR}/bin NO_DEFAULT_PATH)
if(NOT MGPU_LLD)
  message(NOTICE "mgpu: lld 22 was not found in ${MGPU_LLVM_DIR}, so this build "
                 "has no kernels for memref operations on AMD GPUs")
endif()
