# Each test takes milliseconds, so optimising them would only slow the build.
add_compile_options(-O0)

# Internal/ tests parts of the runtime by themselves, and needs no driver.
file(GLOB internal_tests CONFIGURE_DEPENDS Internal/*.cpp)
add_executable(mgpu-internal-tests ${internal_tests})
target_link_libraries(mgpu-internal-tests
                      PRIVATE mgpu-internals mgpu-test-support GTest::gmock)
target_precompile_headers(mgpu-internal-tests PRIVATE <gmock/gmock.h>)
add_test(NAME unit-internal COMMAND mgpu-internal-tests)

if(NOT CUDAToolkit_FOUND)
  return()
endif()

# Contract/ tests the C API, and Driver/ what it assumes of the driver.
file(GLOB contract_tests CONFIGURE_DEPENDS Contract/*.cpp Driver/*.cpp)
add_executable(mgpu-contract-tests ${contract_tests})
target_link_libraries(mgpu-contract-tests
                      PRIVATE mgpu mgpu-test-support GTest::gmock)
target_precompile_headers(mgpu-contract-tests REUSE_FROM mgpu-internal-tests)
add_test(NAME unit-simulated COMMAND mgpu-contract-tests)
set_tests_properties(unit-simulated PROPERTIES
  ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/simulated)
if(MGPU_TEST_GPU)
  add_test(NAME unit-gpu COMMAND mgpu-contract-tests)
endif()
