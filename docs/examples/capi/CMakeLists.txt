cmake_minimum_required(VERSION 3.20)
# The libraries are C++, so its compiler links the program.
project(Lower C CXX)

find_package(DiscRal REQUIRED COMPONENTS compiler)
add_executable(lower lower.c)
target_link_libraries(lower PRIVATE DiscRal::CAPI)
