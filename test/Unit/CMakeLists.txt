if(NOT CUDAToolkit_FOUND)
  return()
endif()

add_executable(mgpu-unit-tests DriverTruthTest.cpp)
target_link_libraries(mgpu-unit-tests PRIVATE mgpu-test-support)

# Run without this variable, the same program tests the real driver.
add_test(NAME unit COMMAND mgpu-unit-tests)
set_tests_properties(unit PROPERTIES
  ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/simulated)
