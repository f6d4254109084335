add_executable(mgpu-run
  Array.cpp
  Checks.cpp
  Chips.cpp
  Crashes.cpp
  Entry.cpp
  Jit.cpp
  Link.cpp
  Main.cpp
  Npy.cpp
  Options.cpp
  Outputs.cpp
  Passes.cpp
  Pipeline.cpp
  Source.cpp
  Target.cpp
  Transfers.cpp)
target_include_directories(mgpu-run SYSTEM PRIVATE ${MGPU_XTENSOR_INCLUDE_DIR})
target_link_libraries(mgpu-run PRIVATE mgpu mgpu-passes CLI11::CLI11
                                       ${CMAKE_DL_LIBS})
add_dependencies(mgpu-run mgpu-cpu)
add_executable(mgpu::mgpu-run ALIAS mgpu-run)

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
