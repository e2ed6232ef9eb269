cmake_minimum_required(VERSION 3.20)
project(Blobs C)

include(${MODULES}/DiscRalBundle.cmake)
add_library(DiscRal::runtime_static INTERFACE IMPORTED)
disc_ral_add_bundle(p ${FOLDER}/p.mlir BLOBS ${FOLDER}/k.bin)
