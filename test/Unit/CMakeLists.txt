# Internal/ tests parts of the runtime by themselves, and needs no driver.
file(GLOB internal_tests CONFIGURE_DEPENDS Internal/*.cpp)
add_executable(mgpu-internal-tests ${internal_tests})
target_link_libraries(mgpu-internal-tests
                      PRIVATE mgpu-internals mgpu-test-support GTest::gmock)
add_test(NAME internal COMMAND mgpu-internal-tests)

if(NOT CUDAToolkit_FOUND)
  return()
endif()

# Contract/ tests the C API, and Driver/ what it assumes of the driver. They get
# the simulated driver here, and the real one when run without the variable.
file(GLOB contract_tests CONFIGURE_DEPENDS Contract/*.cpp Driver/*.cpp)
add_executable(mgpu-contract-tests ${contract_tests})
target_link_libraries(mgpu-contract-tests
                      PRIVATE mgpu mgpu-test-support GTest::gmock)
add_test(NAME contract COMMAND mgpu-contract-tests)
set_tests_properties(contract PROPERTIES
  ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/simulated)
