cmake_minimum_required(VERSION 3.20)
project(function CXX)
find_package(mgpu REQUIRED)

# Libraries with no other source.
add_library(static STATIC)
mgpu_target_mlir(static "first folder/kernel.mlir" CHIP cpu)
mgpu_target_mlir(static "second folder/kernel.mlir"
  PIPELINE "--convert-linalg-to-parallel-loops --gpu-map-parallel-loops --convert-parallel-loops-to-gpu")
target_link_libraries(static PRIVATE mgpu::runner-utils)
add_library(nvidia SHARED)
mgpu_target_mlir(nvidia "first folder/kernel.mlir" CHIP sm_80 sm_90,cpu)

add_executable(program Main.cpp)
target_link_libraries(program PRIVATE static)

add_library(objects OBJECT EXCLUDE_FROM_ALL Main.cpp)
cmake_language(EVAL CODE "${MISTAKE}")
