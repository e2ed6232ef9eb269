//===- Weights.cpp - A mapped weights file --------------------------------===//

#include "Core/Weights.h"

#include "Core/Error.h"
#include "Core/FileDescriptor.h"
#include "disc-ral-c/weights_format.h"

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <endian.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace disc_ral::runtime;

std::string disc_ral::runtime::findWeights(const disc_ral_weights_t &expected,
                                           const std::string &neighbour) {
  auto beside = [&](const std::string &path) {
    return path.substr(0, path.rfind('/') + 1) + expected.file;
  };
  std::string first = beside(neighbour);
  if (access(first.c_str(), F_OK) == 0)
    return first;
  if (char real[PATH_MAX]; realpath(neighbour.c_str(), real) &&
                           access(beside(real).c_str(), F_OK) == 0)
    return beside(real);
  throwError(DISC_RAL_ERROR_NOT_FOUND,
             "the module's weights file is missing: there is no '", first,
             "'; copy it there, or name it to disc_ral_module_load_with");
}

static bool hasDigest(const std::string &path, int file,
                      const disc_ral_weights_t &expected) {
  uint64_t digest[2];
  if (int reason = disc_ral_weights_digest(file, expected.bytes, digest))
    throwError(reason == ENOMEM ? DISC_RAL_ERROR_OUT_OF_MEMORY
                                : DISC_RAL_ERROR_BAD_MODULE,
               "cannot read the weights file '", path,
               "': ", static_cast<const char *>(std::strerror(reason)));
  return digest[0] == expected.digest_low && digest[1] == expected.digest_high;
}

Weights::Weights(const std::string &path, const disc_ral_weights_t &expected,
                 bool skipsCheck)
    : path(path) {
  auto reject = [&](const auto &...pieces) {
    throwError(DISC_RAL_ERROR_BAD_MODULE, "the weights file '", path, "' ",
               pieces...);
  };
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status;
  if (file.get() < 0 || fstat(file.get(), &status) != 0)
    throwError(DISC_RAL_ERROR_NOT_FOUND, "cannot open the weights file '", path,
               "': ", static_cast<const char *>(std::strerror(errno)));

  disc_ral_weights_header_t header;
  if (!S_ISREG(status.st_mode) ||
      pread(file.get(), &header, sizeof(header), 0) != sizeof(header) ||
      std::memcmp(header.magic, DISC_RAL_WEIGHTS_MAGIC, sizeof(header.magic)) !=
          0)
    reject("is not one: it does not start with a weights header");
  if (le64toh(header.version) > DISC_RAL_WEIGHTS_VERSION)
    reject("has version ", le64toh(header.version),
           ", but this runtime supports versions up to ",
           DISC_RAL_WEIGHTS_VERSION);
  if (le64toh(header.bytes) != expected.bytes ||
      le64toh(header.digest[0]) != expected.digest_low ||
      le64toh(header.digest[1]) != expected.digest_high)
    reject("belongs to another bundle, or to another compilation of this one");
  if (uint64_t(status.st_size) != expected.bytes)
    reject("is truncated or damaged: it has ", status.st_size, " bytes, not ",
           expected.bytes);
  if (!skipsCheck && !hasDigest(path, file.get(), expected))
    reject("is damaged: its content does not have its digest; copy it again");

  bytes = expected.bytes;
  errno = ENOMEM;
  data = bytes == expected.bytes
             ? mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file.get(), 0)
             : MAP_FAILED;
  if (data == MAP_FAILED)
    throwError(DISC_RAL_ERROR_OUT_OF_MEMORY, "cannot map the ", expected.bytes,
               " bytes of '", path,
               "': ", static_cast<const char *>(std::strerror(errno)));
}

Weights::~Weights() { munmap(data, bytes); }
