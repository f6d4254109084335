# Each test takes milliseconds, so optimising them would only slow the build.
add_compile_options(-O0)
# g++ takes the files of a unity build for headers, where this would matter.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

# Internal/ tests parts of the runtime by themselves, and needs no driver.
file(GLOB internal_tests CONFIGURE_DEPENDS Internal/*.cpp)
add_executable(mgpu-internal-tests ${internal_tests})
target_link_libraries(mgpu-internal-tests
                      PRIVATE mgpu-internals mgpu-test-support GTest::gmock)
add_test(NAME unit-internal COMMAND mgpu-internal-tests)

# Cpu/ tests what only the CPU device has.
if(TARGET mgpu-cpu)
  set(lone_library ${PROJECT_BINARY_DIR}/without-plugin/libmgpu.so.0)
  add_custom_command(OUTPUT ${lone_library}
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:mgpu> ${lone_library}
    DEPENDS mgpu)
  file(GLOB cpu_tests CONFIGURE_DEPENDS Cpu/*.cpp)
  add_executable(mgpu-cpu-tests ${cpu_tests} ${lone_library})
  target_link_libraries(mgpu-cpu-tests
                        PRIVATE mgpu mgpu-test-support GTest::gmock)
  add_dependencies(mgpu-cpu-tests mgpu-cpu)
  add_test(NAME unit-cpu-only COMMAND mgpu-cpu-tests)
endif()

# Sparse/ tests the sparse products against a dense reference. TSan sees them,
# and the memref operations, in the stress test, where many threads call them.
if((TARGET mgpu-cpu OR CUDAToolkit_FOUND) AND NOT MGPU_SANITIZE STREQUAL thread)
  file(GLOB sparse_tests CONFIGURE_DEPENDS Sparse/*.cpp)
  add_executable(mgpu-sparse-tests ${sparse_tests})
  target_link_libraries(mgpu-sparse-tests
                        PRIVATE mgpu mgpu-test-support GTest::gmock)
  if(TARGET mgpu-cpu)
    add_dependencies(mgpu-sparse-tests mgpu-cpu)
    add_test(NAME unit-sparse-cpu COMMAND mgpu-sparse-tests)
    set_tests_properties(unit-sparse-cpu PROPERTIES ENVIRONMENT MGPU_BACKEND=cpu)
  endif()
  if(CUDAToolkit_FOUND AND MGPU_TEST_GPU)
    add_test(NAME unit-sparse-gpu COMMAND mgpu-sparse-tests)
    set_tests_properties(unit-sparse-gpu PROPERTIES ENVIRONMENT MGPU_BACKEND=cuda)
  endif()
endif()

if(NOT CUDAToolkit_FOUND)
  return()
endif()

# MemRefs/ tests the memref operations against plain loops.
if(NOT MGPU_SANITIZE STREQUAL thread)
  file(GLOB memref_tests CONFIGURE_DEPENDS MemRefs/*.cpp)
  add_executable(mgpu-memref-tests ${memref_tests})
  target_link_libraries(mgpu-memref-tests
                        PRIVATE mgpu mgpu-test-support GTest::gmock)
  if(TARGET mgpu-cpu)
    add_dependencies(mgpu-memref-tests mgpu-cpu)
    # A sanitizer's shadow would multiply the gibibytes of the huge tests.
    if(MGPU_SANITIZE)
      set(filter --gtest_filter=-MemRefHuge.*)
    endif()
    add_test(NAME unit-memref-cpu COMMAND mgpu-memref-tests ${filter})
    set_tests_properties(unit-memref-cpu PROPERTIES
      ENVIRONMENT "MGPU_BACKEND=cpu;MGPU_CPU_DEVICES=2")
  endif()
  if(MGPU_TEST_GPU)
    add_test(NAME unit-memref-gpu COMMAND mgpu-memref-tests)
    set_tests_properties(unit-memref-gpu PROPERTIES ENVIRONMENT MGPU_BACKEND=cuda)
  endif()
endif()

# Contract/ tests the C API, and Driver/ what it assumes of the driver.
file(GLOB contract_tests CONFIGURE_DEPENDS Contract/*.cpp Driver/*.cpp)
add_executable(mgpu-contract-tests ${contract_tests})
target_link_libraries(mgpu-contract-tests
                      PRIVATE mgpu mgpu-test-support GTest::gmock)

# The policy is the same over every back end, so a sanitizer sees all of it on the
# simulated driver. On the others, it takes the suites that stress their own code.
# FirstRun starts a process for each driver call, to find leaks.
set(own_code *Thread*:Callback*:Event.*:Export*:Fork*:Graph*:Shutdown*)
if(MGPU_SANITIZE STREQUAL thread)
  set(too_slow :*FirstRun*)
  set(on_cpu ${own_code}:Stream.*)
  set(on_hip ${own_code})
elseif(MGPU_SANITIZE)
  set(too_slow :*FirstRun*MEMORY:*FirstRun*ADDRESS)
  set(on_cpu ${own_code}:BadImage*:Check*:Launching*)
  set(on_hip ${own_code}:BadImage*:*/Hip.*:Repeated*)
endif()

add_test(NAME unit-simulated COMMAND mgpu-contract-tests --gtest_filter=-*/Hip.*${too_slow})
set_tests_properties(unit-simulated PROPERTIES
  ENVIRONMENT "MGPU_BACKEND=cuda;LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/simulated")
if(TARGET mgpu-simulated-hip)
  # Whole suites about CUDA, or what HIP lacks, are left out.
  set(left_out DriverTruth*:SimulatedDriver*:Context*:Module*:TensorMap*:Cusparse.*)
  string(APPEND left_out :MissingSparse*:Graph.*:Export.*:StreamCapture.*)
  # One error is enough for the slowest test.
  string(APPEND left_out :*FirstRun*MEMORY:*FirstRun*ADDRESS)
  add_test(NAME unit-simulated-hip COMMAND mgpu-contract-tests --gtest_filter=${on_hip}-${left_out})
  set_tests_properties(unit-simulated-hip PROPERTIES
    ENVIRONMENT "MGPU_BACKEND=hip;LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/simulated-hip")
endif()
if(MGPU_TEST_GPU)
  add_test(NAME unit-gpu COMMAND mgpu-contract-tests --gtest_filter=-*/Hip.*)
  set_tests_properties(unit-gpu PROPERTIES ENVIRONMENT MGPU_BACKEND=cuda)
endif()
if(TARGET mgpu-cpu)
  # Whole suites about CUDA are left out, and single tests skip themselves.
  add_test(NAME unit-cpu COMMAND mgpu-contract-tests
    --gtest_filter=${on_cpu}-*Driver*.*:Context*:Module*:TensorMap*:StreamCapture.*:*/Hip.*)
  set_tests_properties(unit-cpu PROPERTIES
    ENVIRONMENT "MGPU_BACKEND=cpu;MGPU_CPU_DEVICES=2")
endif()
