//===- Flags.cpp - Parses a command line by a table -----------------------===//

#include "disc-run/Flags.h"

#include <algorithm>
#include <getopt.h>

using namespace disc_ral::runner;
using disc_ral::runtime::concat;

static bool isLetter(const Flag &flag) { return flag.name[1] == '\0'; }

static std::string spell(const Flag &flag) {
  return concat(isLetter(flag) ? "-" : "--", flag.name);
}

static bool takesValue(const Flag &flag) {
  return flag.kind == Flag::Single || flag.kind == Flag::Repeated;
}

namespace {
/// The flags as `getopt_long` takes them.
struct Table {
  explicit Table(const std::vector<FlagGroup> &groups) {
    for (const FlagGroup &group : groups)
      for (const Flag &flag : group.flags) {
        int code = isLetter(flag) ? flag.name[0] : firstLongCode + words.size();
        flags.emplace_back(code, &flag);
        // An optional value is the rest of the word, so "-gh" is not two flags.
        if (isLetter(flag))
          letters += concat(flag.name, "::");
        else
          words.push_back(
              {flag.name,
               takesValue(flag) ? required_argument : optional_argument,
               nullptr, code});
      }
    words.push_back({});
  }

  const Flag *find(int code) const {
    for (auto [own, flag] : flags)
      if (own == code)
        return flag;
    return nullptr;
  }

  static constexpr int firstLongCode = 256;
  /// These make it return files in their place, and print nothing.
  std::string letters = "-:";
  std::vector<option> words;
  std::vector<std::pair<int, const Flag *>> flags;
};
} // namespace

/// `getopt_long` also takes abbreviations, which a new flag would break.
static bool isSpelledAs(const Flag &flag, const std::string &name) {
  if (flag.kind == Flag::Level)
    return name.size() == 3 && name[2] >= '0' && name[2] <= '3';
  return name == spell(flag);
}

CommandLine::CommandLine(const std::vector<FlagGroup> &groups,
                         std::vector<std::string> arguments) {
  Table table(groups);
  arguments.insert(arguments.begin(), "disc-run");
  int count = arguments.size();
  std::vector<char *> argv(count + 1);
  for (int index = 0; index < count; ++index)
    argv[index] = arguments[index].data();

  constexpr int file = 1, missingValue = ':';
  optind = 0;
  for (int at = 1, code;
       (code = getopt_long(count, argv.data(), table.letters.c_str(),
                           table.words.data(), nullptr)) != -1;
       at = optind) {
    const std::string &word = arguments[at];
    if (code == file) {
      files.push_back(word);
      continue;
    }
    Flag::Use use{word.substr(0, word.find('=')),
                  code != missingValue && optarg ? optarg : ""};
    const Flag *flag = table.find(code == missingValue ? optopt : code);
    if (!flag || !isSpelledAs(*flag, use.name))
      reject("unknown option '", use.name, "'");
    bool isFirst = given.insert(spell(*flag)).second;
    if (!isFirst && (flag->kind == Flag::Single || flag->kind == Flag::Level))
      reject(spell(*flag), " takes one value, but is given more than once");
    if (takesValue(*flag) ? use.value.empty() : use.name != word)
      reject(use.name,
             takesValue(*flag) ? " needs a value" : " takes no value");
    if (flag->kind == Flag::Level)
      use.value = use.name.substr(2);
    flag->take(use);
  }
  files.insert(files.end(), arguments.begin() + optind, arguments.end());
}

static std::string formatHelp(const Flag &flag) {
  constexpr size_t column = 24, width = 80;
  std::string text, line = concat("  ", spell(flag),
                                  takesValue(flag) ? " " : "", flag.value, " ");
  if (line.size() > column) {
    text = line.substr(0, line.size() - 1) + "\n";
    line.clear();
  }
  for (std::string_view rest = flag.help; !rest.empty(); line.clear()) {
    size_t end = rest.size() <= width - column
                     ? rest.size()
                     : std::min(rest.rfind(' ', width - column), rest.size());
    line.resize(column, ' ');
    text += concat(line, rest.substr(0, end), "\n");
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return text;
}

std::string disc_ral::runner::formatHelp(const std::vector<FlagGroup> &groups) {
  std::string text;
  for (const FlagGroup &group : groups) {
    text += concat("\n", group.title, ":\n");
    for (const Flag &flag : group.flags)
      if (flag.help)
        text += ::formatHelp(flag);
  }
  return text;
}
