//===- Npz.cpp - NumPy's .npz archives ------------------------------------===//

#include "disc-run/Npz.h"
#include "Host/Values/Npy.h"
#include "disc-run/Tool.h"

#include <set>
#include <unistd.h>

using namespace disc_ral;
using namespace disc_ral::runner;
using runtime::concat;

static constexpr std::string_view suffix = ".npy";
static constexpr std::string_view emptyArchive = "PK\5\6";
/// NumPy itself reads a header of at most 10,000.
static constexpr size_t maxHeaderBytes = 1 << 16;

std::string runner::getPositionalName(size_t position) {
  return concat("arr_", position);
}

static std::string getArrayName(const ZipMember &member) {
  const std::string &name = member.name;
  return name.substr(0, name.size() - endsWith(name, suffix) * suffix.size());
}

template <typename Body>
static void forMember(const std::string &name, Body body) {
  withSubject(concat("member '", escapeForTerminal(name), "'"), body);
}

static uint64_t getMemoryBytes() {
  return std::min<uint64_t>(
      uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE), PTRDIFF_MAX);
}

bool NpzReader::isArchive(std::string_view start) {
  return start.substr(0, 4) == "PK\3\4" || start.substr(0, 4) == emptyArchive;
}

NpzReader::NpzReader(ZipSource given, std::string_view start)
    : source(std::move(given)) {
  // libarchive does not recognise it.
  if (start.substr(0, 4) == emptyArchive)
    return;
  std::set<std::string> seen;
  uint64_t memory = getMemoryBytes(), total = 0;
  readZip(source, [&](const ZipMember &member) {
    names.push_back(getArrayName(member));
    sizes.push_back(member.bytes);
    forMember(names.back(), [&] {
      if (!seen.insert(names.back()).second)
        runtime::throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
                            "the archive has it twice");
      // An array is copied once, into its argument.
      if (member.bytes > (memory - total) / 2)
        runtime::throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "it unpacks to ",
                            member.bytes,
                            " bytes, and with the members before "
                            "it and a copy, that is more than the ",
                            memory, " of this machine's memory");
      total += member.bytes;
    });
  });
}

void NpzReader::read(const Visitor &preview, const Visitor &take) const {
  if (names.empty())
    return;
  size_t index = 0;
  auto expectUnchanged = [](bool isUnchanged) {
    if (!isUnchanged)
      runtime::throwError(DISC_RAL_ERROR_FAILED,
                          "the archive changed while it was read");
  };
  readZip(source, [&](const ZipMember &member) {
    expectUnchanged(index < names.size() && member.bytes == sizes[index] &&
                    getArrayName(member) == names[index]);
    forMember(names[index], [&] {
      std::string file;
      member.read(file, maxHeaderBytes);
      preview(index, decodeNpyHeader(file, member.bytes));
      file.reserve(member.bytes);
      member.read(file, member.bytes);
      take(index, decodeNpy(std::move(file)));
    });
    ++index;
  });
  expectUnchanged(index == names.size());
}

void runner::writeNpz(AtomicFile &file,
                      const std::function<void(const AddToNpz &)> &fill) {
  writeZip(file, [&](const AddToZip &add) {
    fill([&](const std::string &name, const Array &array) {
      forMember(name, [&] {
        add(concat(name, suffix), {encodeNpyHeader(array), array.bytes});
      });
    });
  });
}
