# Fills a wheel from the finished build in DISC_RAL_PREBUILT, and compiles nothing.

cmake_minimum_required(VERSION 3.20)
project(DiscRalWheel LANGUAGES NONE)
option(DISC_RAL_BUILD_COMPILER "Take the compiler too" ON)

foreach(component runtime standin tools development python wheel)
  if(component STREQUAL "wheel" AND NOT DISC_RAL_BUILD_COMPILER)
    install(CODE [[
      set(at ${CMAKE_INSTALL_PREFIX})
      file(GLOB unwanted ${at}/bin/disc-compile ${at}/bin/disc-opt
        ${at}/lib/cmake/DiscRal/DiscRal-programs* ${at}/lib/*onednn* ${at}/share/doc)
      file(REMOVE_RECURSE ${unwanted})]] COMPONENT wheel)
  endif()
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND \"${CMAKE_COMMAND}\" --install \"${DISC_RAL_PREBUILT}\" --strip
            --component ${component} --prefix \"\${CMAKE_INSTALL_PREFIX}\")"
    COMPONENT wheel)
endforeach()
