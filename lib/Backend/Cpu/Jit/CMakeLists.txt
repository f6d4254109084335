add_library(mgpu-cpu MODULE
  Entries.cpp
  Functions.cpp
  Libdevice.cpp
  MathIntrinsics.cpp
  Plugin.cpp
  Retarget.cpp
  Rounding.cpp
  ThreadIntrinsics.cpp)
target_include_directories(mgpu-cpu PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(mgpu-cpu PRIVATE mgpu-llvm ${CMAKE_DL_LIBS})
set_target_properties(mgpu-cpu PROPERTIES CXX_VISIBILITY_PRESET hidden)
