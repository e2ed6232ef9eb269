//===- Error.cpp - Failures inside the runtime ----------------------------===//

#include "Core/Error.h"

#include <new>

using namespace disc_ral::runtime;

/// Stands for an error that there was no memory to describe. Never read.
static disc_ral_error_t *outOfMemoryError() {
  alignas(disc_ral_error_t) static char token[sizeof(disc_ral_error_t)];
  return reinterpret_cast<disc_ral_error_t *>(token);
}

std::string disc_ral::runtime::countOf(uint64_t count, std::string_view noun) {
  return concat(count, " ", noun, count == 1 ? "" : "s");
}

void disc_ral::runtime::throwMessage(int32_t code, const char *location,
                                     const std::string &message) {
  throw Error{{code, location ? concat(location, ": ", message) : message},
              location != nullptr};
}

Error disc_ral::runtime::currentError() noexcept {
  // Short enough to need no allocation.
  Error outOfMemory{{DISC_RAL_ERROR_OUT_OF_MEMORY, "no memory"}};
  try {
    try {
      throw;
    } catch (Error &error) {
      return std::move(error);
    } catch (const std::bad_alloc &) {
      return outOfMemory;
    } catch (const std::exception &exception) {
      return {{DISC_RAL_ERROR_FAILED, exception.what()}};
    } catch (...) {
      return {{DISC_RAL_ERROR_FAILED, "an unknown exception was thrown"}};
    }
  } catch (...) {
    return outOfMemory;
  }
}

disc_ral_error_t *disc_ral::runtime::exportError(Error error) noexcept {
  auto *exported = new (std::nothrow)
      disc_ral_error_t(std::move(static_cast<disc_ral_error_t &>(error)));
  return exported ? exported : outOfMemoryError();
}

disc_ral_error_t *disc_ral_error_create(int32_t code, const char *message) {
  try {
    return new disc_ral_error_t{code ? code : DISC_RAL_ERROR_FAILED,
                                message ? message : ""};
  } catch (...) {
    return outOfMemoryError();
  }
}

int32_t disc_ral_error_code(const disc_ral_error_t *error) {
  if (error == outOfMemoryError())
    return DISC_RAL_ERROR_OUT_OF_MEMORY;
  return error ? error->code : DISC_RAL_OK;
}

const char *disc_ral_error_message(const disc_ral_error_t *error) {
  if (error == outOfMemoryError())
    return "no memory";
  return error ? error->message.c_str() : "";
}

static const char *getCulprit(const disc_ral_error_t *error,
                              std::string disc_ral_error_t::*field) {
  if (!error || error == outOfMemoryError() || (error->*field).empty())
    return nullptr;
  return (error->*field).c_str();
}

const char *disc_ral_error_kernel(const disc_ral_error_t *error) {
  return getCulprit(error, &disc_ral_error_t::kernel);
}

const char *disc_ral_error_handler(const disc_ral_error_t *error) {
  return getCulprit(error, &disc_ral_error_t::handler);
}

void disc_ral_error_destroy(disc_ral_error_t *error) {
  if (error != outOfMemoryError())
    delete error;
}
