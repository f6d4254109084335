add_executable(mgpu-run
  Array.cpp
  Commands.cpp
  Entry.cpp
  Main.cpp
  Npy.cpp
  Options.cpp
  Outputs.cpp
  Transfers.cpp)
target_include_directories(mgpu-run SYSTEM PRIVATE ${MGPU_XTENSOR_INCLUDE_DIR})
target_link_libraries(mgpu-run PRIVATE mgpu-compiler CLI11::CLI11)
add_executable(mgpu::mgpu-run ALIAS mgpu-run)
# The wheel links these objects into a library.
set_target_properties(mgpu-run PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(mgpu-run PRIVATE -fPIC)
