//===- Image.h - Reads cubins, fatbins and PTX ------------------*- C++ -*-===//

#ifndef DISC_RAL_STANDIN_IMAGE_H
#define DISC_RAL_STANDIN_IMAGE_H

#include "Ptx/Executor.h"

namespace standin {

/// What a cubin says of a kernel.
struct Assembled {
  ptx::Signature signature;
  /// Of each thread.
  unsigned registers = 0;
};

/// The code for one architecture.
struct Code {
  /// Reads `text`, or throws an error result. `log` gets the reason.
  void addPtx(std::string text, std::string &log);

  /// Null for a cubin that has no PTX beside it.
  std::shared_ptr<ptx::Module> module;
  std::string text;
  /// Nothing for PTX that has not been assembled.
  std::optional<std::map<std::string, Assembled>> kernels;
};

/// Like the driver, finds the image's length from its content. Throws an error
/// result if it is malformed or has no code for `deviceArch`.
Code readImage(const void *data, int deviceArch, std::string &log);

std::map<std::string, Assembled> readCubin(std::string_view bytes);

} // namespace standin

#endif // DISC_RAL_STANDIN_IMAGE_H
