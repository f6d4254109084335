# mgpu_target_mlir(<target> <source> [CHIP <chip>...] [PIPELINE <passes>])
#
# Compiles a gpu-dialect file into an executable or library, which it links with
# mgpu. CHIP and PIPELINE are mgpu-run's --chip and --pipeline.
function(mgpu_target_mlir target source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" PIPELINE CHIP)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "mgpu_target_mlir: unexpected '${arg_UNPARSED_ARGUMENTS}'; "
                        "it takes a target, one file, CHIP and PIPELINE")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "mgpu_target_mlir: ${arg_KEYWORDS_MISSING_VALUES} needs a value")
  elseif(NOT TARGET mgpu::mgpu-run)
    message(FATAL_ERROR "mgpu_target_mlir: this build of mgpu has no mgpu-run, which "
                        "needs CLI11, xtensor, and LLVM and MLIR 22 (MGPU_LLVM_DIR)")
  elseif(NOT TARGET "${target}")
    message(FATAL_ERROR "mgpu_target_mlir: there is no target '${target}'")
  endif()
  get_target_property(type ${target} TYPE)
  get_target_property(folder ${target} SOURCE_DIR)
  if(NOT type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE)_LIBRARY)$")
    message(FATAL_ERROR "mgpu_target_mlir: '${target}' is an ${type}, which cannot "
                        "hold an object file")
  elseif(NOT folder STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    # A custom command gives rules only to the targets of its own folder.
    message(FATAL_ERROR "mgpu_target_mlir: call it in ${folder}, where '${target}' is made")
  endif()

  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  cmake_path(GET source FILENAME name)
  # Files from several folders may have one name.
  string(MD5 hash "${source}")
  string(SUBSTRING ${hash} 0 8 hash)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${target}.mgpu")
  set(object "${output}/${name}.${hash}.o")
  set(options "")
  if(NOT "${arg_CHIP}" STREQUAL "")
    string(REGEX REPLACE "\\\\?;" , chips "${arg_CHIP}")
    list(APPEND options "--chip=${chips}")
  endif()
  if(NOT "${arg_PIPELINE}" STREQUAL "")
    list(APPEND options "--pipeline=${arg_PIPELINE}")
  endif()
  add_custom_command(OUTPUT "${object}"
    COMMAND mgpu::mgpu-run -c "${source}" -o "${object}" ${options}
    DEPENDS "${source}" mgpu::mgpu-run
    COMMENT "Compiling ${name}"
    VERBATIM)

  # CMake chooses a linker by a target's sources, and this one may have no other.
  set(placeholder "${output}/placeholder.cpp")
  if(CMAKE_C_COMPILER_LOADED)
    set(placeholder "${output}/placeholder.c")
  endif()
  file(CONFIGURE OUTPUT "${placeholder}" CONTENT "typedef int MgpuPlaceholder;\n")
  set_source_files_properties("${placeholder}" PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  target_sources(${target} PRIVATE "${object}" "${placeholder}")
  target_link_libraries(${target} PRIVATE mgpu::mgpu m)
endfunction()
