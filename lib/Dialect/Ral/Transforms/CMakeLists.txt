add_mlir_dialect_library(DiscRalDialect
  Bufferization.cpp
  CopiedBuffers.cpp
  Dispatches.cpp
  ExtractWeights.cpp
  FindDestinations.cpp
  GuardHostCode.cpp
  HeapAllocas.cpp
  HoistKernelGlobals.cpp
  InjectExecutionContext.cpp
  InlineAsync.cpp
  MarkLinkedHandlers.cpp
  Origins.cpp
  OutlineKernels.cpp
  PlaceBuffers.cpp
  Waits.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalAnalysis)
