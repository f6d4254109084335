# The cubins that Modules.cpp loads. PTX would time the driver's compiler.

# `count` kernels of some 200 instructions. Each scrambles the word at `source`,
# and stores it at its argument.
function(mgpu_bench_cubin name count globals source)
  set(body "")
  foreach(addend RANGE 3 72)
    string(APPEND body
           "mad.lo.u32 v, v, v, ${addend}; shr.u32 w, v, 7; xor.b32 v, v, w;\n")
  endforeach()
  set(text ".version 7.8\n.target sm_90\n.address_size 64\n${globals}\n")
  math(EXPR last "10000 + ${count} - 1")
  foreach(number RANGE 10000 ${last})
    string(APPEND text ".visible .entry k${number}(.param .u64 word) {\n"
           ".reg .u64 a; .reg .u32 v, w;\nld.param.u64 a, [word];\n"
           "ld.global.u32 v, [${source}];\n${body}st.u32 [a], v;\nret;\n}\n")
  endforeach()
  file(CONFIGURE OUTPUT ${name}.ptx CONTENT "${text}" @ONLY)

  set(folder ${PROJECT_BINARY_DIR}/share/mgpu/cubins)
  add_custom_command(
    OUTPUT ${folder}/${name}.cubin
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND ${MGPU_PTXAS} -arch=sm_90 ${name}.ptx -o ${folder}/${name}.cubin
    DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${name}.ptx
    VERBATIM)
  target_sources(mgpu-bench PRIVATE ${folder}/${name}.cubin)
endfunction()

find_program(MGPU_PTXAS ptxas HINTS ${CUDAToolkit_BIN_DIR})
if(MGPU_PTXAS)
  mgpu_bench_cubin(plain-1 1 "" a)
  foreach(count 1 10 100)
    mgpu_bench_cubin(global-${count} ${count} ".visible .global .u32 counter;"
                     counter)
  endforeach()
endif()
