if(CMAKE_VERSION VERSION_LESS 3.20)
  set(mgpu_FOUND FALSE)
  set(mgpu_NOT_FOUND_MESSAGE "mgpu needs CMake 3.20 or later")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/mgpuTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/mgpuTargetMlir.cmake")
