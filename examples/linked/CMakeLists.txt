cmake_minimum_required(VERSION 3.20)
project(saxpy C)

find_package(mgpu 0.1 REQUIRED)

add_executable(saxpy main.c)
mgpu_target_mlir(saxpy saxpy.mlir)
