//===- Values.cpp - A call's operands and results, by their types ---------===//

#include "Observe/Values.h"

using namespace disc_ral::runtime;

std::optional<Signature>
disc_ral::runtime::parseSignature(std::string_view text) {
  Signature types;
  while (!text.empty() && text != "void") {
    std::string_view word = text.substr(0, text.find('_'));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    std::optional<ValueType> type =
        word == "pvoid" ? ValueType() : ValueType::parse(word);
    if (!type)
      return std::nullopt;
    types.push_back(*type);
  }
  return types;
}

size_t disc_ral::runtime::countFields(const Signature &signature) {
  size_t count = 0;
  for (ValueType type : signature)
    count += type.rank == DISC_RAL_SCALAR ? 1 : 3 + 2 * type.rank;
  return count;
}

void Values::addScalar(ValueType type, void *address) {
  values.push_back({sizeof(disc_ral_value_t), type.element, DISC_RAL_SCALAR,
                    address, nullptr, nullptr, nullptr, DISC_RAL_MEMORY_HOST});
}

void Values::addMemRef(ValueType type, const View &view, const Stream &stream) {
  bool onDevice = !view.isEmpty() && stream.isOnDevice(view);
  values.push_back({sizeof(disc_ral_value_t), type.element, type.rank,
                    view.data, view.sizes, view.strides, nullptr,
                    onDevice ? DISC_RAL_MEMORY_DEVICE : DISC_RAL_MEMORY_HOST});
}

void Values::readOperands(const Signature &types, void **fields,
                          const Stream &stream) {
  values.clear();
  shapes.resize(countFields(types));
  int64_t *shape = shapes.data();
  for (ValueType type : types) {
    if (type.rank == DISC_RAL_SCALAR) {
      addScalar(type, *fields++);
      continue;
    }
    int64_t bytes = elementBytes(type.element);
    View view{offsetPointer(*static_cast<void **>(fields[1]),
                            *static_cast<int64_t *>(fields[2]) * bytes),
              bytes, type.rank, shape, shape + type.rank};
    fields += 3;
    for (int32_t index = 0; index < 2 * type.rank; ++index)
      *shape++ = *static_cast<int64_t *>(*fields++);
    addMemRef(type, view, stream);
  }
}

void Values::readResults(const Signature &types, void **slots,
                         const Stream &stream) {
  values.clear();
  for (ValueType type : types) {
    void *slot = *slots++;
    if (type.rank == DISC_RAL_SCALAR)
      addScalar(type, slot);
    else
      addMemRef(type,
                View::ofDescriptor(slot, elementBytes(type.element), type.rank),
                stream);
  }
}
