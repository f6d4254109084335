find_package(CLI11 CONFIG QUIET)
if(NOT CLI11_FOUND)
  message(NOTICE "mgpu: CLI11 (Debian: libcli11-dev) was not found, so this "
                 "build has no tools")
  return()
endif()

# For Folders.h.
include_directories(.)
add_compile_definitions(MGPU_LIB_FROM_BIN="${mgpu_lib_from_bin}"
                        MGPU_DATA_FROM_BIN="${mgpu_data_from_bin}")

add_subdirectory(mgpu-bench)
add_subdirectory(mgpu-info)
if(TARGET mgpu-mlir)
  add_subdirectory(mgpu-run)
endif()
