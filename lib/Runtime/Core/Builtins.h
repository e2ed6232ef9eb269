//===- Builtins.h - The calls that the runtime serves -----------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_BUILTINS_H
#define DISC_RAL_RUNTIME_CORE_BUILTINS_H

#include "Core/CallName.h"
#include "disc-ral-c/module.h"

namespace disc_ral::runtime {

std::optional<disc_ral_slot_t> findBuiltin(const CallName &name);

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_BUILTINS_H
