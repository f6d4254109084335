# The wheel, which scikit-build-core builds. The project above is built as ever,
# in MGPU_BUILD_DIR, and this one adds the extension module to its files.
cmake_minimum_required(VERSION 3.25)
project(mgpu-python LANGUAGES CXX)

cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH source)
set(MGPU_BUILD_DIR ${PROJECT_BINARY_DIR}/mgpu CACHE PATH
    "A build of mgpu to use; it is made if it is missing")
set(standalone ${MGPU_BUILD_DIR}/standalone)
set(libraries ${standalone}/lib/libmgpu.so.0 ${standalone}/lib/libmgpu-compiler.so
              ${standalone}/lib/libmgpu_async_runtime.so)

if(NOT EXISTS ${MGPU_BUILD_DIR}/CMakeCache.txt)
  if(DEFINED ENV{MGPU_LLVM_DIR})
    set(llvm -DMGPU_LLVM_DIR=$ENV{MGPU_LLVM_DIR})
  endif()
  execute_process(COMMAND ${CMAKE_COMMAND} -S ${source} -B ${MGPU_BUILD_DIR} -G ${CMAKE_GENERATOR}
                          -DMGPU_BUILD_TESTS=OFF -DMGPU_INCREMENTAL=OFF ${llvm}
                  COMMAND_ERROR_IS_FATAL ANY)
endif()
if(NOT EXISTS ${MGPU_BUILD_DIR}/python/standalone)
  message(FATAL_ERROR "mgpu: the wheel needs LLVM and MLIR 22 with their static libraries, lld, patchelf "
                      "and all that the tools need; on Debian, tools/dev build installs those")
endif()
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
add_custom_target(standalone
  COMMAND ${CMAKE_COMMAND} --build ${MGPU_BUILD_DIR} --target mgpu-standalone --parallel ${cores}
  BYPRODUCTS ${libraries} USES_TERMINAL VERBATIM)

set(CMAKE_CXX_STANDARD 20)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(absl CONFIG REQUIRED)
find_package(nanobind CONFIG REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN mgpu ${sources})
add_dependencies(_native standalone)
target_include_directories(_native PRIVATE ${source}/include ${source}/lib)
target_link_libraries(_native PRIVATE absl::cleanup)
# By their paths, which CMake would turn into a search while the files are missing.
target_link_options(_native PRIVATE LINKER:--no-as-needed ${libraries})
set_property(TARGET _native PROPERTY LINK_DEPENDS ${libraries})
target_compile_options(_native PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
load_cache(${MGPU_BUILD_DIR} READ_WITH_PREFIX "" MGPU_WERROR)
set_target_properties(_native PROPERTIES COMPILE_WARNING_AS_ERROR ${MGPU_WERROR})
set_target_properties(_native PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/lib)

install(TARGETS _native LIBRARY DESTINATION mgpu)
install(DIRECTORY ${standalone}/ DESTINATION mgpu USE_SOURCE_PERMISSIONS)
