set(CPACK_GENERATOR TGZ)
find_program(MGPU_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(MGPU_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
else()
  message(STATUS "mgpu: without dpkg-shlibdeps (Debian: dpkg-dev), CPack makes no .deb")
endif()

set(CPACK_PACKAGE_FILE_NAME mgpu-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The mgpu developers" CACHE STRING "The maintainer of the packages")
set(CPACK_PACKAGE_DESCRIPTION
    "It replaces LLVM's libmlir_cuda_runtime.so and libmlir_rocm_runtime.so.
Without a GPU, it runs kernels on the CPU.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# At random, dpkg-shlibdeps takes libLLVM for the development package's, whose
# link leads to it, and then leaves it out.
if(MGPU_DPKG_SHLIBDEPS AND TARGET mgpu-llvm)
  file(REAL_PATH ${MGPU_LLVM_LIBRARY} llvm_library)
  execute_process(COMMAND dpkg-query --search ${llvm_library} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX REPLACE ":.*" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${owner}")
endif()
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
# What is loaded or started on first use: for fatbins and mgpu-run -o, then for
# AMD GPUs and mgpu-bench.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libzstd1, liblz4-1, libopenblas0, gcc | c-compiler")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "lld-22, rocm-device-libs, mlir-22-tools, libmlir-22-dev")

include(CPack)
