# Sets DISC_RAL_CUDA_ROOT to the CUDA toolkit's folder, or to a false value.
# Only its headers and programs are used; nothing links against it.

find_program(DISC_RAL_PTXAS ptxas
  HINTS ${CUDAToolkit_ROOT} ENV CUDA_ROOT ENV CUDA_HOME ENV CUDA_PATH
  PATHS /usr/local/cuda
  PATH_SUFFIXES bin)

set(DISC_RAL_CUDA_ROOT "")
if(DISC_RAL_PTXAS AND DISC_RAL_WITH_CUDA)
  get_filename_component(root ${DISC_RAL_PTXAS} DIRECTORY)
  get_filename_component(root ${root} DIRECTORY)
  if(EXISTS ${root}/include/cuda.h)
    set(DISC_RAL_CUDA_ROOT ${root})
  endif()
endif()

if(DISC_RAL_CUDA_ROOT)
  message(STATUS "CUDA toolkit: ${DISC_RAL_CUDA_ROOT}")
elseif(DISC_RAL_REQUIRE_CUDA)
  message(FATAL_ERROR "The CUDA toolkit was not found; set CUDAToolkit_ROOT")
else()
  message(STATUS "No CUDA toolkit: building without the CUDA device")
endif()
