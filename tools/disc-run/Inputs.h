//===- Inputs.h - From --input to an entry's arguments ----------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_INPUTS_H
#define DISC_RAL_TOOLS_DISC_RUN_INPUTS_H

#include "disc-run/Npz.h"

namespace disc_ral::runner {

/// The value of one `--input`, taken apart.
struct InputText {
  explicit InputText(const std::string &text);

  /// The argument that it is for, if it says.
  std::optional<std::string> name;
  /// A path, or an inline value.
  std::string value;
  bool isFile = true;
};

/// Needs no entry at first, so that a mistake does not wait for a compilation.
class Inputs {
public:
  explicit Inputs(const std::vector<std::string> &texts);

  /// Returns the entry's arguments, which borrow from this object. Call it
  /// once.
  std::vector<disc_ral_value_t> bind(const disc_ral_entry_t &entry);

private:
  struct Given {
    /// What a message calls it.
    std::string subject;
    std::optional<std::string> name;
    /// Unless it is an archive.
    host::Array array;
    std::optional<NpzReader> archive;
    /// The argument for each of its arrays.
    std::vector<uint32_t> places;

    void read(const InputText &text);
  };

  void findPlaces(const disc_ral_entry_t &entry);

  std::vector<Given> all;
  std::vector<std::optional<host::Argument>> arguments;
};

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_INPUTS_H
