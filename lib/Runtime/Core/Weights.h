//===- Weights.h - A mapped weights file ----------------------------------===//

#ifndef DISC_RAL_LIB_RUNTIME_CORE_WEIGHTS_H
#define DISC_RAL_LIB_RUNTIME_CORE_WEIGHTS_H

#include "disc-ral-c/module.h"

#include <string>

namespace disc_ral::runtime {

/// The path of the weights file in the folder of the file `neighbour`, or of
/// what that links to. Throws if there is none.
std::string findWeights(const disc_ral_weights_t &expected,
                        const std::string &neighbour);

/// A read-only mapping, which processes share through the page cache.
class Weights {
public:
  /// Throws unless the file's header and size are as `expected`, and without
  /// `skipsCheck` its content too.
  Weights(const std::string &path, const disc_ral_weights_t &expected,
          bool skipsCheck);
  Weights(const Weights &) = delete;
  Weights &operator=(const Weights &) = delete;
  ~Weights();

  const std::string &getPath() const { return path; }
  const char *getData() const { return static_cast<const char *>(data); }

private:
  std::string path;
  void *data = nullptr;
  size_t bytes = 0;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_LIB_RUNTIME_CORE_WEIGHTS_H
