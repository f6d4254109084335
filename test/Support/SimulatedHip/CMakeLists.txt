add_library(mgpu-simulated-hip SHARED CodeObjects.cpp Devices.cpp Memory.cpp Work.cpp)
# Whichever version it plays, it has the name that mgpu looks for first.
set_target_properties(mgpu-simulated-hip PROPERTIES
  OUTPUT_NAME amdhip64
  SUFFIX .so.7
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulated-hip)
target_include_directories(mgpu-simulated-hip PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(mgpu-simulated-hip PRIVATE mgpu-simulated-core mgpu-hip-headers)

# The CPU device's test kernels, with Kernels/amd.ll in the place of NVVM.
set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/../Kernels)
foreach(name bump geometry hello stateless)
  add_custom_command(
    OUTPUT ${name}.hsaco
    COMMAND sed -e s/nvptx64-nvidia-cuda/amdgcn-amd-amdhsa/ -e s/ptx_kernel/amdgpu_kernel/
            -e s/llvm.nvvm.read.ptx.// -e /^declare/d
            -e "s/%arguments = alloca i32/%slot = alloca i32, addrspace(5) %arguments = addrspacecast ptr addrspace(5) %slot to ptr/"
            ${kernels}/${name}.ll ${kernels}/amd.ll > ${name}.ll
    COMMAND ${MGPU_LLVM_DIR}/bin/opt -mcpu=gfx90a "-passes=default<O2>,amdgpu-attributor"
            ${name}.ll -o ${name}.bc
    COMMAND ${MGPU_LLVM_DIR}/bin/llc -mcpu=gfx90a -filetype=obj ${name}.bc -o ${name}.o
    COMMAND ${MGPU_LLD} -shared ${name}.o -o ${name}.hsaco
    DEPENDS ${kernels}/${name}.ll ${kernels}/amd.ll
    VERBATIM)
  target_sources(mgpu-simulated-hip PRIVATE ${name}.hsaco)
endforeach()
