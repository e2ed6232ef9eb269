//===- CacheTest.cpp - The compile cache ----------------------------------===//

#include "Host/CompileCache.h"
#include "Support/Testing.h"

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sys/stat.h>
#include <sys/time.h>
#include <thread>

using namespace disc_ral::host;
using namespace disc_ral::test;
namespace fs = std::filesystem;

/// Its "bundle" is its source. It notes each run, and warns.
static constexpr char fakeCompiler[] = R"(#!/bin/sh
here=$(dirname "$0") out=${2#*=} name=${3#*=} reports=${4#*=}
echo >> "$here/runs"
mkdir "$out" && cat "$1" > "$out/lib$name.so"
echo header > "$out/$name.h"
echo 'a warning' >&2
echo '{}' > "$reports/diagnostics"
case $(cat "$out/lib$name.so"):$out in
  bad:*) exit 1 ;;
  crash:*) kill -KILL $$ ;;
  slow:*) exec sleep 60 ;;
  full:*/bundles/*) echo 'No space left on device' >&2; exit 1 ;;
  large*) truncate -s 2M "$out/$name.weights" ;;
esac
echo "$here/tool" > "$reports/deps"
)";

namespace {
struct CacheTest : ::testing::Test {
  CacheTest() {
    write("compiler", fakeCompiler);
    chmod(request.compiler.c_str(), 0700);
    write("tool", "1");
    write("runs", "");
  }

  std::string pathOf(const std::string &name) const {
    return folder.getPath() + "/" + name;
  }
  void write(const std::string &name, const std::string &text) const {
    std::ofstream(pathOf(name)) << text;
  }

  /// Gets the request as a new process would. Returns whether it compiled.
  bool compiles() {
    size_t before = readFile(pathOf("runs")).size();
    CompileCache cache(root, capacity);
    Compilation compilation = cache.get(request);
    EXPECT_EQ(readFile(compilation.bundle), request.source);
    EXPECT_EQ(compilation.diagnostics, "a warning\n");
    EXPECT_EQ(compilation.diagnosticsJson, "{}\n");
    EXPECT_EQ(
        readFile(
            fs::path(compilation.bundle).replace_filename(request.name + ".h")),
        "header\n");
    return readFile(pathOf("runs")).size() > before;
  }

  bool compiles(const std::string &source) {
    request.source = source;
    return compiles();
  }

  /// The file called `name` in the only entry.
  fs::path findFile(const std::string &name) const {
    for (const fs::path &file : fs::recursive_directory_iterator(root))
      if (file.filename() == name)
        return file;
    ADD_FAILURE() << "no " << name;
    return {};
  }

  size_t countItems() const { return listFolder(root + "/bundles").size(); }

  void expectOneMiss() {
    EXPECT_TRUE(compiles());
    EXPECT_FALSE(compiles());
  }

  TemporaryFolder folder;
  std::string root = pathOf("cache/nested");
  uint64_t capacity = 5 << 20;
  CompileRequest request{pathOf("compiler"), "-", "source", {}};
};
} // namespace

TEST_F(CacheTest, AnythingThatShapesTheOutputMisses) {
  expectOneMiss();
  request.source = "other";
  expectOneMiss();
  write("file", request.source);
  request.file = pathOf("file");
  expectOneMiss();
  request.flags = {"--device", "cpu"};
  expectOneMiss();
  request.name = "other";
  expectOneMiss();
  write("tool", "22");
  expectOneMiss();
  write("compiler", std::string(fakeCompiler) + "\n");
  expectOneMiss();

  std::string path = std::getenv("PATH");
  setenv("PATH", (path + ":/absent").c_str(), 1);
  expectOneMiss();
  setenv("PATH", path.c_str(), 1);
  EXPECT_FALSE(compiles());
}

TEST_F(CacheTest, ASourceBehindADigestIsMadeOnlyOnAMiss) {
  int made = 0;
  auto get = [&](const char *text) {
    CompileCache cache(root, capacity);
    return readFile(cache.get(request, [&] { return ++made, text; }).bundle);
  };
  expectOneMiss();
  EXPECT_EQ(get("first"), "first");
  EXPECT_EQ(get("unused"), "first");
  EXPECT_EQ(made, 1);
  EXPECT_FALSE(compiles());

  request.source = "another digest";
  EXPECT_EQ(get("full"), "full");
  EXPECT_EQ(made, 2);
  capacity = 0;
  EXPECT_EQ(get("uncached"), "uncached");
}

TEST_F(CacheTest, AToolThatIsInstalledLaterMisses) {
  std::string path = getenv("PATH");
  setenv("PATH", (folder.getPath() + ":" + path).c_str(), 1);
  expectOneMiss();
  write("ptxas", "");
  chmod(pathOf("ptxas").c_str(), 0700);
  expectOneMiss();
  setenv("PATH", path.c_str(), 1);
}

TEST_F(CacheTest, AUsersFileWithTheNameOfAKeyStays) {
  expectOneMiss();
  std::string name = "cache/nested/bundles/" + std::string(32, 'a');
  write(name, "mine");
  CompileCache(root).clear();
  EXPECT_EQ(readFile(pathOf(name)), "mine");
}

TEST_F(CacheTest, ADamagedEntryIsRebuilt) {
  request.source = "large";
  expectOneMiss();
  for (const char *name :
       {"libprogram.so", "program.h", "program.weights", "record"}) {
    SCOPED_TRACE(name);
    fs::resize_file(findFile(name), fs::file_size(findFile(name)) - 1);
    expectOneMiss();
    // Its stamp must differ from the one that was stored.
    std::this_thread::sleep_for(std::chrono::milliseconds(15));
    std::fstream(findFile(name)) << '!';
    expectOneMiss();
    fs::remove(findFile(name));
    expectOneMiss();
    EXPECT_EQ(countItems(), 2u);
  }
  fs::remove_all(findFile("record").parent_path());
  expectOneMiss();
}

TEST_F(CacheTest, OldEntriesAreRemovedAndOtherFilesKept) {
  expectOneMiss();
  write("cache/nested/bundles/notes", "");
  fs::last_write_time(findFile("size"), fs::file_time_type::clock::now() -
                                            std::chrono::hours(31 * 24));
  EXPECT_TRUE(compiles("other"));
  EXPECT_EQ(countItems(), 3u);
  CompileCache(root).clear();
  EXPECT_EQ(listFolder(root + "/bundles"), std::vector<std::string>{"notes"});
  expectOneMiss();
}

TEST_F(CacheTest, TheEntryUsedLongestAgoMakesRoom) {
  EXPECT_TRUE(compiles("large 1"));
  EXPECT_TRUE(compiles("large 2"));
  EXPECT_FALSE(compiles("large 1"));
  EXPECT_TRUE(compiles("large 3"));
  EXPECT_EQ(countItems(), 4u);
  EXPECT_FALSE(compiles("large 1"));
  EXPECT_FALSE(compiles("large 3"));
  EXPECT_TRUE(compiles("large 2"));
}

TEST_F(CacheTest, AnEntryThatCannotFitLeavesTheOthers) {
  capacity = 1 << 20;
  EXPECT_TRUE(compiles("small"));
  EXPECT_TRUE(compiles("large"));
  EXPECT_TRUE(compiles("large"));
  EXPECT_EQ(countItems(), 2u);
  EXPECT_FALSE(compiles("small"));
  capacity = 0;
  EXPECT_TRUE(compiles("small"));
}

TEST_F(CacheTest, TheEnvironmentSetsTheCapacity) {
  setenv("DISC_RAL_CACHE_SIZE", "3M", 1);
  EXPECT_EQ(CompileCache::getDefaultCapacity(), 3u << 20);
  for (const char *wrong : {"-1", "G", "1.5G", "3 MB", "99999999999T"}) {
    setenv("DISC_RAL_CACHE_SIZE", wrong, 1);
    EXPECT_ERROR(CompileCache::getDefaultCapacity(), "must be a size");
  }
  unsetenv("DISC_RAL_CACHE_SIZE");
}

TEST_F(CacheTest, ABundleInUseOutlastsItsEntry) {
  {
    CompileCache cache(root);
    std::string bundle = cache.get(request).bundle;
    CompileCache(root).clear();
    EXPECT_EQ(readFile(bundle), request.source);
  }
  EXPECT_EQ(countItems(), 0u);
}

TEST_F(CacheTest, WhatAKilledRunLeftIsRemoved) {
  fs::path left = root + "/bundles/" + std::string(32, 'a') + "-killed";
  expectOneMiss();
  fs::create_directories(left / "out");
  EXPECT_TRUE(compiles("other"));
  EXPECT_FALSE(fs::exists(left));
}

TEST_F(CacheTest, AFullDiskSendsTheCompilerElsewhere) {
  EXPECT_TRUE(compiles("full"));
  EXPECT_EQ(countItems(), 0u);
}

TEST_F(CacheTest, ASignalCanStopTheCompiler) {
  struct sigaction action = {}, previous;
  action.sa_handler = [](int) {};
  sigaction(SIGALRM, &action, &previous);
  itimerval often = {{0, 20'000}, {0, 20'000}}, never = {};
  setitimer(ITIMER_REAL, &often, nullptr);
  request.source = "slow";
  request.shouldStop = [] { return true; };
  EXPECT_ERROR(CompileCache(root).get(request), "ended by signal 9");
  setitimer(ITIMER_REAL, &never, nullptr);
  sigaction(SIGALRM, &previous, nullptr);
}

TEST_F(CacheTest, AProcessThatIgnoresItsChildrenCanCompile) {
  std::signal(SIGCHLD, SIG_IGN);
  expectOneMiss();
  request.source = "bad";
  EXPECT_EQ(CompileCache(root).get(request).bundle, "");
  std::signal(SIGCHLD, SIG_DFL);
}

TEST_F(CacheTest, AFolderThatIsUnusableOrNotPrivateIsNotUsed) {
  expectOneMiss();
  EXPECT_EQ(fs::status(root + "/bundles").permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(findFile("record").parent_path()).permissions(),
            fs::perms::owner_all);
  fs::permissions(root + "/bundles", fs::perms::all);
  EXPECT_TRUE(compiles());
  root = pathOf("tool/cache");
  EXPECT_TRUE(compiles());
  EXPECT_TRUE(compiles());
}

TEST_F(CacheTest, ASourceThatChangesMeanwhileIsNotCached) {
  request.file = pathOf("file");
  write("file", "edited");
  CompileCache(root).get(request);
  write("file", request.source);
  expectOneMiss();
}

TEST_F(CacheTest, ConcurrentRunsAllSucceed) {
  std::vector<std::thread> threads(6);
  for (std::thread &thread : threads)
    thread = std::thread([&] { compiles(); });
  for (std::thread &thread : threads)
    thread.join();
  EXPECT_FALSE(compiles());
}

TEST_F(CacheTest, FailuresAreReportedAndNotCached) {
  request.source = "bad";
  Compilation refused = CompileCache(root).get(request);
  EXPECT_EQ(refused.bundle, "");
  EXPECT_EQ(refused.diagnostics, "a warning\n");
  request.source = "crash";
  EXPECT_ERROR(CompileCache(root).get(request), "ended by signal 9");
  request.compiler = pathOf("absent");
  EXPECT_ERROR(CompileCache(root).get(request), "cannot run");
  EXPECT_TRUE(fs::is_empty(root + "/bundles"));
}
