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

if(TARGET mgpu-mlir)
  add_library(mgpu-runner-utils INTERFACE)
  add_library(mgpu::runner-utils ALIAS mgpu-runner-utils)
  set_target_properties(mgpu-runner-utils PROPERTIES EXPORT_NAME runner-utils)
  foreach(name runner_utils c_runner_utils float16_utils async_runtime)
    # By its versioned name, since only a development package has the plain one.
    file(REAL_PATH ${MGPU_LLVM_DIR}/lib/libmlir_${name}.so library)
    target_link_libraries(mgpu-runner-utils INTERFACE ${library})
  endforeach()
endif()
