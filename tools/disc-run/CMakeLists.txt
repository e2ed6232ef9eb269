add_subdirectory(${PROJECT_SOURCE_DIR}/lib/Runner ${PROJECT_BINARY_DIR}/lib/Runner)

# Every runtime object, because loaded libraries may call any of the C API.
add_executable(disc-run disc-run.cpp $<TARGET_OBJECTS:DiscRalRuntimeObjects>)
target_link_libraries(disc-run PRIVATE DiscRalRunner)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.list)
target_link_options(disc-run PRIVATE
  LINKER:--dynamic-list=${exports} LINKER:--gc-sections)
set_target_properties(disc-run PROPERTIES LINK_DEPENDS ${exports})

# Loading the shared C++ library would take longer than the rest of start-up.
# A sanitizer needs it, to intercept exceptions.
if(NOT DISC_RAL_SANITIZE)
  target_link_options(disc-run PRIVATE -static-libstdc++ -static-libgcc)
endif()
