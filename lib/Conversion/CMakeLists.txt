add_mlir_conversion_library(DiscRalConversion
  CorePatterns.cpp
  InterfacePatterns.cpp
  RalToCalls/RalToCalls.cpp
  RalToCalls/Rewrites.cpp
  RalToLLVM/Calls.cpp
  RalToLLVM/Casts.cpp
  RalToLLVM/Cleanup.cpp
  RalToLLVM/Descriptor.cpp
  RalToLLVM/Functions.cpp
  RalToLLVM/HandlerResults.cpp
  RalToLLVM/Images.cpp
  RalToLLVM/Kernels.cpp
  RalToLLVM/Libm.cpp
  RalToLLVM/ModuleData.cpp
  RalToLLVM/Preconditions.cpp
  RalToLLVM/RalToLLVM.cpp
  RalToLLVM/Records.cpp
  RalToLLVM/RuntimeCall.cpp
  RalToLLVM/Standalone.cpp
  RalToLLVM/Target.cpp
  RalToLLVM/Weights.cpp
  RalToLLVM/WideCalls.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalDialect)
