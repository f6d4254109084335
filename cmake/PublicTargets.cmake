# What other projects link, under the same names from find_package and from
# FetchContent.

# test/Abi guards what the major version promises.
set_target_properties(mgpu PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})
add_library(mgpu::mgpu ALIAS mgpu)
if(TARGET mgpu-cpu AND NOT PROJECT_IS_TOP_LEVEL)
  # It is loaded, not linked, so building one program would leave it out.
  add_dependencies(mgpu mgpu-cpu)
endif()
