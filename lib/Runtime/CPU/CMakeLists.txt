target_sources(DiscRalRuntimeObjects PRIVATE
  CpuDevice.cpp
  ThreadPool.cpp)
