//===- CaptureFormat.cpp - Captures on disk -------------------------------===//

#include "Host/Captures/CaptureFormat.h"
#include "Core/Error.h"
#include "Core/ValueType.h"
#include "Core/View.h"
#include "Host/CacheFolder.h"
#include "Host/Files.h"
#include "Host/Text.h"
#include "Host/Values/InlineValue.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <charconv>
#include <nlohmann/json.hpp>

using namespace disc_ral;
using namespace disc_ral::host;
using namespace disc_ral::runtime;
using nlohmann::json;

static constexpr int formatVersion = 1;
static constexpr int maxJsonDepth = 64;
static constexpr const char *kindNames[] = {"launch", "dispatch", "entry"};

static std::string checksumOf(const std::string &bytes) {
  char text[17];
  std::snprintf(
      text, sizeof(text), "%016llx",
      static_cast<unsigned long long>(XXH3_64bits(bytes.data(), bytes.size())));
  return text;
}

static std::string getBufferFile(size_t index, const char *when) {
  return concat("buffer-", index, ".", when);
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

/// One member to a line, for a person to read.
static void writeJson(const std::string &path, json object) {
  object["version"] = formatVersion;
  std::string text;
  for (const auto &[key, value] : object.items())
    text += concat(text.empty() ? "{\n  \"" : ",\n  \"", key, "\": ",
                   value.dump(-1, ' ', false, json::error_handler_t::replace));
  AtomicFile(path, {text, "\n}\n"}).commit();
}

static json encode(const std::vector<Operand> &operands) {
  json list = json::array();
  for (const Operand &operand : operands) {
    if (operand.element == DISC_RAL_UNUSED)
      list.push_back(nullptr);
    else if (!operand.isMemRef())
      list.push_back(formatInlineValue({operand.element, {}, operand.scalar}));
    else
      list.push_back(
          {{"element", disc_ral_element_name(operand.element)},
           {"sizes", operand.sizes},
           {"strides", operand.strides},
           {"buffer", operand.buffer < 0 ? json() : json(operand.buffer)},
           {"offset", operand.offset}});
  }
  return list;
}

static void writeFiles(const std::string &folder, const Record &record,
                       const Reproducer &reproducer) {
  auto writeOnce = [&](const std::string &name, const std::string &bytes) {
    if (std::string path = concat(folder, "/", name); !exists(path))
      AtomicFile(path, {bytes}).commit();
  };
  json call = {
      {"kind", kindNames[int(record.kind)]},
      {"position", record.position},
      {"name", record.name},
      {"location", record.location},
      {"operands", record.hasOperands ? encode(record.operands) : json()},
      {"results", encode(record.results)},
      {"buffers", json::array()},
      {"finished", record.isFinished}};
  if (record.kind == Record::Kind::Launch)
    call.update({{"kernel_location", record.kernelLocation},
                 {"grid", record.grid},
                 {"block", record.block},
                 {"cluster", record.cluster},
                 {"shared", record.sharedBytes}});
  if (!record.failure.empty())
    call["failure"] = record.failure;
  if (reproducer.isStateful)
    call["stateful"] = true;
  if (reproducer.obstacle.empty())
    call["inputs"] = reproducer.inputs;
  else
    call["obstacle"] = reproducer.obstacle;
  if (!reproducer.path.empty() && !exists(folder + "/reproducer.mlir"))
    writeOnce("reproducer.mlir", reproducer.readAs("reproducer.mlir"));

  for (size_t index = 0; index < record.buffers.size(); ++index) {
    const Buffer &buffer = record.buffers[index];
    json item = {{"bytes", buffer.getFinal().size()},
                 {"skew", buffer.address % Buffer::alignment}};
    for (auto [when, bytes] : {std::pair("before", &buffer.before),
                               std::pair("after", &buffer.after)}) {
      if (!*bytes)
        continue;
      item[when] = checksumOf(**bytes);
      writeOnce(getBufferFile(index, when), **bytes);
    }
    call["buffers"].push_back(std::move(item));
  }
  writeJson(folder + "/call.json", std::move(call));
}

void host::writeCall(const std::string &path, const Record &record,
                     const Reproducer &reproducer) {
  if (exists(path))
    return writeFiles(path, record, reproducer);
  createFolderWhole(path, [&](const std::string &staging) {
    writeFiles(staging, record, reproducer);
  });
}

void host::writeSummary(const std::string &folder, const RunSummary &summary) {
  auto orNull = [](std::optional<int64_t> count) {
    return count ? json(*count) : json();
  };
  writeJson(folder + "/capture.json",
            {{"program", summary.program},
             {"flags", summary.way},
             {"calls", orNull(summary.numCalls)},
             {"folders", orNull(summary.numFolders)}});
}

std::string host::getFolderName(const Record &record) {
  if (record.kind == Record::Kind::Entry)
    return "entry";
  std::string position = concat(record.position);
  position.insert(0, 6 - std::min<size_t>(position.size(), 6), '0');
  return concat(position, "-",
                toFileName(getShortName(record.name,
                                        record.kind == Record::Kind::Launch)));
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

template <typename... Ts>
static void require(bool condition, const Ts &...complaint) {
  if (!condition)
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, complaint...);
}

/// Checks the version, and blames the file for whatever `decode` throws.
template <typename Decode>
static void readJson(const std::string &path, Decode decode) {
  std::string text = readFile(path), problem;
  int64_t version = 0;
  try {
    json object =
        json::parse(text, [](int depth, json::parse_event_t, json &value) {
          // The library copies and prints by recursion.
          require(depth <= maxJsonDepth, "it nests too deeply");
          // It would cast any float to an integer. We write none.
          if (value.is_number_float())
            value = value.dump();
          return true;
        });
    object.at("version").get_to(version);
    require(version > 0, "its version is ", version);
    if (version <= formatVersion)
      return decode(object);
  } catch (const json::exception &error) {
    problem = error.what();
    problem.erase(0, problem.find("] ") + 2);
  } catch (const runtime::Error &error) {
    problem = error.message;
  }
  require(version <= formatVersion, "the capture '", path, "' has version ",
          version, ", but this disc-run reads only up to version ",
          formatVersion);
  require(false, "the capture '", path,
          "' is damaged: ", escapeForTerminal(problem));
}

static Operand decodeMemRef(const json &item, const Record &record,
                            bool isResult) {
  Operand operand;
  std::optional<ValueType> type =
      ValueType::parse(item.at("element").get<std::string>());
  require(type && type->rank == DISC_RAL_SCALAR, "an element type is unknown");
  operand.element = type->element;
  item.at("sizes").get_to(operand.sizes);
  item.at("strides").get_to(operand.strides);
  operand.rank = operand.sizes.size();
  View view{nullptr, elementBytes(operand.element), operand.rank,
            operand.sizes.data(), operand.strides.data()};
  require(operand.strides.size() == operand.sizes.size() &&
              view.isRepresentable(),
          "a memref's sizes or strides are impossible");
  if (view.isEmpty())
    return operand;

  item.at("buffer").get_to(operand.buffer);
  item.at("offset").get_to(operand.offset);
  require(uint64_t(operand.buffer) < record.buffers.size() &&
              (isResult || record.buffers[operand.buffer].before),
          "a memref's buffer is missing");
  view.data = offsetPointer(nullptr, operand.offset);
  ByteRange range = view.range();
  require(range.begin < range.end &&
              range.end <= record.buffers[operand.buffer].getFinal().size(),
          "a memref reaches outside its buffer");
  return operand;
}

static std::vector<Operand>
decodeOperands(const json &list, const Record &record, bool areResults) {
  require(list.is_array(), "its operands or results are no list");
  std::vector<Operand> operands;
  for (const json &item : list) {
    Operand &operand = operands.emplace_back();
    if (item.is_string()) {
      Array scalar = parseInlineValue(item.get<std::string>());
      require(scalar.sizes.empty(), "a scalar has a shape");
      operand.element = scalar.element;
      operand.scalar = scalar.bytes;
    } else if (!item.is_null()) {
      operand = decodeMemRef(item, record, areResults);
    }
  }
  return operands;
}

static void decodeBuffers(const json &list, const std::string &folder,
                          std::vector<Buffer> &buffers) {
  for (const json &item : list) {
    Buffer buffer;
    item.at("skew").get_to(buffer.address);
    for (auto [when, bytes] : {std::pair("before", &buffer.before),
                               std::pair("after", &buffer.after)}) {
      if (!item.contains(when))
        continue;
      std::string file = getBufferFile(buffers.size(), when);
      *bytes = readFile(concat(folder, "/", file));
      auto size = item.at("bytes").get<uint64_t>();
      require((*bytes)->size() == size, "'", file, "' has ",
              countOf((*bytes)->size(), "byte"), " instead of ", size);
      require(item[when] == checksumOf(**bytes), "'", file,
              "' does not match its checksum");
    }
    require(buffer.before || buffer.after, "a buffer has no content");
    require(!buffer.before || buffers.empty() || buffers.back().before,
            "an operand's buffer follows a result's");
    buffers.push_back(std::move(buffer));
  }
}

StoredCall host::readCall(const std::string &path) {
  StoredCall stored;
  readJson(path + "/call.json", [&](const json &call) {
    Record &record = stored.record;
    const char *const *kind =
        std::find(std::begin(kindNames), std::end(kindNames),
                  call.at("kind").get<std::string>());
    require(kind != std::end(kindNames), "its kind is unknown");
    record.kind = Record::Kind(kind - kindNames);
    call.at("position").get_to(record.position);
    call.at("name").get_to(record.name);
    call.at("location").get_to(record.location);
    call.at("finished").get_to(record.isFinished);
    record.failure = call.value("failure", "");
    if (record.kind == Record::Kind::Launch) {
      call.at("kernel_location").get_to(record.kernelLocation);
      call.at("grid").get_to(record.grid);
      call.at("block").get_to(record.block);
      call.at("cluster").get_to(record.cluster);
      call.at("shared").get_to(record.sharedBytes);
    }
    decodeBuffers(call.at("buffers"), path, record.buffers);
    record.hasOperands = !call.at("operands").is_null();
    if (record.hasOperands)
      record.operands = decodeOperands(call["operands"], record, false);
    record.results = decodeOperands(call.at("results"), record, true);

    stored.reproducer.obstacle = call.value("obstacle", "");
    if (stored.reproducer.obstacle.empty())
      call.at("inputs").get_to(stored.reproducer.inputs);
    stored.reproducer.isStateful = call.value("stateful", false);
    stored.reproducer.path = path + "/reproducer.mlir";
  });
  return stored;
}

Capture::Capture(const std::string &given) {
  std::string path = given.substr(0, given.find_last_not_of('/') + 1);
  if (exists(path + "/call.json")) {
    readJson(path + "/call.json", [&](const json &call) {
      if (call.at("kind") == "entry")
        entry = path;
      else
        calls[call.at("position").get<int64_t>()] = path;
    });
    return;
  }
  require(exists(path + "/capture.json"), "'", given,
          "' is a folder, but no capture: it has neither capture.json nor "
          "call.json");
  readJson(path + "/capture.json", [&](const json &summary) {
    for (const std::string &name : listFolder(path)) {
      uint64_t position = 0;
      auto [end, status] =
          std::from_chars(name.data(), name.data() + name.size(), position);
      if (name == "entry")
        entry = path + "/entry";
      else if (status == std::errc() && *end == '-')
        require(calls.emplace(position, concat(path, "/", name)).second,
                "two folders hold call ", position);
    }
    if (!summary.at("calls").is_null())
      numCalls = summary["calls"].get<int64_t>();
    const json &wanted = summary.at("folders");
    size_t found = calls.size() + !entry.empty();
    require(wanted.is_null() || wanted == found, "it has ",
            countOf(found, "folder"), " instead of ", wanted.dump());
  });
}
