//===- LinkedHandlers.cpp - Handlers that a module brings -----------------===//

#include "Core/LinkedHandlers.h"

#include "Core/CallName.h"
#include "Core/Error.h"

#include <memory>
#include <utility>

using namespace disc_ral::runtime;

static thread_local LinkedHandlers *collector = nullptr;

LinkedHandlers::~LinkedHandlers() {
  for (auto cleanup = cleanups.rbegin(); cleanup != cleanups.rend(); ++cleanup)
    if (cleanup->first)
      cleanup->first(cleanup->second);
}

LinkedHandlers *LinkedHandlers::getCollector() { return collector; }

void LinkedHandlers::collect(
    disc_ral_error_t *(*initialise)(disc_ral_context_t *),
    disc_ral_context_t *context, const std::string &subject) {
  LinkedHandlers *outer = std::exchange(collector, this);
  std::unique_ptr<disc_ral_error_t, decltype(&disc_ral_error_destroy)> error(
      nullptr, disc_ral_error_destroy);
  try {
    error.reset(initialise(context));
  } catch (...) {
    error.reset(exportError(currentError()));
  }
  collector = outer;
  if (error)
    throwError(disc_ral_error_code(error.get()),
               "cannot register the handlers that are linked into ", subject,
               ": ", disc_ral_error_message(error.get()));
}

void LinkedHandlers::add(std::string_view name, disc_ral_slot_t handler,
                         void (*destroy)(void *)) {
  std::optional<CallName> parts = CallName::parse(name);
  if (!parts)
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "'", name,
               "' is not of the form target___device___inputs___outputs");
  cleanups.reserve(cleanups.size() + 1);
  if (!handlers.emplace(parts->canonical(), handler).second)
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "'", name,
               "' has a handler already");
  cleanups.emplace_back(destroy, handler.user_data);
}

const disc_ral_slot_t *LinkedHandlers::find(std::string_view name) const {
  if (handlers.empty())
    return nullptr;
  std::optional<CallName> parts = CallName::parse(name);
  auto found = parts ? handlers.find(parts->canonical()) : handlers.end();
  return found == handlers.end() ? nullptr : &found->second;
}
