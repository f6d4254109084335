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

set(lit ${MGPU_LLVM_DIR}/bin/lit --succinct --verbose --param build=${PROJECT_BINARY_DIR}
        --param llvm=${MGPU_LLVM_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/Integration)

# Further arguments go to lit.
function(add_lit_suite device sync)
  add_test(NAME integration-${device}-${sync}
    COMMAND ${lit} --param device=${device} --param sync=${sync} ${ARGN})
endfunction()

if(TARGET mgpu-cpu)
  add_lit_suite(cpu strict)
  # These test tools and commands, or MGPU_CHECK, under which no wait is deferred.
  add_lit_suite(cpu deferred "--filter-out= (Checks|Docs|Hip|Hopper|Models|Operations|Starting|Tools)/| Offload/(results|shapes|tensors)| Comm/(annotations|failures|input|lowering|shard)")
endif()
if(CUDAToolkit_FOUND)
  add_lit_suite(simulated strict)
endif()
if(CUDAToolkit_FOUND AND MGPU_TEST_GPU)
  add_lit_suite(gpu strict)
  add_lit_suite(gpu deferred)
  find_program(MGPU_COMPUTE_SANITIZER compute-sanitizer HINTS ${CUDAToolkit_BIN_DIR} REQUIRED)
  foreach(pool on off)
    add_test(NAME integration-gpu-sanitized-pool-${pool}
      COMMAND ${MGPU_COMPUTE_SANITIZER} --target-processes all --max-connections 256
              --error-exitcode 1 ${lit} --param device=gpu --param pool=${pool})
  endforeach()
endif()
