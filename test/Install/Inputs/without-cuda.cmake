# A toolchain file: it sets what the page's commands do not.
set(CMAKE_C_COMPILER $ENV{LLVM}/bin/clang)
set(CMAKE_CXX_COMPILER $ENV{LLVM}/bin/clang++)
set(CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit ON)
set(MGPU_WERROR ON CACHE BOOL "")
set(MGPU_LLVM_DIR $ENV{LLVM} CACHE PATH "")
set(MGPU_PREBUILT $ENV{PREBUILT} CACHE PATH "")

# A parent's choices, which would break mgpu if it took them.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/parent)
