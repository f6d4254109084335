find_package(CLI11 CONFIG QUIET)
if(NOT CLI11_FOUND)
  message(NOTICE "mgpu: CLI11 (Debian: libcli11-dev) was not found, so this "
                 "build has no tools")
  return()
endif()

# A library of its own, so that another install layout rebuilds no tool.
add_library(mgpu-folders STATIC Folders.cpp)
target_include_directories(mgpu-folders PUBLIC .)
target_compile_definitions(mgpu-folders PRIVATE
  MGPU_LIB_FROM_BIN="${mgpu_lib_from_bin}" MGPU_DATA_FROM_BIN="${mgpu_data_from_bin}")
link_libraries(mgpu-folders)

add_subdirectory(mgpu-bench)
add_subdirectory(mgpu-info)
find_path(MGPU_XTENSOR_INCLUDE_DIR NAMES xtensor/xnpy.hpp xtensor/io/xnpy.hpp)
if(NOT MGPU_XTENSOR_INCLUDE_DIR)
  message(NOTICE "mgpu: xtensor (Debian: libxtensor-dev) was not found, so this "
                 "build has no mgpu-run")
elseif(TARGET mgpu-mlir)
  add_subdirectory(mgpu-run)
endif()
