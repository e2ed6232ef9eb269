cmake_minimum_required(VERSION 3.20)
project(Sum C)

find_package(DiscRal REQUIRED)
disc_ral_add_bundle(sum sum.mlir)
add_executable(app main.c)
target_link_libraries(app PRIVATE sum)
