//===- CompileCache.cpp - Bundles kept between runs -----------------------===//

#include "Runner/CompileCache.h"
#include "Core/Error.h"
#include "Runner/Host.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <dirent.h>
#include <sys/stat.h>
#include <tuple>
#include <unistd.h>

using namespace disc_ral::runner;
using namespace disc_ral::runtime;

static constexpr time_t maxAgeSeconds = 30 * 24 * 60 * 60;
static constexpr size_t hashLength = 32;

static std::string hashOf(std::string_view bytes) {
  XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  char text[hashLength + 1];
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

static std::string computeKey(const CompileRequest &request) {
  std::string record;
  for (const std::string &field : {hashOf(request.source), request.file,
                                   request.compiler, describeHostCpu()})
    appendField(record, field);
  // They decide which tools and libraries the compiler finds.
  for (const char *name :
       {"PATH", "CC", "CUDA_ROOT", "CUDA_HOME", "CUDA_PATH", "LD_LIBRARY_PATH"})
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

static std::optional<Compilation> lookUp(const std::string &entry) {
  std::string manifest = tryReadFile(entry + ".manifest").value_or("");
  std::string_view rest = manifest;
  if (std::string_view checksum = takeField(rest); checksum != hashOf(rest))
    return std::nullopt;

  Compilation cached;
  cached.bundle = entry + ".so";
  std::string_view bundleHash = takeField(rest);
  for (std::string_view path = takeField(rest); !path.empty();
       path = takeField(rest))
    if (takeField(rest) != stampOf(cached.dependencies.emplace_back(path)))
      return std::nullopt;
  cached.diagnostics = rest;
  std::optional<std::string> bundle = tryReadFile(cached.bundle);
  if (!bundle || hashOf(*bundle) != bundleHash)
    return std::nullopt;
  return cached;
}

/// Stores nothing if an input changed since `start`, for the bundle could then
/// have come from either version.
static void store(const std::string &entry, const CompileRequest &request,
                  const Compilation &compilation, const timespec &start) {
  if (request.file != "-" && tryReadFile(request.file) != request.source)
    return;
  std::string bundle = readFile(compilation.bundle), record;
  appendField(record, hashOf(bundle));
  std::vector<std::string> dependencies = compilation.dependencies;
  dependencies.push_back(request.compiler);
  for (const std::string &path : dependencies) {
    appendField(record, path);
    appendField(record, stampOf(path));
    if (changedSince(path, start))
      return;
  }
  appendField(record, "");
  record += compilation.diagnostics;

  std::string checksum;
  appendField(checksum, hashOf(record));
  AtomicFile(entry + ".so", {bundle}).commit();
  AtomicFile(entry + ".manifest", {checksum, record}).commit();
}

std::string CompileCache::getDefaultRoot() {
  if (std::string root = getVariable("DISC_RAL_CACHE_DIR"); !root.empty())
    return root;
  if (std::string base = getVariable("XDG_CACHE_HOME"); base[0] == '/')
    return base + "/disc-ral";
  std::string home = getVariable("HOME");
  return home.empty() ? "" : home + "/.cache/disc-ral";
}

CompileCache::CompileCache(const std::string &root) {
  if (root.empty())
    return;
  // A folder of our own, since the root may be shared or hold other files.
  std::string path = root + "/bundles";
  struct stat status;
  if (lstat(path.c_str(), &status) != 0) {
    for (size_t slash = 0; slash != std::string::npos;) {
      slash = path.find('/', slash + 1);
      mkdir(path.substr(0, slash).c_str(), 0700);
    }
    if (lstat(path.c_str(), &status) != 0)
      return;
  }
  // Whoever can write here can make us run their code.
  if (S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
      !(status.st_mode & (S_IWGRP | S_IWOTH)))
    folder = path;
}

/// Removes old entries, and what interrupted runs left, but no one else's
/// files.
void CompileCache::prune() const {
  DIR *listing = opendir(folder.c_str());
  if (!listing)
    return;
  time_t oldest = std::time(nullptr) - maxAgeSeconds;
  while (const dirent *item = readdir(listing)) {
    std::string_view name = item->d_name;
    std::string_view suffix = name.substr(std::min(name.size(), hashLength));
    bool isEntry = name.find_first_not_of("0123456789abcdef") == hashLength &&
                   (suffix == ".so" || suffix == ".manifest");
    std::string path = concat(folder, "/", name);
    struct stat status;
    if ((isEntry || name.find("disc-run-") <= 1) &&
        lstat(path.c_str(), &status) == 0 && status.st_mtime < oldest)
      removeAll(path);
  }
  closedir(listing);
}

Compilation CompileCache::get(const CompileRequest &request) {
  std::string entry = concat(folder, "/", computeKey(request));
  if (!folder.empty())
    if (std::optional<Compilation> cached = lookUp(entry))
      return std::move(*cached);

  timespec start;
  clock_gettime(CLOCK_REALTIME, &start);
  Compilation compilation =
      compile(request, workFolders.emplace_back(folder).getPath());
  if (!folder.empty() && !compilation.dependencies.empty()) {
    // A cache that cannot be written costs time, and nothing else.
    disc_ral_error_destroy(catchErrors([&] {
      prune();
      store(entry, request, compilation, start);
    }));
  }
  return compilation;
}
