//===- Trace.cpp - Writes the file of --trace -----------------------------===//

#include "disc-run/Debug/Trace.h"
#include "Core/Error.h"
#include "Core/ValueType.h"
#include "Host/Text.h"

using namespace disc_ral::runner;
using namespace disc_ral::runtime;

static constexpr std::string_view closing = "\n]}\n";
static constexpr size_t maxBufferedBytes = 1 << 16;

Trace::Trace(const std::string &path, const std::string &title) : file(path) {
  catchInterrupts();
  file.append(concat(
      R"({"displayTimeUnit":"ns","traceEvents":[)", "\n",
      R"({"ph":"M","pid":1,"name":"process_name","args":{"name":)",
      quoteForJson(title), "}},\n",
      R"({"ph":"M","pid":1,"tid":1,"name":"thread_name","args":{"name":"calls"}})"));
}

static std::string toMicroseconds(int64_t nanoseconds) {
  return concat(nanoseconds / 1000, ".",
                concat(1000 + nanoseconds % 1000).substr(1));
}

void Trace::addSlice(std::string_view name, const char *category, int64_t start,
                     int64_t duration, const std::string &arguments) {
  buffered += concat(",\n", R"({"ph":"X","pid":1,"tid":1,"cat":")", category,
                     R"(","name":)", quoteForJson(name), R"(,"ts":)",
                     toMicroseconds(start - origin), R"(,"dur":)",
                     toMicroseconds(duration), R"(,"args":{)", arguments, "}}");
  if (buffered.size() >= maxBufferedBytes) {
    file.append(buffered);
    buffered.clear();
  }
}

static void addText(std::string &arguments, const char *key,
                    std::string_view text) {
  arguments +=
      concat(arguments.empty() ? "\"" : ",\"", key, "\":", quoteForJson(text));
}

void Trace::after(const Call &call) {
  const disc_ral_event_t &event = call.event;
  std::string arguments, types;
  if (call.position >= 0)
    arguments = concat(R"("call":)", call.position);
  if (event.location)
    addText(arguments, "location", event.location);
  if (call.isLaunch())
    for (auto [key, sizes] :
         {std::pair("grid", event.grid), std::pair("block", event.block)})
      arguments += concat(",\"", key, "\":\"", sizes[0], "x", sizes[1], "x",
                          sizes[2], "\"");
  for (int32_t index = 0; index < event.num_operands; ++index) {
    const disc_ral_value_t &value = event.operands[index];
    types += index ? ", " : "";
    types += value.element == DISC_RAL_UNUSED
                 ? "pointer"
                 : ValueType{value.element, value.rank}.describe(value.sizes);
  }
  if (!types.empty())
    addText(arguments, "operands", types);
  if (event.failure)
    addText(arguments, "failure", event.failure);
  addSlice(call.position >= 0 ? event.name : call.getKindName(),
           call.getKindName(), event.start_ns, event.duration_ns, arguments);
}

void Trace::addRun(const disc_ral_entry_t &entry, int64_t start) {
  std::string arguments;
  if (entry.location)
    addText(arguments, "location", entry.location);
  addSlice(entry.name, "entry", start, getNanoseconds() - start, arguments);
}

void Trace::commit() {
  file.append(buffered);
  file.append(closing);
  file.commit();
}

void Trace::onCrash() noexcept { file.commitInCrash({buffered, closing}); }

/// The buffer may be in the middle of a change.
void Trace::onInterrupt() noexcept { file.commitInCrash({closing}); }
