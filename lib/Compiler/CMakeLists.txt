add_mlir_library(DiscRalCompiler
  Bundle.cpp
  Calls.cpp
  Compilation.cpp
  CompiledDescriptor.cpp
  Compiler.cpp
  Copy.cpp
  Culprit.cpp
  DumpFilter.cpp
  Dumps.cpp
  Header.cpp
  HeaderNames.cpp
  IndexedFolder.cpp
  InstalledLibraries.cpp
  Libraries.cpp
  LinkedHandlers.cpp
  LoweredModule.cpp
  Object.cpp
  Process.cpp
  Reproducers.cpp
  SmallFloats.cpp
  SystemLinker.cpp
  Workarounds.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalPipelines ${CMAKE_DL_LIBS})

include(${PROJECT_SOURCE_DIR}/cmake/DiscRalSystemHeaders.cmake)
list(JOIN system_headers "/" joined)
set_source_files_properties(Header.cpp PROPERTIES
  COMPILE_DEFINITIONS DISC_RAL_SYSTEM_HEADERS="/${joined}/")
