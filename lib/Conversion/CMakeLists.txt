add_mlir_conversion_library(DiscRalConversion
  CorePatterns.cpp
  RalToLLVM/Cleanup.cpp
  RalToLLVM/Descriptor.cpp
  RalToLLVM/Dispatch.cpp
  RalToLLVM/Functions.cpp
  RalToLLVM/Globals.cpp
  RalToLLVM/Images.cpp
  RalToLLVM/Launch.cpp
  RalToLLVM/Libm.cpp
  RalToLLVM/Memory.cpp
  RalToLLVM/ModuleData.cpp
  RalToLLVM/Preconditions.cpp
  RalToLLVM/Print.cpp
  RalToLLVM/RalToLLVM.cpp
  RalToLLVM/Records.cpp
  RalToLLVM/RuntimeCall.cpp
  RalToLLVM/Standalone.cpp
  RalToLLVM/WideCalls.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalDialect)
