# The builds of `./dev sanitize` and `./dev fuzz`.

set(DISC_RAL_SANITIZE "" CACHE STRING
  "address, which includes UBSan and the fuzzers, or thread")
if(NOT DISC_RAL_SANITIZE)
  return()
endif()
if(DISC_RAL_BUILD_COMPILER OR NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR
    "DISC_RAL_SANITIZE needs Clang, and -DDISC_RAL_BUILD_COMPILER=OFF")
endif()

if(DISC_RAL_SANITIZE STREQUAL address)
  set(sanitizers -fsanitize=address,undefined)
elseif(DISC_RAL_SANITIZE STREQUAL thread)
  set(sanitizers -fsanitize=thread)
  # The tests have their own `operator new`.
  add_link_options(-fno-sanitize-link-c++-runtime)
else()
  message(FATAL_ERROR
    "DISC_RAL_SANITIZE is '${DISC_RAL_SANITIZE}', but must be address or thread")
endif()
add_compile_options(${sanitizers} -fno-sanitize-recover=all -gline-tables-only)
add_compile_definitions(DISC_RAL_SANITIZED _GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers})

function(disc_ral_precompile_standard_headers)
  # Without optimisation, most of a file's time goes to these.
  set(headers <algorithm> <functional> <list> <map> <memory> <mutex> <optional>
    <string> <vector>)
  foreach(target DiscRalRuntimeObjects DiscRalHost DiscRalRunner disc-ral-standin)
    if(TARGET ${target})
      target_precompile_headers(${target} PRIVATE ${headers})
    endif()
  endforeach()
  if(TARGET disc-ral-unit-tests)
    target_precompile_headers(disc-ral-unit-tests PRIVATE
      ${headers} <gtest/gtest.h> <random> <thread>)
  endif()
endfunction()
cmake_language(DEFER CALL disc_ral_precompile_standard_headers)
