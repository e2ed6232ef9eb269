//===- Progress.cpp - What a long compilation is doing --------------------===//

#include "Progress.h"

#include <cstdio>
#include <unistd.h>

using namespace mlir::disc_ral;

Progress::Progress(int descriptor) : descriptor(descriptor) {
  if (isatty(descriptor))
    ticker = std::thread([this] { run(); });
}

void Progress::setStep(llvm::StringRef name) {
  std::lock_guard lock(mutex);
  step = name;
}

void Progress::stop() {
  {
    std::lock_guard lock(mutex);
    isStopped = true;
  }
  stopped.notify_one();
  if (ticker.joinable())
    ticker.join();
}

void Progress::run() {
  std::unique_lock lock(mutex);
  int seconds = 0;
  while (!stopped.wait_for(lock, std::chrono::seconds(1),
                           [&] { return isStopped; }))
    dprintf(descriptor, "\rdisc-compile: %s (%d s)\033[K", step.c_str(),
            ++seconds);
  if (seconds > 0)
    dprintf(descriptor, "\r\033[K");
}
