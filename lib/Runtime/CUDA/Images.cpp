//===- Images.cpp - Which image suits a GPU -------------------------------===//

#include "CUDA/Images.h"
#include "Core/Error.h"
#include "Core/StructArray.h"

#include <algorithm>
#include <tuple>

using namespace disc_ral::runtime;

/// A fatbin holds several architectures, whatever its label says.
static bool isOpaque(const disc_ral_image_t &image) {
  return image.arch == 0 || (image.format != DISC_RAL_IMAGE_CUBIN &&
                             image.format != DISC_RAL_IMAGE_PTX);
}

static bool mayRunOn(const disc_ral_image_t &image, int32_t arch) {
  if (isOpaque(image))
    return true;
  if (image.arch_suffix == 'a')
    return image.arch == arch;
  bool staysInFamily =
      image.format == DISC_RAL_IMAGE_CUBIN || image.arch_suffix == 'f';
  return image.arch <= arch && (!staysInFamily || image.arch / 10 == arch / 10);
}

std::vector<const disc_ral_image_t *>
disc_ral::runtime::rankImages(const disc_ral_binary_t &binary, int32_t arch) {
  std::vector<const disc_ral_image_t *> images;
  for (const disc_ral_image_t &image :
       StructArray(binary.images, binary.num_images))
    if (mayRunOn(image, arch))
      images.push_back(&image);

  auto merit = [arch](const disc_ral_image_t *image) {
    int tier = image->format == DISC_RAL_IMAGE_PTX ? 0
               : isOpaque(*image)                  ? 1
                                                   : 2;
    return std::tuple(tier, image->arch <= arch ? image->arch : 0,
                      image->arch_suffix == 'a', image->arch_suffix == 'f');
  };
  std::sort(images.begin(), images.end(), [&](auto *a, auto *b) {
    return std::pair(merit(a), b) > std::pair(merit(b), a);
  });
  return images;
}

std::string disc_ral::runtime::describeImages(const disc_ral_binary_t &binary) {
  std::string text;
  for (const disc_ral_image_t &image :
       StructArray(binary.images, binary.num_images)) {
    if (!text.empty())
      text += ", ";
    if (image.arch)
      text += concat(
          "sm_", image.arch,
          std::string(image.arch_suffix != 0, char(image.arch_suffix)), " ");
    text += image.format == DISC_RAL_IMAGE_CUBIN    ? "cubin"
            : image.format == DISC_RAL_IMAGE_FATBIN ? "fatbin"
            : image.format == DISC_RAL_IMAGE_PTX    ? "PTX"
                                                    : "blob";
  }
  return text.empty() ? "none" : text;
}
