//===- CompileCache.cpp - Bundles kept between runs -----------------------===//

#include "Host/CompileCache.h"
#include "Core/Error.h"
#include "Host/Machine.h"
#include "disc-ral/Files/Paths.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fcntl.h>
#include <sys/stat.h>
#include <tuple>
#include <unistd.h>

using namespace disc_ral::host;
using namespace disc_ral::runtime;

/// Part of every key, so that an entry is read only by code that knows it.
static constexpr char formatVersion[] = "3";
static constexpr uint64_t defaultCapacity = uint64_t(16) << 30;
/// A larger file, such as a model's weights, is not read on a hit.
static constexpr off_t maxHashedBytes = 1 << 20;

std::string disc_ral::host::hashOf(std::string_view bytes) {
  XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  char text[CacheFolder::keyLength + 1];
  std::snprintf(text, sizeof(text), "%016llx%016llx",
                static_cast<unsigned long long>(hash.high64),
                static_cast<unsigned long long>(hash.low64));
  return text;
}

static std::string getVariable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

/// Each field ends in a NUL, so that no two lists are joined alike.
static void appendField(std::string &record, std::string_view field) {
  record += field;
  record += '\0';
}

static std::string_view takeField(std::string_view &record) {
  std::string_view field = record.substr(0, record.find('\0'));
  record.remove_prefix(std::min(field.size() + 1, record.size()));
  return field;
}

static std::string folderOf(const std::string &path) {
  return path.substr(0, path.rfind('/') + 1);
}

/// The compiler reports the files that it used, but would choose others if they
/// were installed later.
static std::string describeInstalled(const std::string &compiler) {
  std::string found, path = getVariable("PATH") + ":";
  for (const char *name : {"onednn", "cublas", "cudnn"})
    found +=
        exists(concat(folderOf(compiler), "../lib/libdisc_ral_", name, ".so"))
            ? 'y'
            : 'n';
  for (const char *name : {"/cc", "/ptxas"})
    for (size_t start = 0, end = 0; start < path.size(); start = end + 1) {
      end = path.find(':', start);
      std::string file = path.substr(start, end - start) + name;
      if (access(file.c_str(), X_OK) == 0) {
        found += disc_ral_files::resolve(file);
        break;
      }
    }
  return found;
}

static std::string computeKey(const CompileRequest &request, bool isDigest) {
  std::string record;
  appendField(record, formatVersion);
  if (isDigest)
    appendField(record, "digest");
  for (const std::string &field :
       {hashOf(request.source), request.file, request.name, request.compiler,
        describeHostCpu(), describeInstalled(request.compiler)})
    appendField(record, field);
  // They decide which tools and libraries the compiler finds.
  for (const char *name :
       {"PATH", "CC", "CUDA_ROOT", "CUDA_HOME", "CUDA_PATH", "LD_LIBRARY_PATH",
        "LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "LD_RUN_PATH"})
    appendField(record, getVariable(name));
  for (const std::string &flag : request.flags)
    appendField(record, flag);
  return hashOf(record);
}

/// Changes whenever the file does: `ctime` cannot be set back.
static std::string stampOf(const std::string &path) {
  struct stat status;
  if (stat(path.c_str(), &status) != 0)
    return "absent";
  return concat(status.st_ino, " ", status.st_size, " ", status.st_mtim.tv_sec,
                ".", status.st_mtim.tv_nsec, " ", status.st_ctim.tv_sec, ".",
                status.st_ctim.tv_nsec);
}

static bool changedSince(const std::string &path, const timespec &time) {
  struct stat status;
  return stat(path.c_str(), &status) == 0 &&
         std::tie(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) >
             std::tie(time.tv_sec, time.tv_nsec);
}

/// Changes whenever one of the files beside `bundle` does.
static std::string fingerprintOf(const std::string &bundle) {
  std::string record, folder = folderOf(bundle);
  for (const std::string &name : listFolder(folder)) {
    std::string path = folder + name;
    struct stat status;
    bool isSmall =
        stat(path.c_str(), &status) == 0 && status.st_size <= maxHashedBytes;
    appendField(record, name);
    appendField(record, isSmall ? hashOf(tryReadFile(path).value_or(""))
                                : stampOf(path));
  }
  return hashOf(record);
}

/// Returns the bytes that the bundle takes. A file that no hash protects must
/// be on the disk before its record is, or a power cut could leave it empty.
static uint64_t flushBundle(const std::string &bundle) {
  uint64_t bytes = 0;
  std::string folder = folderOf(bundle);
  for (const std::string &name : listFolder(folder)) {
    FileDescriptor file(open((folder + name).c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status;
    if (fstat(file.get(), &status) != 0 ||
        (status.st_size > maxHashedBytes && fdatasync(file.get()) != 0))
      throwError(DISC_RAL_ERROR_FAILED, "cannot store '", folder, name, "'");
    bytes += status.st_size;
  }
  return bytes;
}

/// Yields nothing if an input changed since `start`, for the bundle could then
/// have come from either version.
static std::optional<std::string> makeRecord(const std::string &entry,
                                             const CompileRequest &request,
                                             const Compilation &compilation,
                                             const timespec &start) {
  if (request.file != "-" && tryReadFile(request.file) != request.source)
    return std::nullopt;
  std::string record;
  appendField(record, compilation.bundle.substr(entry.size()));
  appendField(record, fingerprintOf(compilation.bundle));
  std::vector<std::string> dependencies = compilation.dependencies;
  dependencies.push_back(request.compiler);
  for (const std::string &path : dependencies) {
    appendField(record, path);
    appendField(record, stampOf(path));
    if (changedSince(path, start))
      return std::nullopt;
  }
  appendField(record, "");
  appendField(record, compilation.diagnosticsJson);
  record += compilation.diagnostics;

  std::string checksum;
  appendField(checksum, hashOf(record));
  return checksum + record;
}

static bool mentionsFullDisk(std::string_view message) {
  return message.find(std::strerror(ENOSPC)) != std::string_view::npos ||
         message.find(std::strerror(EDQUOT)) != std::string_view::npos;
}

std::string CompileCache::getDefaultRoot() {
  if (std::string root = getVariable("DISC_RAL_CACHE_DIR"); !root.empty())
    return root;
  if (std::string base = getVariable("XDG_CACHE_HOME"); base[0] == '/')
    return base + "/disc-ral";
  std::string home = getVariable("HOME");
  return home.empty() ? "" : home + "/.cache/disc-ral";
}

uint64_t CompileCache::getDefaultCapacity() {
  std::string text = getVariable("DISC_RAL_CACHE_SIZE");
  if (text.empty())
    return defaultCapacity;
  uint64_t count = 0;
  auto [end, failure] =
      std::from_chars(text.data(), text.data() + text.size(), count);
  int shift = 0;
  for (std::string_view unit : {"", "K", "M", "G", "T"}) {
    if (failure == std::errc() && unit == end && count <= UINT64_MAX >> shift)
      return count << shift;
    shift += 10;
  }
  throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "DISC_RAL_CACHE_SIZE is '", text,
             "', but must be a size such as 0, 500M or 16G");
}

CompileCache::CompileCache(const std::string &root, uint64_t capacity)
    : folder(root), capacity(capacity) {}

static std::optional<Compilation> readEntry(const std::string &entry) {
  std::string record = tryReadFile(entry + "/record").value_or("");
  std::string_view rest = record;
  if (std::string_view checksum = takeField(rest); checksum != hashOf(rest))
    return std::nullopt;

  Compilation cached;
  cached.bundle = concat(entry, takeField(rest));
  if (takeField(rest) != fingerprintOf(cached.bundle))
    return std::nullopt;
  for (std::string_view path = takeField(rest); !path.empty();
       path = takeField(rest))
    if (takeField(rest) != stampOf(cached.dependencies.emplace_back(path)))
      return std::nullopt;
  cached.diagnosticsJson = takeField(rest);
  cached.diagnostics = rest;
  return cached;
}

std::optional<Compilation>
CompileCache::compileAndStore(const std::string &key,
                              const CompileRequest &request) {
  std::optional<std::string> entry = folder.create(key);
  if (!entry)
    return std::nullopt;
  timespec start;
  clock_gettime(CLOCK_REALTIME, &start);
  auto isCacheToBlame = [&](std::string_view message) {
    return mentionsFullDisk(message) || folder.isFull() ||
           access((*entry + "/lock").c_str(), F_OK) != 0;
  };
  Compilation compilation;
  try {
    compilation = compile(request, *entry);
  } catch (const Error &error) {
    if (!isCacheToBlame(error.message))
      throw;
    return std::nullopt;
  }
  if (compilation.bundle.empty() && isCacheToBlame(compilation.diagnostics))
    return std::nullopt;
  if (compilation.dependencies.empty())
    return compilation;

  // A cache that cannot be written costs time, and nothing else.
  disc_ral_error_destroy(catchErrors([&] {
    uint64_t bytes = flushBundle(compilation.bundle);
    std::optional<std::string> record =
        makeRecord(*entry, request, compilation, start);
    // An entry that cannot fit must not push out those that do.
    if (!record || bytes + record->size() >= capacity)
      return;
    AtomicFile(*entry + "/record", {*record}).commit();
    folder.publish(*entry, bytes + record->size());
    folder.shrinkTo(capacity);
  }));
  return compilation;
}

Compilation CompileCache::compileAnywhere(const std::string &key,
                                          const CompileRequest &request) {
  if (capacity != 0) {
    if (std::optional<Compilation> fresh = compileAndStore(key, request))
      return std::move(*fresh);
    // What killed runs left may be what fills the disk.
    folder.shrinkTo(capacity);
  }
  return compile(request, workFolders.emplace_back().getPath());
}

Compilation CompileCache::get(const CompileRequest &request,
                              const std::function<std::string()> &makeSource) {
  std::string key;
  if (capacity != 0) {
    key = computeKey(request, /*isDigest=*/makeSource != nullptr);
    std::optional<Compilation> cached;
    folder.find(key, [&](const std::string &entry) {
      cached = readEntry(entry);
      return cached.has_value();
    });
    if (cached)
      return std::move(*cached);
  }
  if (!makeSource)
    return compileAnywhere(key, request);
  CompileRequest whole = request;
  whole.source = makeSource();
  return compileAnywhere(key, whole);
}
