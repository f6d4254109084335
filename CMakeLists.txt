cmake_minimum_required(VERSION 3.25)
project(mgpu VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Runtime for MLIR's gpu dialect")

option(MGPU_BUILD_TOOLS "Build the command-line tools" ${PROJECT_IS_TOP_LEVEL})
option(MGPU_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MGPU_INSTALL "Add rules for cmake --install" ${PROJECT_IS_TOP_LEVEL})
option(MGPU_UNITY "Compile a target's files together, which is faster" ON)
option(MGPU_INCREMENTAL "Compile the library in small parts, so that an edit rebuilds sooner"
       ${PROJECT_IS_TOP_LEVEL})
option(MGPU_WERROR "Treat warnings as errors" OFF)
set(MGPU_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")
set(MGPU_PREBUILT "" CACHE PATH
    "Another build of these sources, whose kernels and CPU compiler are not compiled again")
set(MGPU_AMD_CHIPS gfx90a gfx942 gfx1100 CACHE STRING
    "The AMD GPUs that the kernels of memref operations are compiled for")

include(cmake/BuildSettings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Folders.cmake)

add_subdirectory(lib)
if(NOT MGPU_INCREMENTAL)
  set_target_properties(mgpu-internals PROPERTIES
    UNITY_BUILD_BATCH_SIZE 0
    DISABLE_PRECOMPILE_HEADERS ON)
endif()
if(MGPU_BUILD_TOOLS)
  add_subdirectory(tools)
elseif(TARGET mgpu-mlir AND NOT PROJECT_IS_TOP_LEVEL)
  # Built only if the parent project calls mgpu_target_mlir.
  add_subdirectory(lib/Transforms EXCLUDE_FROM_ALL)
  add_subdirectory(lib/Compiler EXCLUDE_FROM_ALL)
  add_subdirectory(tools EXCLUDE_FROM_ALL)
endif()

if(TARGET mgpu-runner-copies AND TARGET mgpu-run AND TARGET mgpu-info AND MGPU_LLD
   AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(python/standalone EXCLUDE_FROM_ALL)
endif()

include(cmake/PublicTargets.cmake)
include(cmake/mgpuTargetMlir.cmake)
if(MGPU_INSTALL)
  include(cmake/Install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Packages.cmake)
  endif()
endif()
if(MGPU_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
