# Installed files find each other by relative paths, so a prefix can be moved.

target_include_directories(mgpu INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
install(TARGETS mgpu EXPORT mgpuTargets)
install(FILES $<TARGET_FILE_DIR:mgpu>/libmlir_cuda_runtime.so
              $<TARGET_FILE_DIR:mgpu>/libmlir_rocm_runtime.so TYPE LIB)
install(DIRECTORY include/mgpu TYPE INCLUDE)
# A parent project's CMAKE_INSTALL_DOCDIR has its own name.
set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/mgpu)
install(FILES LICENSE DESTINATION ${doc_folder})

set(plugins mgpu-cpu)
if(MGPU_BUILD_TOOLS)
  list(APPEND plugins mgpu-passes)
  foreach(tool mgpu-bench mgpu-info)
    if(TARGET ${tool})
      install(TARGETS ${tool})
    endif()
  endforeach()
  if(TARGET mgpu-run)
    set_target_properties(mgpu-run PROPERTIES
      INSTALL_RPATH "$ORIGIN/${mgpu_lib_from_bin};${MGPU_LLVM_DIR}/lib")
    install(TARGETS mgpu-run mgpu-runner-utils EXPORT mgpuTargets)
    if(TARGET mgpu-runner-copies)
      install(FILES $<TARGET_PROPERTY:mgpu-runner-copies,MGPU_FILES> TYPE LIB)
    endif()
  endif()
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/mgpu TYPE DATA OPTIONAL)
  install(DIRECTORY examples DESTINATION ${doc_folder} PATTERN __pycache__ EXCLUDE)
endif()
foreach(plugin IN LISTS plugins)
  if(TARGET ${plugin})
    set_target_properties(${plugin} PROPERTIES INSTALL_RPATH "$ORIGIN;${MGPU_LLVM_DIR}/lib")
    install(TARGETS ${plugin} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endforeach()

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/mgpu)
write_basic_package_version_file(cmake/mgpuConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT mgpuTargets NAMESPACE mgpu:: DESTINATION ${package_folder})
install(FILES cmake/mgpuConfig.cmake cmake/mgpuTargetMlir.cmake
              ${PROJECT_BINARY_DIR}/cmake/mgpuConfigVersion.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" prefix_from_pc ${prefix_from_pc})
file(RELATIVE_PATH lib_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH include_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/mgpu.pc.in cmake/mgpu.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cmake/mgpu.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
