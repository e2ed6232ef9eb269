//===- Paths.cpp - Tells whether two paths name one file ------------------===//

#include "disc-ral/Files/Paths.h"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <map>
#include <sys/stat.h>
#include <unistd.h>

static std::string resolveWithin(std::string path, int &linksLeft) {
  char buffer[PATH_MAX];
  if (realpath(path.c_str(), buffer))
    return buffer;
  path.erase(path.find_last_not_of('/') + 1);
  if (path.empty() || path == "." || path.size() >= PATH_MAX)
    return path;
  size_t start = path.rfind('/') + 1;
  std::string parent =
                  resolveWithin(start ? path.substr(0, start) : ".", linksLeft),
              name = path.substr(start);
  if (name == "..")
    return parent.substr(0, std::max<size_t>(parent.rfind('/'), 1));
  if (name == ".")
    return parent;
  path = parent + "/" + name;
  ssize_t size = readlink(path.c_str(), buffer, sizeof(buffer));
  if (size <= 0 || --linksLeft < 0)
    return path;
  std::string target(buffer, size);
  return resolveWithin(target[0] == '/' ? target : parent + "/" + target,
                       linksLeft);
}

std::string disc_ral_files::resolve(const std::string &path) {
  int linksLeft = 40;
  return resolveWithin(path, linksLeft);
}

std::string disc_ral_files::identify(const std::string &path) {
  struct stat status;
  if (stat(path.c_str(), &status) != 0)
    if (std::string real = resolve(path); stat(real.c_str(), &status) != 0)
      return real;
  if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
    return "";
  return std::to_string(status.st_dev) + ":" + std::to_string(status.st_ino);
}

std::string disc_ral_files::findClash(const std::vector<Use> &inputs,
                                      const std::vector<Use> &outputs) {
  std::map<std::string, const Use *> seen;
  for (const Use &input : inputs)
    seen.emplace(identify(input.path), &input);
  for (const Use &output : outputs) {
    auto [first, isNew] = seen.emplace(identify(output.path), &output);
    if (!isNew && !first->first.empty())
      return output.role + " '" + output.path + "' is the same file as " +
             first->second->role + " '" + first->second->path + "'";
  }
  return "";
}
