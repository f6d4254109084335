# Compiled programs print and run async.execute through MLIR's runner utilities.
# A distribution links those with all of libLLVM, which they hardly use. These
# copies need only its thread pool, and get that from a small library.

set(utils runner_utils c_runner_utils float16_utils async_runtime)
set(support ${MGPU_LLVM_DIR}/lib/libLLVMSupport.a)
find_program(MGPU_PATCHELF patchelf)

add_library(mgpu-runner-utils INTERFACE)
add_library(mgpu::runner-utils ALIAS mgpu-runner-utils)
set_target_properties(mgpu-runner-utils PROPERTIES EXPORT_NAME runner-utils)

if(NOT MGPU_PATCHELF OR NOT EXISTS ${support})
  message(NOTICE "mgpu: without patchelf and ${support}, a compiled program that "
                 "prints or uses async.execute needs LLVM wherever it runs")
  foreach(name IN LISTS utils)
    # By its versioned name, since only a development package has the plain one.
    file(REAL_PATH ${MGPU_LLVM_DIR}/lib/libmlir_${name}.so library)
    target_link_libraries(mgpu-runner-utils INTERFACE ${library})
  endforeach()
  return()
endif()

file(REAL_PATH ${MGPU_LLVM_DIR}/lib/libmlir_runner_utils.so library)
string(REGEX REPLACE ".*\\.so\\." "" version ${library})
set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

set(copies ${folder}/libmgpu_llvm_support.so)
file(CONFIGURE OUTPUT Support.map CONTENT "LLVM_@version@ { global: extern \"C++\" {
  llvm::StdThreadPool::*; llvm::StringMapImpl::*; llvm::*allocate_buffer*; }; local: *; };\n")
add_custom_command(OUTPUT ${copies}
  COMMAND ${CMAKE_CXX_COMPILER} -shared -s -o ${copies} -Wl,-soname,libmgpu_llvm_support.so
          -Wl,--version-script=Support.map,--gc-sections,--no-undefined,-Bsymbolic
          -u _ZN4llvm13StdThreadPool4waitEv -u _ZN4llvm13StringMapImpl11RehashTableEj
          -u _ZN4llvm15allocate_bufferEmm ${support} ${MGPU_LLVM_DIR}/lib/libLLVMDemangle.a
  DEPENDS ${support}
  VERBATIM)

foreach(name IN LISTS utils)
  set(original ${MGPU_LLVM_DIR}/lib/libmlir_${name}.so)
  set(file libmgpu_${name}.so)
  set(edit ${MGPU_PATCHELF} ${folder}/${file})
  set(llvm --remove-needed libLLVM.so.${version})
  if(name STREQUAL async_runtime)
    set(llvm --replace-needed libLLVM.so.${version} libmgpu_llvm_support.so)
  endif()
  add_custom_command(OUTPUT ${folder}/${file}
    COMMAND ${CMAKE_COMMAND} -E copy ${original} ${folder}/${file}
    COMMAND ${edit} --remove-needed libMLIR.so.${version}
                    --remove-needed libmlir_apfloat_wrappers.so.${version}
    COMMAND ${edit} ${llvm}
    COMMAND ${edit} --replace-needed libmlir_float16_utils.so.${version} libmgpu_float16_utils.so
    COMMAND ${edit} --set-soname ${file}
    COMMAND ${edit} --set-rpath $ORIGIN
    DEPENDS ${original}
    VERBATIM)
  list(APPEND copies ${folder}/${file})
  target_link_libraries(mgpu-runner-utils INTERFACE $<BUILD_INTERFACE:${folder}/${file}>
    $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/${file}>)
endforeach()

add_custom_target(mgpu-runner-copies DEPENDS ${copies})
set_target_properties(mgpu-runner-copies PROPERTIES MGPU_FILES "${copies}")
add_dependencies(mgpu-runner-utils mgpu-runner-copies)
add_dependencies(mgpu-compiler mgpu-runner-copies)
