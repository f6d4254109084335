# The wheel's libraries and tools, in standalone/ of the build. They are linked
# from the ordinary build's objects, and need no LLVM on the machine.

set(root ${PROJECT_BINARY_DIR}/standalone)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${root}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${root}/bin)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)
add_link_options(-s)
file(CONFIGURE OUTPUT Empty.cpp CONTENT "")
set(empty ${CMAKE_CURRENT_BINARY_DIR}/Empty.cpp)

# A wheel cannot hold links, so the file has the soname. NVIDIA's wheels are
# installed beside this one.
add_library(standalone-runtime SHARED ${PROJECT_SOURCE_DIR}/lib/ExecutionEngine/Hosting.cpp)
target_link_libraries(standalone-runtime PRIVATE mgpu-internals)
get_target_property(options mgpu LINK_OPTIONS)
target_link_options(standalone-runtime PRIVATE ${options})
set(nvidia cu13 cublas cudnn cusparse cusparselt cuda_cupti nccl)
list(TRANSFORM nvidia REPLACE .+ $ORIGIN/../../nvidia/\\0/lib)
set_target_properties(standalone-runtime PROPERTIES
  OUTPUT_NAME mgpu SUFFIX .so.0 INSTALL_RPATH "${nvidia}")

# All that uses LLVM, with the parts of LLVM that it reaches. It exports
# mgpu-run's main too.
file(GLOB archives ${MGPU_LLVM_DIR}/lib/libMLIR*.a ${MGPU_LLVM_DIR}/lib/libLLVM*.a)
list(FILTER archives EXCLUDE REGEX "/libMLIR[A-Za-z]*Test[^/]*$")
add_library(standalone-compiler SHARED ${empty})
foreach(target mgpu-cache mgpu-compiler mgpu-cpu mgpu-folders mgpu-passes mgpu-run)
  target_sources(standalone-compiler PRIVATE $<TARGET_OBJECTS:${target}>)
endforeach()
target_link_libraries(standalone-compiler PRIVATE standalone-runtime ${archives}
                      -l:libzstd.a z Threads::Threads ${CMAKE_DL_LIBS})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
# Unlike GNU's linker, lld takes archives in any order.
target_link_options(standalone-compiler PRIVATE -B${MGPU_LLVM_DIR}/bin -fuse-ld=lld
  LINKER:--version-script=${exports},--gc-sections,--no-undefined,-z,nodelete)
set_target_properties(standalone-compiler PROPERTIES
  OUTPUT_NAME mgpu-compiler LINK_DEPENDS ${exports})

# These two only lead to that library.
add_library(standalone-cpu MODULE ${empty})
add_executable(standalone-run ${empty})
add_executable(standalone-compile Compile.cpp)
target_include_directories(standalone-compile PRIVATE ${PROJECT_SOURCE_DIR}/lib)
foreach(name cpu run compile)
  target_link_options(standalone-${name} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(standalone-${name} PRIVATE standalone-compiler)
  set_target_properties(standalone-${name} PROPERTIES OUTPUT_NAME mgpu-${name})
endforeach()

# The plugin is for the user's own mlir-opt, and so keeps its need of libMLIR.
add_custom_target(mgpu-standalone
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_PROPERTY:mgpu-runner-copies,MGPU_FILES> ${root}/lib
  COMMAND ${CMAKE_STRIP} $<TARGET_FILE:mgpu-passes> -o ${root}/lib/libmgpu-passes.so
  COMMAND ${CMAKE_STRIP} $<TARGET_FILE:mgpu-info> -o ${root}/bin/mgpu-info
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/include ${root}/include
  DEPENDS standalone-cpu standalone-run standalone-compile mgpu-runner-copies mgpu-info
  COMMAND_EXPAND_LISTS VERBATIM)
