target_sources(DiscRalDialect PRIVATE
  AssignDevices.cpp
  BufferClasses.cpp
  GuardHostCode.cpp
  HeapAllocas.cpp
  HoistKernelGlobals.cpp
  InjectExecutionContext.cpp
  InlineAsync.cpp
  PlaceBuffers.cpp)
