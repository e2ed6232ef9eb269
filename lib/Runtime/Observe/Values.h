//===- Values.h - A call's operands and results, by their types -*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_OBSERVE_VALUES_H
#define DISC_RAL_RUNTIME_OBSERVE_VALUES_H

#include "Core/Device.h"

namespace disc_ral::runtime {

/// A pointer is a scalar of DISC_RAL_UNUSED.
using Signature = std::vector<ValueType>;

/// Reads types as call names spell them, joined by '_'.
std::optional<Signature> parseSignature(std::string_view text);

/// How many pointers the operands take in an argument array.
size_t countFields(const Signature &signature);

/// Keeps its storage from call to call.
class Values {
public:
  /// `fields` has one pointer per scalar and per field of a descriptor.
  void readOperands(const Signature &types, void **fields,
                    const Stream &stream);
  /// `slots` has one pointer per scalar and per descriptor.
  void readResults(const Signature &types, void **slots, const Stream &stream);

  const disc_ral_value_t *data() const { return values.data(); }

private:
  void addScalar(ValueType type, void *address);
  void addMemRef(ValueType type, const View &view, const Stream &stream);

  std::vector<disc_ral_value_t> values;
  std::vector<int64_t> shapes;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_OBSERVE_VALUES_H
