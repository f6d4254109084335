# Each kernel is compiled to bitcode for the CPU device, and from that to PTX.
# That is old enough for every CUDA 12 driver, and compiles for any later GPU.
set(target --target=nvptx64-nvidia-cuda -march=sm_70 --cuda-feature=+ptx70)
set(images "")
set(list "")
set(sources AlignedTranspose.h Arguments.h Copy.h Entry.cpp Multiply.h Product.h
            Reduce.h Transpose.h Walk.h compile_flags.txt)
set(flags @${CMAKE_CURRENT_SOURCE_DIR}/compile_flags.txt
          -I${PROJECT_SOURCE_DIR}/lib $<$<BOOL:${MGPU_WERROR}>:-Werror>)

# The images depend on no compiler setting, so builds can share them.
function(mgpu_add_image image)
  set(prebuilt ${MGPU_PREBUILT}/lib/Kernels/${image})
  if(MGPU_PREBUILT AND EXISTS ${prebuilt})
    add_custom_command(OUTPUT ${image}
      COMMAND ${CMAKE_COMMAND} -E copy ${prebuilt} ${image}
      DEPENDS ${prebuilt}
      VERBATIM)
  else()
    add_custom_command(OUTPUT ${image} ${ARGN} COMMAND_EXPAND_LISTS VERBATIM)
  endif()
endfunction()

function(mgpu_add_kernels family)
  foreach(variant IN LISTS ARGN)
    set(name ${family}${variant})
    set(bitcode ${name}.bc)
    mgpu_add_image(${bitcode}
      COMMAND ${MGPU_CLANG} ${target} ${flags}
              -DMGPU_FAMILY=${family} -DMGPU_VARIANT=${variant}
              -DMGPU_KERNEL=mgpu${name} -emit-llvm -c
              Entry.cpp -o ${CMAKE_CURRENT_BINARY_DIR}/${bitcode}
      # Bitcode keeps its source's path as it was given.
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
      DEPENDS ${sources})
    if(CUDAToolkit_FOUND)
      set(ptx ${name}.ptx)
      mgpu_add_image(${ptx}
        COMMAND ${MGPU_CLANG} ${target} -O3 -S ${bitcode} -o ${ptx}
        DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${bitcode})
    endif()
    list(APPEND images ${bitcode} ${ptx})
    string(APPEND list
           "MGPU_IMAGES(${family}, ${variant}, \"${bitcode}\", \"${ptx}\")\n")
  endforeach()
  return(PROPAGATE images list)
endfunction()

find_program(MGPU_CLANG clang PATHS ${MGPU_LLVM_DIR}/bin NO_DEFAULT_PATH)
if(MGPU_CLANG)
  foreach(family Copy CopyRows Gather Scatter Fill Transpose TransposeAligned)
    mgpu_add_kernels(${family} 1 2 4 8 16)
  endforeach()
  mgpu_add_kernels(CopyBatch 0)
  mgpu_add_kernels(NumberRows 4)
  mgpu_add_kernels(Multiply 4 5 6 7)
  foreach(family Reduce ReduceVectors ReduceAtomic)
    mgpu_add_kernels(${family} 0 1 2 3 4 5 6 7)
  endforeach()
else()
  message(NOTICE "mgpu: clang 22 was not found in ${MGPU_LLVM_DIR} "
                 "(MGPU_LLVM_DIR), so this build has no kernels for memref operations")
endif()

file(CONFIGURE OUTPUT KernelList.inc CONTENT "${list}")

# AMD's runtime compiles nothing, so one code object for each chip holds them
# all. Version 5 is the newest that every ROCm 6 loads. An atomic may be on host
# memory, and PCIe carries only a few kinds.
set(chips "")
if(MGPU_CLANG AND MGPU_LLD)
  foreach(chip IN LISTS MGPU_AMD_CHIPS)
    mgpu_add_image(${chip}.hsaco
      COMMAND ${MGPU_CLANG} --target=amdgcn-amd-amdhsa -mcpu=${chip}
              -fatomic-fine-grained-memory -fatomic-remote-memory
              -mcode-object-version=5 ${flags} -I${CMAKE_CURRENT_BINARY_DIR}
              -c ${CMAKE_CURRENT_SOURCE_DIR}/Entry.cpp -o ${chip}.o
      COMMAND ${MGPU_LLD} -shared ${chip}.o -o ${chip}.hsaco
      DEPENDS ${sources} ${CMAKE_CURRENT_BINARY_DIR}/KernelList.inc)
    list(APPEND images ${chip}.hsaco)
    string(APPEND chips "MGPU_CODE_OBJECT(${chip})\n")
  endforeach()
endif()
file(CONFIGURE OUTPUT ChipList.inc CONTENT "${chips}")

list(TRANSFORM images PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
add_library(mgpu-kernels STATIC Images.cpp)
set_source_files_properties(Images.cpp PROPERTIES OBJECT_DEPENDS "${images}")
target_include_directories(mgpu-kernels PRIVATE ${PROJECT_SOURCE_DIR}/lib
                                                ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(mgpu-kernels PRIVATE -Wa,-I${CMAKE_CURRENT_BINARY_DIR})
# A unity build would lose OBJECT_DEPENDS, and keep old images.
set_target_properties(mgpu-kernels PROPERTIES CXX_VISIBILITY_PRESET hidden UNITY_BUILD OFF)
