//===- Builtins.h - The calls that the runtime serves -----------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_BUILTINS_H
#define DISC_RAL_RUNTIME_CORE_BUILTINS_H

#include "Core/CallName.h"
#include "Core/Launch.h"

namespace disc_ral::runtime {

class Execution;

std::optional<disc_ral_slot_t> findBuiltin(const CallName &name);

/// The launch that a launch call's `args` ask for, not yet checked.
Launch readLaunch(const Execution &execution, void **args, bool hasClusters);

/// Whether the call of a copy with these `args` has nothing to do.
bool copiesToItself(void **args);

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_BUILTINS_H
