//===- SystemCalls.cpp - The functions that the driver gives a kernel -----===//

#include "Access.h"
#include "Decoder.h"

#include <cstdio>

using namespace ptx;

/// Of a block of the heap, which also takes that much more than its size.
static constexpr uint64_t alignment = 16;

uint64_t Heap::allocate(uint64_t bytes) {
  std::lock_guard lock(mutex);
  if (bytes > capacity || bytes + alignment > capacity - used)
    return 0;
  used += bytes + alignment;
  std::vector<char> storage(bytes + 2 * alignment, char(0xff));
  uint64_t address =
      alignExactly(reinterpret_cast<uintptr_t>(storage.data()), alignment);
  blocks[address] = {bytes, std::move(storage)};
  return address;
}

bool Heap::release(uint64_t address) {
  std::lock_guard lock(mutex);
  auto block = blocks.extract(address);
  if (block)
    used -= block.mapped().first + alignment;
  return !block.empty();
}

Extent Heap::find(uint64_t address) {
  std::lock_guard lock(mutex);
  auto after = blocks.upper_bound(address);
  if (after == blocks.begin())
    return {};
  auto &[begin, block] = *std::prev(after);
  return address - begin < block.second.size() ? Extent{begin, block.first}
                                               : Extent();
}

static std::string readString(Warp &warp, unsigned lane, uint64_t address) {
  std::string text;
  while (char letter =
             *locate(warp, lane, {Space::Generic, Access::Read, 1}, address++))
    text += letter;
  return text;
}

template <typename T>
static std::string format(const std::string &conversion, T value) {
  std::string text(
      std::max(std::snprintf(nullptr, 0, conversion.c_str(), value), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
  return text;
}

/// Each argument lies at its own alignment, and has the size that the format
/// gives it.
static uint64_t print(Warp &warp, unsigned lane, const uint64_t *arguments) {
  constexpr unsigned maxArguments = 32;
  std::string pattern = readString(warp, lane, arguments[0]), text;
  uint64_t offset = 0, count = 0;
  auto next = [&](unsigned bytes) {
    if (++count > maxArguments)
      fail(Fault::Other, lane, "printf takes at most ", maxArguments,
           " arguments");
    offset = (offset + bytes - 1) / bytes * bytes + bytes;
    uint64_t word = 0;
    std::memcpy(&word,
                locate(warp, lane, {Space::Generic, Access::Read, bytes},
                       arguments[1] + offset - bytes),
                bytes);
    return word;
  };
  for (size_t at = 0; at < pattern.size(); ++at) {
    bool isEscape = pattern[at] == '%';
    at += isEscape;
    if (!isEscape || pattern[at] == '%') {
      text += pattern[at];
      continue;
    }
    std::string conversion = "%";
    for (; at < pattern.size() && std::strchr("#0 +-.*123456789", pattern[at]);
         ++at) {
      if (pattern[at] != '*')
        conversion += pattern[at];
      else if (auto size = int32_t(next(4));
               size < 0 && conversion.back() == '.')
        conversion.pop_back();
      else if (size != 0 || conversion.back() == '.')
        conversion += std::to_string(size);
    }
    size_t end = std::min(pattern.find_first_not_of("hl", at), pattern.size());
    std::string length = pattern.substr(at, end - at);
    char kind = pattern[at = end];
    bool isLong = length == "l" || length == "ll";
    if (!kind || !std::strchr("cdiouxXpeEfgGaAs", kind) ||
        (!isLong && !length.empty() && length != "h"))
      fail(Fault::Other, lane, "CUDA's printf lacks the conversion '",
           conversion, length, std::string(kind != 0, kind), "'");
    if (kind == 's')
      text +=
          format(conversion + kind, readString(warp, lane, next(8)).c_str());
    else if (kind == 'p')
      text += format(conversion + kind, reinterpret_cast<void *>(next(8)));
    else if (std::strchr("eEfgGaA", kind))
      text += format(conversion + kind, as<double>(next(8)));
    else if (isLong && kind != 'c')
      text += format(conversion + "ll" + kind, static_cast<long long>(next(8)));
    else
      text += format(conversion + (isLong ? "" : length) + kind, int(next(4)));
  }
  warp.worker.prints.emplace_back(warp.block.cluster.ordinal, text);
  return count;
}

static uint64_t allocate(Warp &warp, unsigned, const uint64_t *arguments) {
  return warp.worker.launch.heap->allocate(arguments[0]);
}

static uint64_t release(Warp &warp, unsigned lane, const uint64_t *arguments) {
  if (arguments[0] && !warp.worker.launch.heap->release(arguments[0]))
    fail(Fault::Address, lane, "it frees ", hex(arguments[0]),
         ", which is no block of the heap");
  return 0;
}

static uint64_t failAssertion(Warp &warp, unsigned lane,
                              const uint64_t *arguments) {
  fail(Fault::Assertion, lane, "the assertion '",
       readString(warp, lane, arguments[0]), "' of ",
       readString(warp, lane, arguments[1]), ":", uint32_t(arguments[2]),
       " fails");
}

SystemCall ptx::findSystemCall(std::string_view name) {
  return name == "vprintf"        ? print
         : name == "malloc"       ? allocate
         : name == "free"         ? release
         : name == "__assertfail" ? failAssertion
                                  : nullptr;
}
