# The way from the installed tools to the rest.
set(mgpu_lib_from_bin ../lib)
set(mgpu_data_from_bin ../share/mgpu)

# It adds to the cache, which a parent project shares.
if(MGPU_INSTALL)
  include(GNUInstallDirs)
  file(RELATIVE_PATH mgpu_lib_from_bin
       ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  file(RELATIVE_PATH mgpu_data_from_bin
       ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/mgpu)
endif()
