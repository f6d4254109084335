find_package(CLI11 CONFIG QUIET)
if(NOT CLI11_FOUND)
  message(NOTICE "mgpu: CLI11 (Debian: libcli11-dev) was not found, so this "
                 "build has no tools")
  return()
endif()

link_libraries(mgpu-folders)
add_compile_definitions(MGPU_VERSION="${PROJECT_VERSION}")

add_subdirectory(mgpu-bench)
add_subdirectory(mgpu-info)
find_path(MGPU_XTENSOR_INCLUDE_DIR NAMES xtensor/xnpy.hpp xtensor/io/xnpy.hpp)
if(NOT MGPU_XTENSOR_INCLUDE_DIR)
  message(NOTICE "mgpu: xtensor (Debian: libxtensor-dev) was not found, so this "
                 "build has no mgpu-run")
elseif(TARGET mgpu-mlir)
  add_subdirectory(mgpu-run)
endif()
