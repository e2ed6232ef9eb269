target_sources(DiscRalRuntimeObjects PRIVATE
  Observation.cpp
  Values.cpp)
