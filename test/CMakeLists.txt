find_package(GTest REQUIRED)
option(MGPU_TEST_GPU "Also test on this machine's GPU, which must be sm_90" OFF)

add_subdirectory(Support)
add_subdirectory(Unit)
add_subdirectory(Stress)
add_subdirectory(Fuzz)

# A sanitizer's run-time library cannot be loaded into mlir-runner.
if(MGPU_SANITIZE)
  return()
endif()

function(add_lit_suite device)
  foreach(sync strict deferred)
    add_test(NAME integration-${device}-${sync}
      COMMAND ${MGPU_LLVM_DIR}/bin/lit --succinct --verbose --param device=${device}
              --param sync=${sync} --param build=${PROJECT_BINARY_DIR}
              --param llvm=${MGPU_LLVM_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/Integration)
  endforeach()
endfunction()

if(TARGET mgpu-cpu)
  add_lit_suite(cpu)
endif()
if(CUDAToolkit_FOUND)
  add_lit_suite(simulated)
endif()
if(CUDAToolkit_FOUND AND MGPU_TEST_GPU)
  add_lit_suite(gpu)
endif()
