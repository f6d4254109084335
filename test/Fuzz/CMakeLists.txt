if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang OR NOT MGPU_SANITIZE MATCHES address)
  return()
endif()

# The parsers are compiled again, to guide libFuzzer. The test is a short run that is
# always the same; the target fuzz-NAME goes on until it is stopped.
function(add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "RUNS;LENGTH" "SOURCES;PARSERS;SEEDS")
  set(target mgpu-fuzz-${name})
  list(TRANSFORM _PARSERS PREPEND ${PROJECT_SOURCE_DIR}/lib/)
  add_executable(${target} ${_SOURCES} ${_PARSERS})
  target_include_directories(${target} PRIVATE .. ${PROJECT_SOURCE_DIR}/lib)
  target_compile_options(${target} PRIVATE -fsanitize=fuzzer)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  add_dependencies(${target} mgpu-test-support)

  list(JOIN _SEEDS , seeds)
  set(command ${target} -seed_inputs=${seeds} -max_len=${_LENGTH} -timeout=60)
  add_test(NAME fuzz-${name} COMMAND ${command} -seed=1 -runs=${_RUNS} -verbosity=0 -print_funcs=0)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_target(fuzz-${name} COMMAND ${command} ${name} USES_TERMINAL)
endfunction()

add_fuzzer(settings RUNS 10000 LENGTH 256 SOURCES SettingsFuzzer.cpp
           PARSERS Runtime/Core/Settings.cpp SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/settings.seed)

set(built ${PROJECT_BINARY_DIR}/test/Support)
file(GLOB images ${CMAKE_CURRENT_SOURCE_DIR}/../Support/Kernels/*.ptx)
if(TARGET mgpu-cpu)
  list(APPEND images ${built}/bump.bc)
endif()
if(CUDAToolkit_FOUND)
  list(APPEND images ${built}/bump.90.cubin ${built}/bump.fatbin
                     ${built}/packed-for-size.fatbin ${built}/packed-for-speed.fatbin)
endif()
if(TARGET mgpu-simulated-hip)
  list(APPEND images ${built}/SimulatedHip/bump.hsaco ${built}/SimulatedHip/hello.hsaco)
endif()
add_fuzzer(images RUNS 3000 LENGTH 8192 SOURCES ImageFuzzer.cpp
           PARSERS Backend/Bundle.cpp Backend/Image.cpp Backend/Cuda/ImageSummary.cpp Backend/Cuda/PtxLines.cpp Backend/Cuda/PtxReach.cpp
                   Backend/Hip/CodeObject.cpp
           SEEDS ${images})
