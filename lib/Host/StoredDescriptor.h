//===- StoredDescriptor.h - A bundle's descriptor, without a load *- C++
//-*-===//

#ifndef DISC_RAL_HOST_STOREDDESCRIPTOR_H
#define DISC_RAL_HOST_STOREDDESCRIPTOR_H

#include "Core/ElfFile.h"
#include "disc-ral-c/module.h"

#include <memory>

namespace disc_ral::host {

/// The descriptor of a bundle for any target, copied into this machine's
/// structs and checked as a load checks it. Nothing in the bundle is run.
///
/// Its records and strings can be read. Of a pointer to anything else, such as
/// a function, an image or a shape, only whether it is null has a meaning.
class StoredDescriptor {
public:
  explicit StoredDescriptor(const std::string &path);

  const disc_ral_module_descriptor_t &get() const { return descriptor; }

private:
  /// These hold the strings and the records.
  runtime::ElfFile file;
  std::vector<std::shared_ptr<void>> arrays;
  disc_ral_module_descriptor_t descriptor = {};
};

} // namespace disc_ral::host

#endif // DISC_RAL_HOST_STOREDDESCRIPTOR_H
