add_library(mgpu-compiler STATIC
  Binaries.cpp
  Checks.cpp
  Chips.cpp
  Compilation.cpp
  Crashes.cpp
  Cubins.cpp
  Header.cpp
  Host.cpp
  Interface.cpp
  Jit.cpp
  Link.cpp
  MemoryChecks.cpp
  Merge.cpp
  Passes.cpp
  Pipeline.cpp
  Serve.cpp
  Source.cpp
  Target.cpp
  Tools.cpp
  Uses.cpp
  ../Backend/Bundle.cpp
  ../Backend/Cuda/PtxLines.cpp
  ../Backend/Cuda/PtxStores.cpp
  ../Backend/Image.cpp
  ../Support/Progress.cpp)
target_link_libraries(mgpu-compiler PUBLIC mgpu mgpu-passes mgpu-cache ${CMAKE_DL_LIBS}
                                    PRIVATE mgpu-folders absl::core_headers)
add_dependencies(mgpu-compiler mgpu-cpu)

include(RunnerUtils.cmake)

# MLIR wants ROCm's layout, which Debian's packages do not have.
find_path(MGPU_AMD_BITCODE ocml.bc
          PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib64 /usr/lib
          PATH_SUFFIXES amdgcn/bitcode NO_DEFAULT_PATH)
if(MGPU_LLD AND MGPU_AMD_BITCODE)
  set(rocm ${PROJECT_BINARY_DIR}/share/mgpu/rocm)
  file(MAKE_DIRECTORY ${rocm}/llvm/bin ${rocm}/amdgcn)
  file(CREATE_LINK ${MGPU_LLD} ${rocm}/llvm/bin/ld.lld SYMBOLIC)
  file(CREATE_LINK ${MGPU_AMD_BITCODE} ${rocm}/amdgcn/bitcode SYMBOLIC)
endif()
