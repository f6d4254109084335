add_library(mgpu-test-support STATIC
  CpuDevice.cpp Simulator.cpp TestMain.cpp View.cpp)
target_include_directories(mgpu-test-support PUBLIC ${PROJECT_SOURCE_DIR}/test ${PROJECT_SOURCE_DIR}/lib
                                                    ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(mgpu-test-support
                      PUBLIC GTest::gtest Threads::Threads ${CMAKE_DL_LIBS})

if(TARGET mgpu-cpu)
  foreach(name bump geometry hello host recurse stateless)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/Kernels/${name}.ll)
    add_custom_command(
      OUTPUT ${name}.bc
      COMMAND ${MGPU_LLVM_DIR}/bin/llvm-as ${source} -o ${name}.bc
      DEPENDS ${source}
      VERBATIM)
    target_sources(mgpu-test-support PRIVATE ${name}.bc)
  endforeach()
endif()

if(NOT CUDAToolkit_FOUND)
  return()
endif()

add_subdirectory(SimulatedCuda)

if(TARGET mgpu-hip-headers AND MGPU_LLD)
  add_subdirectory(SimulatedHip)
  add_dependencies(mgpu-test-support mgpu-simulated-hip)
else()
  message(NOTICE "mgpu: without HIP's headers and lld, HIP is not tested")
endif()

add_library(mgpu-simulated-nvml SHARED SimulatedNvml.cpp)
set_target_properties(mgpu-simulated-nvml PROPERTIES
  OUTPUT_NAME nvidia-ml
  SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulated)
target_include_directories(mgpu-simulated-nvml PRIVATE ${PROJECT_SOURCE_DIR}/lib)

find_program(MGPU_PTXAS ptxas HINTS ${CUDAToolkit_BIN_DIR} REQUIRED)
find_program(MGPU_FATBINARY fatbinary HINTS ${CUDAToolkit_BIN_DIR} REQUIRED)

set(ptx_dir ${CMAKE_CURRENT_SOURCE_DIR}/Kernels)
set(embedded ${ptx_dir}/geometry.ptx ${ptx_dir}/hello.ptx)
foreach(name stateless bump)
  add_custom_command(
    OUTPUT ${name}.fatbin ${name}.80.cubin ${name}.90.cubin
    COMMAND ${MGPU_PTXAS} -arch=sm_80 ${ptx_dir}/${name}.ptx -o ${name}.80.cubin
    COMMAND ${MGPU_PTXAS} -arch=sm_90 ${ptx_dir}/${name}.ptx -o ${name}.90.cubin
    COMMAND ${MGPU_FATBINARY} -64 --compress=false --create=${name}.fatbin
            --image3=kind=elf,sm=80,file=${name}.80.cubin
            --image3=kind=elf,sm=90,file=${name}.90.cubin
    DEPENDS ${ptx_dir}/${name}.ptx
    VERBATIM)
  list(APPEND embedded ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
endforeach()
foreach(mode size speed)
  add_custom_command(OUTPUT packed-for-${mode}.fatbin
    COMMAND ${MGPU_FATBINARY} -64 --compress-mode=${mode} --create=packed-for-${mode}.fatbin
            --image3=kind=ptx,sm=75,file=${ptx_dir}/stateless.ptx
    DEPENDS ${ptx_dir}/stateless.ptx
    VERBATIM)
  target_sources(mgpu-test-support PRIVATE packed-for-${mode}.fatbin)
endforeach()
set_source_files_properties(TestKernels.cpp PROPERTIES
  OBJECT_DEPENDS "${embedded}"
  COMPILE_DEFINITIONS
    "MGPU_PTX_DIR=\"${ptx_dir}\";MGPU_BINARY_DIR=\"${CMAKE_CURRENT_BINARY_DIR}\"")

target_sources(mgpu-test-support PRIVATE Driver.cpp TestKernels.cpp)
target_link_libraries(mgpu-test-support PUBLIC mgpu-cuda-headers)
target_compile_definitions(mgpu-test-support PUBLIC MGPU_TEST_HAS_PTX)
add_dependencies(mgpu-test-support mgpu-simulated-cuda)

function(mgpu_simulate_library name version source)
  set(target mgpu-simulated-${name})
  add_library(${target} SHARED ${source} Driver.cpp)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name}
    SUFFIX .so.${version}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulated
    CXX_VISIBILITY_PRESET default)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/test)
  target_link_libraries(${target} PRIVATE mgpu-cuda-headers ${CMAKE_DL_LIBS})
  add_dependencies(mgpu-test-support ${target})
endfunction()

find_file(MGPU_CUBLASLT_HEADER cublasLt.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(MGPU_CUBLASLT_HEADER)
  mgpu_simulate_library(cublasLt 13 SimulatedCublasLt.cpp)
  target_compile_definitions(mgpu-test-support PUBLIC MGPU_TEST_HAS_CUBLASLT)
endif()

find_file(MGPU_NCCL_HEADER nccl.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(MGPU_NCCL_HEADER)
  mgpu_simulate_library(nccl 2 SimulatedNccl.cpp)
  target_compile_definitions(mgpu-test-support PUBLIC MGPU_TEST_HAS_NCCL)
  if(TARGET mgpu-simulated-hip)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/simulated-hip)
    file(CREATE_LINK ../simulated/libnccl.so.2 ${PROJECT_BINARY_DIR}/simulated-hip/librccl.so.1 SYMBOLIC)
  endif()
endif()

if(MGPU_CUSPARSE_HEADER)
  mgpu_simulate_library(cusparse 12 SimulatedCusparse.cpp)
  # The loader stops at these, and so never finds an installed library.
  foreach(name libcusparse.so.12 libcusparseLt.so.0)
    file(WRITE ${PROJECT_BINARY_DIR}/without-cusparse/${name} "")
  endforeach()
endif()
