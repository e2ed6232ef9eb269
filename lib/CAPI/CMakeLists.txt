add_mlir_library(DiscRalCAPI
  CAPI.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalPipelines)

# A caller needs MLIR's own C API too, which libMLIR.so lacks. The targets of
# those archives would bring a second, static MLIR, so only their files are
# linked. The others call into MLIRCAPIIR, which therefore comes last.
set(archives ${MLIR_EXPORTED_TARGETS})
list(FILTER archives INCLUDE REGEX "^MLIRCAPI")
list(REMOVE_ITEM archives MLIRCAPIExecutionEngine MLIRCAPIIR)
list(APPEND archives MLIRCAPIIR)
if(DISC_RAL_SHARED_MLIR)
  list(TRANSFORM archives REPLACE ".+" "$<TARGET_FILE:\\0>")
endif()
target_link_libraries(DiscRalCAPI INTERFACE ${archives} DiscRalMlir)
