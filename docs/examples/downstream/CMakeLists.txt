cmake_minimum_required(VERSION 3.20)
project(Toy C CXX)

find_package(DiscRal REQUIRED COMPONENTS compiler)
add_executable(toy-opt toy-opt.cpp)
target_link_libraries(toy-opt PRIVATE DiscRal::Pipelines)
