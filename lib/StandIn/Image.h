//===- Image.h - Reads cubins, fatbins and PTX ------------------*- C++ -*-===//

#ifndef DISC_RAL_STANDIN_IMAGE_H
#define DISC_RAL_STANDIN_IMAGE_H

#include <cuda.h>

#include <array>
#include <map>
#include <string>
#include <vector>

namespace standin {

struct KernelInfo {
  std::vector<size_t> parameterSizes;
  size_t staticShared = 0;
  size_t maxThreads = 1024;
  /// All zero if any block will do.
  std::array<unsigned, 3> requiredBlock = {};
};

/// The code for one architecture.
struct Code {
  bool runsOn(int deviceArch) const;

  bool isPtx = false;
  int arch = 0;
  /// 'a', 'f' or zero.
  char suffix = 0;
  std::map<std::string, KernelInfo> kernels;
};

struct Image {
  /// Like the driver, finds the image's length from its content. Throws an
  /// error result if it is malformed or has no code for `deviceArch`.
  Image(const void *data, int deviceArch);

  std::string bytes;
  Code code;
};

Code parsePtx(std::string_view text);

} // namespace standin

#endif // DISC_RAL_STANDIN_IMAGE_H
