// RUN: disc-opt %s --verify-diagnostics --disc-cuda-configure=cuda-arch=sm_90,sm80
// RUN: not disc-opt %s --disc-cuda-configure=opt-level=4 2>&1 | grep 'the optimization level 4 is not one of 0 to 3'

// expected-error @+1 {{unknown CUDA architecture 'sm80'; did you mean 'sm_80'?}}
module {}
