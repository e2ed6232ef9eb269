target_sources(DiscRalConversion PRIVATE
  BlockEmitter.cpp
  BlockMemory.cpp
  Builder.cpp
  Flatten.cpp
  GPUToCPU.cpp
  KernelFunctions.cpp
  Matrices.cpp
  NormalizeControlFlow.cpp
  Scalarize.cpp
  Schedule.cpp
  Shapes.cpp
  VectorMath.cpp
  WarpControl.cpp
  WarpLanes.cpp
  WarpMemory.cpp
  WarpValues.cpp)
