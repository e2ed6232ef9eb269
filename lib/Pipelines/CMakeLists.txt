disc_ral_add_library(DiscRalPipelines
  Pipelines.cpp
  LINKS DiscRalConversion DiscRalLinalg)
