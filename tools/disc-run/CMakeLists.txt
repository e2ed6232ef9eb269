# All but `main`, for the unit tests and the fuzzers too.
add_library(DiscRalRunner STATIC
  CompileFlags.cpp
  Debug/Benchmark.cpp
  Debug/Capturer.cpp
  Debug/Comparer.cpp
  Debug/Reference.cpp
  Debug/Replay.cpp
  Debug/Selection.cpp
  Debug/Session.cpp
  Debug/Trace.cpp
  Debug/Watcher.cpp
  Describe.cpp
  Flags.cpp
  Inputs.cpp
  Npz.cpp
  Options.cpp
  Outputs.cpp
  Program.cpp
  Results.cpp
  Runner.cpp
  Signals.cpp)
target_include_directories(DiscRalRunner PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(DiscRalRunner PUBLIC DiscRalHost)

# A static libarchive keeps disc-run self-contained, and quick to start. Its zip
# code needs only these of its dependencies, and NoCiphers.c in place of Nettle.
include(CheckCSourceCompiles)
find_package(LibArchive)
if(LibArchive_FOUND)
  set(static_archive archive z bz2 lzma zstd)
  list(TRANSFORM static_archive REPLACE ".+" "-l:lib\\0.a")
  list(APPEND static_archive -Wl,--gc-sections,--exclude-libs,libarchive.a)
  set(CMAKE_REQUIRED_INCLUDES ${LibArchive_INCLUDE_DIRS})
  set(CMAKE_REQUIRED_LIBRARIES ${static_archive})
  # What was missing may have been installed since.
  if(NOT DISC_RAL_HAS_STATIC_LIBARCHIVE)
    unset(DISC_RAL_HAS_STATIC_LIBARCHIVE CACHE)
  endif()
  check_c_source_compiles("#include <archive.h>
    #include \"${CMAKE_CURRENT_SOURCE_DIR}/NoCiphers.c\"
    int main(void) {
      return archive_read_support_format_zip_seekable(archive_read_new()) +
             archive_write_set_format_zip(archive_write_new());
    }" DISC_RAL_HAS_STATIC_LIBARCHIVE)
  target_sources(DiscRalRunner PRIVATE Zip.cpp)
  target_include_directories(DiscRalRunner SYSTEM PRIVATE ${LibArchive_INCLUDE_DIRS})
  if(DISC_RAL_HAS_STATIC_LIBARCHIVE)
    add_library(DiscRalNoCiphers STATIC NoCiphers.c)
    target_link_libraries(DiscRalRunner PRIVATE ${static_archive} DiscRalNoCiphers)
  else()
    target_link_libraries(DiscRalRunner PRIVATE ${LibArchive_LIBRARIES})
  endif()
else()
  message(STATUS "Building disc-run without .npz archives, which need libarchive")
  target_sources(DiscRalRunner PRIVATE NoZip.cpp)
endif()

# Every runtime object, because loaded libraries may call any of the C API.
add_executable(disc-run disc-run.cpp $<TARGET_OBJECTS:DiscRalRuntimeObjects>)
target_link_libraries(disc-run PRIVATE DiscRalRunner)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.list)
target_link_options(disc-run PRIVATE
  LINKER:--dynamic-list=${exports} LINKER:--gc-sections)
set_target_properties(disc-run PROPERTIES LINK_DEPENDS ${exports})

# Loading the shared C++ library would take longer than the rest of start-up.
# A sanitizer needs it, to intercept exceptions.
if(NOT DISC_RAL_SANITIZE)
  target_link_options(disc-run PRIVATE -static-libstdc++ -static-libgcc)
endif()
