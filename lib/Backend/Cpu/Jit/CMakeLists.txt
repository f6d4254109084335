add_library(mgpu-cpu MODULE
  Accesses.cpp
  AsyncIntrinsics.cpp
  Entries.cpp
  Functions.cpp
  IntegerIntrinsics.cpp
  Libdevice.cpp
  Lines.cpp
  MathIntrinsics.cpp
  MatrixIntrinsics.cpp
  Narrowing.cpp
  Object.cpp
  PendingProducts.cpp
  Plugin.cpp
  Pointers.cpp
  Ptx.cpp
  PtxArithmetic.cpp
  Retarget.cpp
  Rounding.cpp
  Shared.cpp
  ThreadIntrinsics.cpp
  Unwritten.cpp)
target_link_libraries(mgpu-cpu PRIVATE mgpu-cache)
set_target_properties(mgpu-cpu PROPERTIES CXX_VISIBILITY_PRESET hidden)

# Most of its work is done inside LLVM, which no sanitizer sees.
set(prebuilt ${MGPU_PREBUILT}/lib/Backend/Cpu/Jit/CMakeFiles/mgpu-cpu.dir/Unity/unity_0_cxx.cxx.o)
if(MGPU_PREBUILT AND EXISTS ${prebuilt})
  set_target_properties(mgpu-cpu PROPERTIES SOURCES ${prebuilt} LINKER_LANGUAGE CXX)
endif()
