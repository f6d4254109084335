find_package(nlohmann_json 3.11 CONFIG QUIET)
if(NOT nlohmann_json_FOUND)
  message(NOTICE "mgpu: nlohmann/json (Debian: nlohmann-json3-dev) was not "
                 "found, so this build has no mgpu-info")
  return()
endif()

add_executable(mgpu-info
  Main.cpp
  Print.cpp
  Survey.cpp
  ${PROJECT_SOURCE_DIR}/lib/Backend/Cuda/Topology.cpp)
target_link_libraries(mgpu-info PRIVATE mgpu-internals CLI11::CLI11
                                        nlohmann_json::nlohmann_json)
# The time goes inside the driver, so more would only slow the build.
target_compile_options(mgpu-info PRIVATE $<$<CONFIG:Release>:-O0>)
