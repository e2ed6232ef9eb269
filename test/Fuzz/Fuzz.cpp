//===- Fuzz.cpp - Runs the target that --target=NAME chooses --------------===//
//
// libFuzzer leaves flags with two dashes alone. `--seeds=DIR` writes the
// target's valid inputs there first, and `--list` prints the targets.
//
//===----------------------------------------------------------------------===//

#include "Fuzz.h"
#include "Core/Error.h"
#include "Host/Files.h"

#include <cstdio>
#include <cstdlib>

using namespace disc_ral;
using namespace disc_ral::fuzz;

static Target target;

const std::string &fuzz::getFolder() {
  static host::TemporaryFolder folder("/dev/shm");
  return folder.getPath();
}

void fuzz::expect(bool holds, const char *claim) {
  if (holds)
    return;
  std::fprintf(stderr, "error: it is not true that %s\n", claim);
  std::abort();
}

extern "C" int LLVMFuzzerInitialize(int *argc, char ***argv) {
  std::string name, seeds;
  bool lists = false;
  for (std::string argument : std::vector(*argv, *argv + *argc)) {
    lists |= argument == "--list";
    if (argument.rfind("--target=", 0) == 0)
      name = argument.substr(9);
    if (argument.rfind("--seeds=", 0) == 0)
      seeds = argument.substr(8);
  }
  for (const auto &targets :
       {getTextTargets(), getFileTargets(), getPtxTargets()}) {
    for (const Target &known : targets) {
      if (lists)
        std::puts(known.name);
      else if (name == known.name)
        target = known;
    }
  }
  if (!target.run) {
    if (!lists)
      std::fputs("error: give --target=NAME, one of --list\n", stderr);
    std::exit(!lists);
  }

  int count = 0;
  for (const std::string &seed : target.prepare()) {
    // A target that refused everything would find nothing.
    if (disc_ral_error_t *error =
            runtime::catchErrors([&] { target.run(seed); })) {
      std::fprintf(stderr, "error: seed %d is refused: %s\n", count,
                   disc_ral_error_message(error));
      std::abort();
    }
    if (++count; !seeds.empty())
      host::AtomicFile(runtime::concat(seeds, "/seed-", count), {seed})
          .commit();
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  try {
    target.run({data, size});
  } catch (const runtime::Error &error) {
    expect(!error.message.empty(), "a refusal says why");
  }
  return 0;
}
