add_executable(mgpu-run
  Execute.cpp
  Main.cpp
  Options.cpp
  Pipeline.cpp
  Source.cpp
  Target.cpp)
target_link_libraries(mgpu-run PRIVATE mgpu mgpu-passes CLI11::CLI11
                                       ${CMAKE_DL_LIBS})
add_dependencies(mgpu-run mgpu-cpu)
