//===- ChildTest.cpp - Work that may end its process ----------------------===//

#include "disc-ral/Support/Child.h"

#include "llvm/Support/ErrorHandling.h"
#include "gtest/gtest.h"

#include <csignal>
#include <future>
#include <mutex>
#include <thread>

using namespace mlir::disc_ral;

namespace {

TEST(ChildTest, KeepsWhatCameBeforeAFatalError) {
  std::string large(1 << 20, 'x');
  ChildResult result = runInChild([&](SendToParent send) {
    send(large);
    send("");
    llvm::report_fatal_error("no such thing");
  });
  EXPECT_EQ(result.messages, (std::vector<std::string>{large, ""}));
  EXPECT_EQ(result.failure, "no such thing");
}

TEST(ChildTest, ReportsACrashAndAnExit) {
  EXPECT_EQ(runInChild([](SendToParent) { std::raise(SIGSEGV); }).failure,
            "it crashed: Segmentation fault");
  EXPECT_EQ(runInChild([](SendToParent) { std::exit(0); }).failure,
            "it ended early");
}

TEST(ChildTest, StartsAgainIfAnotherThreadHeldALock) {
  std::mutex mutex;
  std::promise<void> locked;
  std::thread holder([&] {
    std::lock_guard<std::mutex> lock(mutex);
    locked.set_value();
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  });
  locked.get_future().wait();
  ChildResult result = runInChild([&](SendToParent send) {
    send("before");
    std::lock_guard<std::mutex> lock(mutex);
    send("after");
  });
  holder.join();
  EXPECT_EQ(result.messages, (std::vector<std::string>{"before", "after"}));
  EXPECT_EQ(result.failure, std::nullopt);
}

TEST(ChildTest, WorksWhereChildrenAreIgnored) {
  auto *before = std::signal(SIGCHLD, SIG_IGN);
  ChildResult result = runInChild([](SendToParent send) { send("done"); });
  std::signal(SIGCHLD, before);
  EXPECT_EQ(result.messages, std::vector<std::string>{"done"});
  EXPECT_EQ(result.failure, std::nullopt);
}

} // namespace
