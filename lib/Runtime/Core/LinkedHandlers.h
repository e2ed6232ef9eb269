//===- LinkedHandlers.h - Handlers that a module brings -------------------===//

#ifndef DISC_RAL_LIB_RUNTIME_CORE_LINKEDHANDLERS_H
#define DISC_RAL_LIB_RUNTIME_CORE_LINKEDHANDLERS_H

#include "disc-ral-c/runtime.h"

#include <map>
#include <string>
#include <vector>

namespace disc_ral::runtime {

/// What a module's own `register_handlers` registers. The code is the module's,
/// so it must not reach the context, which may outlast it.
class LinkedHandlers {
public:
  LinkedHandlers() = default;
  LinkedHandlers(const LinkedHandlers &) = delete;
  LinkedHandlers &operator=(const LinkedHandlers &) = delete;
  ~LinkedHandlers();

  /// Calls `initialise`, and takes what this thread registers meanwhile.
  void collect(disc_ral_error_t *(*initialise)(disc_ral_context_t *),
               disc_ral_context_t *context, const std::string &subject);
  /// The one that is collecting on this thread, or null.
  static LinkedHandlers *getCollector();

  /// Takes the handler's user data only if it returns.
  void add(std::string_view name, disc_ral_slot_t handler,
           void (*destroy)(void *));
  /// Null if `name` is not among them.
  const disc_ral_slot_t *find(std::string_view name) const;

private:
  std::map<std::string, disc_ral_slot_t> handlers;
  std::vector<std::pair<void (*)(void *), void *>> cleanups;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_LIB_RUNTIME_CORE_LINKEDHANDLERS_H
