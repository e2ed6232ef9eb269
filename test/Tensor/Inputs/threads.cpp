//===- threads.cpp - Counts the threads that a matmul takes ---------------===//

#include "disc-ral/Runtime/Runtime.h"

#include <cstdio>
#include <filesystem>
#include <vector>

using namespace disc_ral;

int main(int, char **argv) try {
  constexpr int64_t size = 512;
  std::vector<float> data(size * size, 1);
  auto matrix = MemRef<float, 2>::dense(data.data(), {size, size});
  for (int threads : {1, 3}) {
    disc_ral_context_options_t options = {sizeof(options)};
    options.threads = threads;
    Context context(options);
    Module module(context, argv[1]);
    Execution execution(module);
    execution.run(module.findEntry("matmul"), matrix, matrix, matrix);
    if (execution.result(0).memref<float, 2>()(size - 1, size - 1) != size + 1)
      return 1;
    std::filesystem::directory_iterator tasks("/proc/self/task");
    std::printf("asked for %d, running %td\n", threads,
                std::distance(begin(tasks), end(tasks)));
  }
} catch (const Error &error) {
  std::puts(error.what());
  return 1;
}
