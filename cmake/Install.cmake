# What `cmake --install` puts in a prefix, which can then be moved.
#
#   runtime       the shared library
#   standin       the stand-in CUDA driver
#   tools         the programs, and the plugin
#   development   the runtime's headers and static library, and the packages
#   compiler      the compiler's headers and libraries, for passes of your own

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/DiscRal)
set(generated ${PROJECT_BINARY_DIR}/package)

# A component that a prefix lacks must not break the others, so each has its own
# file of targets. So has each PART that a wheel may leave out.
function(disc_ral_install component)
  cmake_parse_arguments(ARG "" PART "" ${ARGN})
  if(NOT ARG_PART)
    set(ARG_PART ${component})
  endif()
  install(TARGETS ${ARG_UNPARSED_ARGUMENTS} EXPORT DiscRal-${ARG_PART}
    COMPONENT ${component}
    LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT ${component}
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT DiscRal-${ARG_PART} NAMESPACE DiscRal::
    DESTINATION ${package_dir} COMPONENT ${component})
endfunction()

set_target_properties(disc_ral PROPERTIES EXPORT_NAME runtime)
set_target_properties(disc_ral_static PROPERTIES EXPORT_NAME runtime_static)
disc_ral_install(runtime disc_ral)
disc_ral_install(development disc_ral_static)
install(DIRECTORY include/disc-ral-c
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT development)
install(DIRECTORY include/disc-ral/Runtime
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/disc-ral COMPONENT development)

if(TARGET disc-ral-standin)
  # Not under the driver's name, by which other programs would find it.
  install(PROGRAMS $<TARGET_FILE:disc-ral-standin> RENAME libdisc_ral_standin.so
    DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT standin)
endif()

disc_ral_install(tools disc-run)
if(DISC_RAL_BUILD_COMPILER)
  set_target_properties(disc-compile disc-opt DiscRalPlugin PROPERTIES
    INSTALL_RPATH_USE_LINK_PATH ON)
  disc_ral_install(tools disc-compile disc-opt PART programs)
  disc_ral_install(tools DiscRalPlugin PART plugin)

  set(libraries)
  foreach(name Files Flags Mlir ${DISC_RAL_COMPILER_LIBRARIES})
    set_target_properties(DiscRal${name} PROPERTIES EXPORT_NAME ${name})
    list(APPEND libraries DiscRal${name})
  endforeach()
  disc_ral_install(compiler ${libraries})
  install(DIRECTORY include/disc-ral ${PROJECT_BINARY_DIR}/include/disc-ral
    DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT compiler
    FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN *.td PATTERN *.def
    PATTERN CMakeFiles EXCLUDE)
endif()

configure_package_config_file(cmake/DiscRalConfig.cmake.in
  ${generated}/DiscRalConfig.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(${generated}/DiscRalConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES ${generated}/DiscRalConfig.cmake
  ${generated}/DiscRalConfigVersion.cmake cmake/DiscRalBundle.cmake
  cmake/DiscRalSystemHeaders.cmake
  DESTINATION ${package_dir} COMPONENT development)

file(RELATIVE_PATH include_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
  ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN DISC_RAL_SYSTEM_LIBRARIES " -l" system_libraries)
configure_file(cmake/disc-ral.pc.in ${generated}/disc-ral.pc @ONLY)
install(FILES ${generated}/disc-ral.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
