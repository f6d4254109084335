cmake_minimum_required(VERSION 3.25)
project(mgpu VERSION 0.1.0 LANGUAGES C CXX)

option(MGPU_BUILD_TOOLS "Build the command-line tools" ${PROJECT_IS_TOP_LEVEL})
option(MGPU_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MGPU_UNITY "Compile each target as one file: faster to build and run" ON)
option(MGPU_WERROR "Treat warnings as errors" OFF)
set(MGPU_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")
set(MGPU_AMD_CHIPS gfx90a gfx942 gfx1100 CACHE STRING
    "The AMD GPUs that the kernels of memref operations are compiled for")

include(cmake/BuildSettings.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(lib)
if(MGPU_BUILD_TOOLS)
  add_subdirectory(tools)
endif()
if(MGPU_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
