# disc_ral_add_bundle(TARGET FILE [NAME N] [LINK BITCODE...] [BLOBS FILES...]
#                     [OPTIONS FLAGS...])
#
# Compiles FILE with disc-compile into a static library. What links TARGET gets
# the header N.h and the static runtime; N is TARGET by default. A weights file
# goes where executables do. DISC_RAL_COMPILE names a disc-compile other than
# the package's, as a package without one needs. BLOBS are the files of
# precompiled kernels that FILE names, which are then built first.
function(disc_ral_add_bundle target file)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "NAME" "LINK;BLOBS;OPTIONS")
  if(ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "disc_ral_add_bundle: unknown arguments: ${ARG_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT ARG_NAME)
    set(ARG_NAME ${target})
  endif()
  if(NOT DISC_RAL_COMPILE AND TARGET DiscRal::disc-compile)
    set(DISC_RAL_COMPILE $<TARGET_FILE:DiscRal::disc-compile>)
  elseif(NOT DISC_RAL_COMPILE)
    find_program(DISC_RAL_COMPILE disc-compile REQUIRED)
  endif()

  get_filename_component(file "${file}" ABSOLUTE)
  set(inputs "${file}" ${ARG_BLOBS})
  set(flags ${ARG_OPTIONS})
  foreach(library IN LISTS ARG_LINK)
    get_filename_component(library "${library}" ABSOLUTE)
    list(APPEND inputs "${library}")
    list(APPEND flags "--link=${library}")
  endforeach()
  if(CMAKE_CROSSCOMPILING AND NOT flags MATCHES "--target-triple")
    if(NOT CMAKE_LIBRARY_ARCHITECTURE)
      message(FATAL_ERROR "disc_ral_add_bundle: the target's triple is not "
        "known; give OPTIONS --target-triple=TRIPLE")
    endif()
    list(APPEND flags --target-triple=${CMAKE_LIBRARY_ARCHITECTURE})
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.bundle")
  set(programs "${CMAKE_CURRENT_BINARY_DIR}")
  if(CMAKE_RUNTIME_OUTPUT_DIRECTORY)
    set(programs "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  endif()
  set(base "${folder}/${ARG_NAME}")
  set(header "${base}.h")
  include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/DiscRalSystemHeaders.cmake")
  if(ARG_NAME IN_LIST system_headers)
    set(header "${base}.bundle.h")
  endif()
  add_custom_command(OUTPUT "${base}.o" "${header}"
    COMMAND "${DISC_RAL_COMPILE}" "${file}" -o "${folder}" --name "${ARG_NAME}"
      ${flags}
    # Only a link is replaced.
    COMMAND sh -c
      [[test ! -e "$0" || (mkdir -p "$1" && (test ! -L "$2" || rm "$2") && ln -s "$0" "$2")]]
      "${base}.weights" "${programs}" "${programs}/${ARG_NAME}.weights"
    DEPENDS ${inputs} "${DISC_RAL_COMPILE}"
    COMMENT "Compiling the bundle ${ARG_NAME}"
    VERBATIM)
  add_library(${target} STATIC "${base}.o" "${header}")
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
  if(NOT CMAKE_C_COMPILER_LOADED)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
  target_include_directories(${target} INTERFACE "${folder}")
  target_link_libraries(${target} INTERFACE DiscRal::runtime_static)
endfunction()
