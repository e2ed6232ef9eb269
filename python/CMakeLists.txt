# The extension links the runtime and none of LLVM. Outside scikit-build, the
# package is laid out in build/python, for use through PYTHONPATH.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

function(disc_ral_ask_python variable module expression)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import ${module}; print(${expression})"
    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE
    RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    message(FATAL_ERROR "${Python_EXECUTABLE} needs the package ${module}")
  endif()
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()
disc_ral_ask_python(nanobind_DIR nanobind "nanobind.cmake_dir()")
disc_ral_ask_python(numpy_include numpy "numpy.get_include()")
find_package(nanobind CONFIG REQUIRED)

# Finds a header that a Python package ships. An import would load the package's
# libraries, and for tvm_ffi also PyTorch.
function(disc_ral_find_header variable header module requirement)
  disc_ral_ask_python(file importlib.util
    "getattr(importlib.util.find_spec('${module}'), 'origin', None)")
  get_filename_component(folder ${file} DIRECTORY)
  find_path(${variable} ${header} HINTS ${folder}/include NO_CACHE)
  if(NOT ${variable})
    message(FATAL_ERROR "The Python package needs ${header}. Run\n"
      "  ${Python_EXECUTABLE} -m pip install '${requirement}'")
  endif()
  set(${variable} ${${variable}} PARENT_SCOPE)
endfunction()
disc_ral_find_header(dlpack_include dlpack/dlpack.h tvm_ffi "apache-tvm-ffi>=0.1.16")
disc_ral_find_header(xla_ffi_include xla/ffi/api/c_api.h jaxlib "jaxlib>=0.6")

file(GLOB native_sources CONFIGURE_DEPENDS native/*.cpp)
# Every runtime object, because loaded libraries may call any of the C API.
nanobind_add_module(DiscRalPython NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS
  NB_DOMAIN disc_ral
  ${native_sources}
  $<TARGET_OBJECTS:DiscRalRuntimeObjects>)
target_include_directories(DiscRalPython SYSTEM PRIVATE
  ${numpy_include} ${dlpack_include} ${xla_ffi_include})
target_link_libraries(DiscRalPython PRIVATE DiscRalHost)

set(package ${CMAKE_CURRENT_BINARY_DIR}/disc_ral)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
target_link_options(DiscRalPython PRIVATE
  LINKER:--version-script=${exports} LINKER:-Bsymbolic)
set_target_properties(DiscRalPython PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY ${package}
  LINK_DEPENDS ${exports})

if(NOT SKBUILD)
  file(GLOB sources CONFIGURE_DEPENDS disc_ral/*)
  file(MAKE_DIRECTORY ${package})
  foreach(source ${sources} ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib
                 ${PROJECT_SOURCE_DIR}/include)
    get_filename_component(name ${source} NAME)
    if(NOT name STREQUAL "__pycache__")
      file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
    endif()
  endforeach()
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/_disc_ral_tools.py
    ${CMAKE_CURRENT_BINARY_DIR}/_disc_ral_tools.py SYMBOLIC)
endif()

# These components are only for a wheel, whose prefix is the package's folder.
install(TARGETS DiscRalPython DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
install(FILES _disc_ral_tools.py DESTINATION .. COMPONENT python EXCLUDE_FROM_ALL)

if(DISC_RAL_BUILD_COMPILER)
  find_program(DISC_RAL_LLD ld.lld PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
endif()
# A header of each project that may be compiled in, by which its licence is found.
set(compiled_in "")
foreach(name xxhash.h nlohmann/json.hpp archive.h bzlib.h lzma.h zlib.h zstd.h)
  unset(header)
  find_file(header ${name} NO_CACHE)
  if(header)
    string(APPEND compiled_in " \"${header}\"")
  endif()
endforeach()
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND \"${Python_EXECUTABLE}\" -B \"${PROJECT_SOURCE_DIR}/cmake/wheel/finish.py\"
    \"\${CMAKE_INSTALL_PREFIX}\" \"--cxx=${CMAKE_CXX_COMPILER}\"
    \"--lld=${DISC_RAL_LLD}\" \"--nm=${LLVM_TOOLS_BINARY_DIR}/llvm-nm\"
    \"--strip=${CMAKE_STRIP}\" \"--work=${CMAKE_CURRENT_BINARY_DIR}/llvm\"
    --compiled-in ${compiled_in})"
  COMPONENT wheel EXCLUDE_FROM_ALL)
