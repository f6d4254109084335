# A target of its own, since HIP's headers and CUDA's define the same types.
add_library(mgpu-hip STATIC CodeObject.cpp Library.cpp)
target_include_directories(mgpu-hip PRIVATE ${PROJECT_SOURCE_DIR}/lib)
set_target_properties(mgpu-hip PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)

if(TARGET mgpu-hip-headers)
  target_sources(mgpu-hip PRIVATE
    Driver.cpp Kernel.cpp Memory.cpp Module.cpp Platform.cpp Queues.cpp)
  target_link_libraries(mgpu-hip PRIVATE mgpu-hip-headers)
  # Some later headers prefer functions that earlier libraries lack.
  target_compile_options(mgpu-hip PRIVATE -Wno-deprecated-declarations)
else()
  target_sources(mgpu-hip PRIVATE NotBuilt.cpp)
endif()
