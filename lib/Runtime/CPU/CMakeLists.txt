target_sources(DiscRalRuntimeObjects PRIVATE
  Checker.cpp
  CpuDevice.cpp
  RaceDetector.cpp
  ThreadPool.cpp)
