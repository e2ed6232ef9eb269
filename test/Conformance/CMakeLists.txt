# The programs that pack.sh ships beside disc-run. They link to the stand-in only
# for its name: they have no RPATH, so they get the machine's own driver.

find_package(GTest REQUIRED)
add_subdirectory(Ptx)

add_executable(disc-ral-close-arrays CloseArrays.cpp)
add_executable(disc-ral-embedding-tests Driver/EmbeddingTest.cpp)
add_executable(disc-ral-library-tests Driver/LibraryTest.cpp)
add_executable(disc-ral-gpu-arch Driver/GpuArch.cpp)
add_executable(disc-ral-launch-overhead Driver/LaunchOverhead.cpp)
target_link_libraries(disc-ral-close-arrays PRIVATE DiscRalHost)
target_link_libraries(disc-ral-launch-overhead PRIVATE disc-ral-standin ${CMAKE_DL_LIBS})
foreach(program disc-ral-embedding-tests disc-ral-library-tests)
  target_sources(${program} PRIVATE Driver/Main.cpp)
  target_link_libraries(${program} PRIVATE disc-ral-standin GTest::gtest ${CMAKE_DL_LIBS})
  target_compile_options(${program} PRIVATE -O0)
endforeach()

foreach(program disc-ral-close-arrays disc-ral-embedding-tests disc-ral-gpu-arch
    disc-ral-launch-overhead disc-ral-library-tests)
  target_link_libraries(${program} PRIVATE disc_ral_static)
  target_link_options(${program} PRIVATE -static-libstdc++ -static-libgcc)
  set_target_properties(${program} PROPERTIES SKIP_BUILD_RPATH ON)
endforeach()
