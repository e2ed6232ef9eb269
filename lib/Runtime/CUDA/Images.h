//===- Images.h - Which image suits a GPU -----------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CUDA_IMAGES_H
#define DISC_RAL_RUNTIME_CUDA_IMAGES_H

#include "disc-ral-c/module.h"

#include <string>
#include <vector>

namespace disc_ral::runtime {

/// The images that may run on `arch`, best first: cubins, then those whose
/// content only the driver can judge, then PTX, which has to be compiled.
std::vector<const disc_ral_image_t *>
rankImages(const disc_ral_binary_t &binary, int32_t arch);

/// Such as "sm_80 cubin, sm_90a PTX".
std::string describeImages(const disc_ral_binary_t &binary);

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CUDA_IMAGES_H
