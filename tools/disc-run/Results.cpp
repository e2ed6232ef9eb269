//===- Results.cpp - Saves results as --output asks -----------------------===//

#include "disc-run/Results.h"
#include "Host/Values/InlineValue.h"
#include "Host/Values/Npy.h"
#include "disc-run/Npz.h"
#include "disc-run/Tool.h"

#include <list>
#include <set>

using namespace disc_ral;
using namespace disc_ral::runner;

static bool isSent(const NamedValue &result) {
  return result.value.element != DISC_RAL_UNUSED;
}

static void archive(AtomicFile &file, const std::vector<NamedValue> &results,
                    size_t first) {
  std::set<std::string> taken;
  for (const NamedValue &result : results)
    if (result.name)
      taken.insert(result.name);
  writeNpz(file, [&](const AddToNpz &add) {
    for (size_t index = first; index < results.size(); ++index) {
      const NamedValue &result = results[index];
      std::string spare = getPositionalName(index);
      while (taken.count(spare))
        spare += '_';
      if (isSent(result))
        add(result.name ? result.name : spare, Array::copyOf(result.value));
    }
  });
  file.close();
}

void runner::emitResults(const std::vector<NamedValue> &results,
                         const std::vector<std::string> &paths,
                         bool printsRest) {
  std::list<AtomicFile> files;
  for (size_t index = 0; index < results.size(); ++index) {
    const NamedValue &result = results[index];
    if (index >= paths.size()) {
      if (printsRest && isSent(result))
        std::puts(formatInlineValue(Array::copyOf(result.value)).c_str());
    } else if (endsWith(paths[index], ".npz")) {
      AtomicFile &file = files.emplace_back(paths[index]);
      withSubject(runtime::concat("output ", index, " (", paths[index], ")"),
                  [&] { archive(file, results, index); });
      break;
    } else if (isSent(result)) {
      Array array = Array::copyOf(result.value);
      files.emplace_back(paths[index],
                         std::initializer_list<std::string_view>{
                             encodeNpyHeader(array), array.bytes});
    } else {
      runtime::throwError(DISC_RAL_ERROR_FAILED, "cannot write '", paths[index],
                          "': the entry never sends result ", index);
    }
  }
  for (AtomicFile &file : files)
    file.commit();
}
