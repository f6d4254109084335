if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# One translation unit reads large headers once.
set(CMAKE_UNITY_BUILD ${MGPU_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
# The library finds its plugin by name and place, and mgpu-run links the passes,
# whatever a parent project has chosen for its own targets.
set(CMAKE_CXX_VISIBILITY_PRESET default)
string(TOUPPER "${CMAKE_BUILD_TYPE};${CMAKE_CONFIGURATION_TYPES}" configurations)
foreach(configuration IN LISTS configurations)
  set(CMAKE_${configuration}_POSTFIX "")
endforeach()
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# A build tree still works after it is copied to a machine with a GPU.
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# The cache of compiled code tells builds apart by it.
add_link_options(LINKER:--build-id)

# Or else an assertion in a template, which names its lambdas' files, installs this path.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(MGPU_WERROR)
  add_compile_options(-Werror)
endif()
if(MGPU_SANITIZE)
  add_compile_options(-fsanitize=${MGPU_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${MGPU_SANITIZE})
  # It reads a tag before each callee, which code from the JIT does not have.
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
endif()
