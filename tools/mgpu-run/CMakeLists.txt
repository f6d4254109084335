add_executable(mgpu-run
  Execute.cpp
  Main.cpp
  Options.cpp
  Pipeline.cpp
  Source.cpp
  Target.cpp)
target_link_libraries(mgpu-run PRIVATE mgpu mgpu-passes CLI11::CLI11
                                       ${CMAKE_DL_LIBS})
# LLVM and MLIR have names in common, and each file uses one or the other.
set_target_properties(mgpu-run PROPERTIES UNITY_BUILD OFF)
add_dependencies(mgpu-run mgpu-cpu)
