//===- Inputs.cpp - From --input to an entry's arguments ------------------===//

#include "disc-run/Inputs.h"
#include "Core/FileDescriptor.h"
#include "Host/Values/InlineValue.h"
#include "Host/Values/Npy.h"
#include "disc-run/Describe.h"
#include "disc-run/Tool.h"

#include <algorithm>
#include <fcntl.h>
#include <map>
#include <unistd.h>

using namespace disc_ral;
using namespace disc_ral::runner;
using runtime::concat;

template <typename... Ts>
[[noreturn]] static void refuse(const Ts &...pieces) {
  runtime::throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, pieces...);
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

InputText::InputText(const std::string &text) : value(text) {
  constexpr size_t none = std::string::npos;
  size_t first = text.find('='), last = text.rfind('='), split = none;
  bool hasSuffix = endsWith(text, ".npy") || endsWith(text, ".npz");
  if (first == none) {
    isFile = hasSuffix || exists(text);
  } else if (!hasSuffix && text.find('/', last) == none) {
    // An inline value has one '=', and no '/'.
    isFile = false;
    split = first == last ? none : text.rfind('=', last - 1);
  } else if (!exists(text)) {
    // Both a name and a path may have a '='.
    for (split = first; split != none && !exists(text.substr(split + 1));)
      split = text.find('=', split + 1);
    split = split == none ? first : split;
  }
  if (split != none) {
    name = text.substr(0, split);
    value = text.substr(split + 1);
  }
}

/// Empty unless it is a regular file, since a pipe can be read only once.
static std::string peek(const std::string &path) {
  std::string start(4, '\0');
  if (!isRegularFile(path))
    return "";
  runtime::FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  start.resize(std::max<ssize_t>(read(file.get(), start.data(), 4), 0));
  return start;
}

void Inputs::Given::read(const InputText &text) {
  name = text.name;
  if (!text.isFile) {
    array = parseInlineValue(text.value);
    return;
  }
  ZipSource source{text.value, std::nullopt};
  std::string start = peek(text.value);
  if (!NpzReader::isArchive(start))
    start = source.content.emplace(readFile(text.value)).substr(0, 6);
  if (NpzReader::isArchive(start)) {
    if (name)
      refuse("an .npz archive names its own arrays, so leave out '",
             escapeForTerminal(*name), "='");
    archive.emplace(std::move(source), start);
  } else if (endsWith(text.value, ".npz") && start != "\x93NUMPY") {
    refuse("not an .npz archive");
  } else if (source.content) {
    array = decodeNpy(std::move(*source.content));
  }
}

Inputs::Inputs(const std::vector<std::string> &texts) {
  for (const std::string &text : texts) {
    InputText parts(text);
    bool shorten = text.size() > 60 && !parts.isFile;
    std::string subject =
        concat("input ", all.size(), " (",
               shorten ? text.substr(0, 57) + "..." : text, ")");
    Given &given = all.emplace_back();
    given.subject = subject;
    withSubject(subject, [&] { given.read(parts); });
  }
}

//===----------------------------------------------------------------------===//
// Binding
//===----------------------------------------------------------------------===//

/// Such as "'main' takes 2 arguments (x: f32, i32)".
static std::string describeNeeds(const disc_ral_entry_t &entry) {
  return escapeForTerminal(
      concat("'", entry.name, "' takes ",
             runtime::countOf(entry.num_inputs, "argument"),
             entry.num_inputs
                 ? concat(" (", describeValues(entry, 0, entry.num_inputs), ")")
                 : ""));
}

/// An argument answers to its position too, unless that is another's name.
static std::map<std::string, uint32_t>
listNames(const disc_ral_entry_t &entry) {
  std::map<std::string, uint32_t> places;
  for (uint32_t place = 0; place < entry.num_inputs; ++place) {
    places.emplace(getPositionalName(place), place);
    if (const char *name = disc_ral_entry_value_name(&entry, place))
      places[name] = place;
  }
  return places;
}

static std::string nameArgument(const disc_ral_entry_t &entry, uint32_t place) {
  const char *name = disc_ral_entry_value_name(&entry, place);
  return concat("'", name ? escapeForTerminal(name) : getPositionalName(place),
                "'");
}

void Inputs::findPlaces(const disc_ral_entry_t &entry) {
  std::vector<std::string> origins(entry.num_inputs);
  std::map<std::string, uint32_t> known;
  std::vector<Given *> positional;
  std::string sources;
  auto claim = [&](Given &given, const std::string &name,
                   const std::string &origin) {
    if (known.empty())
      known = listNames(entry);
    auto found = known.find(name);
    if (found == known.end())
      refuse(origin, ": no argument is called '", escapeForTerminal(name),
             "'; ", describeNeeds(entry));
    if (!origins[found->second].empty())
      refuse(origin, ": the argument ", nameArgument(entry, found->second),
             " has a value already, from ", origins[found->second]);
    origins[found->second] = origin;
    given.places.push_back(found->second);
  };
  for (Given &given : all) {
    if (given.archive) {
      sources += concat(sources.empty() ? "" : " or ", given.subject);
      for (const std::string &name : given.archive->getNames())
        claim(
            given, name,
            concat(given.subject, ": member '", escapeForTerminal(name), "'"));
    } else if (given.name) {
      claim(given, *given.name, given.subject);
    } else {
      positional.push_back(&given);
    }
  }

  size_t count = positional.size(), next = 0;
  std::string missing;
  for (uint32_t place = 0; place < entry.num_inputs; ++place) {
    if (!origins[place].empty())
      ++count;
    else if (next < positional.size())
      positional[next++]->places.push_back(place);
    else
      missing +=
          concat(missing.empty() ? "" : ", ", nameArgument(entry, place));
  }
  if (count == entry.num_inputs)
    return;
  runtime::throwErrorAt(
      DISC_RAL_ERROR_INVALID_ARGUMENT, entry.location, describeNeeds(entry),
      ", but got ", count, " from --input",
      missing.empty() || positional.size() == all.size() ? ""
      : sources.empty() ? concat("; there is none for ", missing)
                        : concat("; there is no ", missing, " in ", sources));
}

/// The runtime would refuse it too, but only once it is unpacked.
static void checkType(const Array &array, const disc_ral_type_t &type) {
  if (type.element == DISC_RAL_UNUSED)
    return;
  const char *wanted = type.text ? type.text : "another";
  if (array.getElementFor(type) != type.element)
    refuse("its type is ", disc_ral_element_name(array.element),
           ", but the entry takes ", wanted);
  if (std::equal(array.sizes.begin(), array.sizes.end(), type.shape,
                 type.shape + std::max(type.rank, 0),
                 [](int64_t have, int64_t want) {
                   return want == DISC_RAL_DYNAMIC || want == have;
                 }))
    return;
  std::string shape;
  for (int64_t size : array.sizes)
    shape += concat(shape.empty() ? "" : ", ", size);
  refuse("its shape is (", shape, "), but the entry takes ", wanted);
}

std::vector<disc_ral_value_t> Inputs::bind(const disc_ral_entry_t &entry) {
  findPlaces(entry);
  arguments.resize(entry.num_inputs);
  std::vector<disc_ral_value_t> values(entry.num_inputs);
  for (Given &given : all) {
    auto getType = [&](size_t index) {
      return disc_ral_entry_type(&entry, given.places[index]);
    };
    auto preview = [&](size_t index, const Array &array) {
      checkType(array, *getType(index));
    };
    auto take = [&](size_t index, const Array &array) {
      uint32_t place = given.places[index];
      values[place] =
          arguments[place].emplace(array, *getType(index)).getValue();
    };
    withSubject(given.subject, [&] {
      if (given.archive)
        given.archive->read(preview, take);
      else
        take(0, Array(std::move(given.array)));
    });
    given.archive.reset();
  }
  return values;
}
