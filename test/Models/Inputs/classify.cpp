//===- classify.cpp - Calls an image model's bundle -----------------------===//
//
// usage: classify BUNDLE BATCH SIDE < images > logits, both as raw floats
//
//===----------------------------------------------------------------------===//

#include "disc-ral/Runtime/Runtime.h"

#include <cstdio>
#include <string>
#include <vector>

using namespace disc_ral;

int main(int argc, char **argv) try {
  if (argc != 4)
    return 2;
  int64_t batch = std::stoi(argv[2]), side = std::stoi(argv[3]);
  std::vector<float> images(batch * 3 * side * side);
  if (std::fread(images.data(), sizeof(float), images.size(), stdin) !=
      images.size())
    return 2;

  Context context;
  Module module(context, argv[1]);
  Execution execution(module);
  execution.run(module.findEntry("main"),
                MemRef<float, 4>::dense(images.data(), {batch, 3, side, side}));
  MemRef<float, 2> logits = execution.result(0).memref<float, 2>();
  std::fwrite(logits.data(), sizeof(float), logits.numElements(), stdout);
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
