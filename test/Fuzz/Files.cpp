//===- Files.cpp - Bundles, weights and captures --------------------------===//

#include "Host/Files.h"
#include "Core/ElfFile.h"
#include "Core/Weights.h"
#include "Fuzz.h"
#include "Host/Captures/CaptureFormat.h"
#include "Host/Captures/Difference.h"
#include "disc-run/Describe.h"

#include <cstring>

using namespace disc_ral;
using namespace disc_ral::fuzz;
using namespace disc_ral::host;
using namespace disc_ral::runner;
using Strings = std::vector<std::string>;

/// Returns the file's path.
static std::string put(const std::string &name, const std::string &content) {
  std::string path = getFolder() + "/" + name;
  createFolders(path.substr(0, path.rfind('/')));
  AtomicFile(path, {content}).commit();
  return path;
}

static std::string readStored(const std::string &name) {
  return readFile(DISC_RAL_TEST_FOLDER "/Compatibility/Inputs/" + name);
}

static std::string readCaptured(const std::string &name) {
  return readFile(DISC_RAL_TEST_FOLDER "/Compatibility/Inputs/2/capture/" +
                  name);
}

static Strings prepareBundles() {
  put("table.weights", readStored("2/table.weights"));
  return {readStored("1/libsum.so"), readStored("2/libtable.so")};
}

static void describe(const std::string &bundle) {
  expect(!describeBundle(put("bundle.so", bundle)).empty(),
         "a bundle has a description");
}

/// All that a load does before the system's loader has the file.
static void checkBeforeLoad(const std::string &bundle) {
  runtime::ElfFile(put("bundle.so", bundle)).readBundleSymbols();
}

static Strings prepareWeights() {
  disc_ral_weights_header_t header = {{}, DISC_RAL_WEIGHTS_VERSION, 64, {1, 2}};
  std::memcpy(header.magic, DISC_RAL_WEIGHTS_MAGIC, sizeof(header.magic));
  std::string small(reinterpret_cast<char *>(&header), sizeof(header));
  small.resize(header.bytes, 'w');
  put("libtable.so", readStored("2/libtable.so"));
  return {small, readStored("2/table.weights")};
}

static void readWeights(const std::string &file) {
  // As a bundle that agrees with the header would ask for it.
  disc_ral_weights_header_t header = {};
  std::memcpy(&header, file.data(), std::min(file.size(), sizeof(header)));
  runtime::Weights weights(put("table.weights", file),
                           {sizeof(disc_ral_weights_t), "table.weights",
                            header.bytes, header.digest[0], header.digest[1]},
                           /*skipsCheck=*/true);
  expect(std::string_view(weights.getData(), header.bytes) == file,
         "the mapping is the file");

  static const std::string original = readStored("2/table.weights");
  if (file.size() != original.size())
    return;
  describeBundle(getFolder() + "/libtable.so");
  constexpr size_t start = DISC_RAL_WEIGHTS_HEADER_BYTES;
  expect(file.compare(start, file.size(), original, start) == 0,
         "changed weights are noticed");
}

static Strings prepareCaptures() {
  Strings calls;
  for (std::string folder : {"000000-smear/", "entry/"}) {
    for (const char *file : {"buffer-0.before", "buffer-0.after", "call.json"})
      put(folder + file, readCaptured(folder + file));
    calls.push_back(readCaptured(folder + "call.json"));
  }
  calls.push_back(readCaptured("capture.json"));
  return calls;
}

/// Reads each element, as a replay and a comparison do.
static void useCall(const std::string &folder) {
  Record record = readCall(folder).record;
  Capture alone(folder);
  getFolderName(record);
  record.describe();
  // With strides of zero, a few bytes are any number of elements.
  for (const auto *list : {&record.operands, &record.results}) {
    for (const Operand &operand : *list) {
      double count = 1;
      for (int64_t size : operand.sizes)
        count *= size;
      if (count > 1000)
        return;
    }
  }
  Replica replica(record);
  for (const disc_ral_value_t &value : replica.getOperands())
    if (value.rank != DISC_RAL_SCALAR)
      Array::copyOf(value);
  findDifference(replica.record, record, {});
  std::optional<Difference> difference = findDifference(record, record, {});
  expect(!difference || difference->isSharedNan, "a call equals itself");
  Record copy = record;
  adoptResults(copy, record);
}

/// The text's keys tell which of a capture's files it stands for.
static void readCapture(const std::string &json) {
  if (json.find("\"folders\"") != json.npos) {
    put("capture.json", json);
    expect(Capture(getFolder()).calls.size() == 1, "a capture has its call");
    return;
  }
  std::string folder =
      json.find("\"entry\"") != json.npos ? "entry" : "000000-smear";
  put(folder + "/call.json", json);
  useCall(getFolder() + "/" + folder);
}

std::vector<Target> fuzz::getFileTargets() {
  return {{"describe", prepareBundles, describe},
          {"elf", prepareBundles, checkBeforeLoad},
          {"weights", prepareWeights, readWeights},
          {"capture", prepareCaptures, readCapture}};
}
