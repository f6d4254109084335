add_executable(mgpu-stress
  Ballast.cpp Buffer.cpp Calls.cpp KernelSteps.cpp Leaks.cpp Main.cpp MemRefSteps.cpp
  MemorySteps.cpp OrderSteps.cpp SparseSteps.cpp Worker.cpp)
target_link_libraries(mgpu-stress PRIVATE mgpu mgpu-test-support)
# Optimising it takes longer than the short runs do.
target_compile_options(mgpu-stress PRIVATE -O0
  $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

# Under a sanitizer the pools take long to settle; the plain build waits for that.
if(MGPU_SANITIZE)
  set(length --brief --seconds 5)
endif()

# The arguments after `environment` go to the program.
function(add_stress_test name sync environment)
  add_test(NAME stress-${name}-${sync} COMMAND mgpu-stress ${length} ${ARGN})
  set_tests_properties(stress-${name}-${sync} PROPERTIES
    ENVIRONMENT "MGPU_SYNC=${sync};${environment}")
endfunction()

set(simulated MGPU_BACKEND=cuda MGPU_SIM_MEMORY=1G
              LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/simulated)
if(TARGET mgpu-cpu)
  add_dependencies(mgpu-stress mgpu-cpu)
  add_stress_test(cpu strict "MGPU_BACKEND=cpu;MGPU_CPU_DEVICES=2" --seed 1)
  add_stress_test(cpu deferred "MGPU_BACKEND=cpu;MGPU_CPU_DEVICES=2" --seed 2)
endif()
if(MGPU_CUSPARSE_HEADER AND CUDAToolkit_FOUND)
  add_stress_test(simulated-tight strict "${simulated}" --seed 3 --tight)
  add_stress_test(simulated deferred "${simulated}" --seed 4)
  add_stress_test(simulated-graphs deferred "${simulated}" --seed 5 --graphs)
endif()
if(CUDAToolkit_FOUND AND MGPU_TEST_GPU)
  foreach(sync strict deferred)
    add_stress_test(gpu ${sync} MGPU_BACKEND=cuda --seconds 30)
    add_stress_test(gpu-tight ${sync} MGPU_BACKEND=cuda --seconds 30 --tight)
    add_stress_test(gpu-graphs ${sync} MGPU_BACKEND=cuda --seconds 30 --graphs)
  endforeach()
endif()
