//===- CacheTest.cpp - The compile cache ----------------------------------===//

#include "Runner/CompileCache.h"
#include "Support/Testing.h"

#include <filesystem>
#include <fstream>
#include <sys/stat.h>
#include <thread>

using namespace disc_ral::runner;
using namespace disc_ral::test;
namespace fs = std::filesystem;

/// Its "bundle" is its source. It notes each run, and warns.
static constexpr char fakeCompiler[] = R"(#!/bin/sh
here=$(dirname "$0")
echo >> "$here/runs"
mkdir "$3" && cat "$1" > "$3/libprogram.so"
echo "$here/tool" > "$7"
echo 'a warning' >&2
case $(cat "$3/libprogram.so") in
  bad) exit 1 ;;
  crash) kill -KILL $$ ;;
esac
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
    CompileCache cache(root);
    Compilation compilation = cache.get(request);
    EXPECT_EQ(readFile(compilation.bundle), request.source);
    EXPECT_EQ(compilation.diagnostics, "a warning\n");
    return readFile(pathOf("runs")).size() > before;
  }

  void expectOneMiss() {
    EXPECT_TRUE(compiles());
    EXPECT_FALSE(compiles());
  }

  TemporaryFolder folder;
  std::string root = pathOf("cache/nested");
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

TEST_F(CacheTest, ADamagedEntryIsRebuilt) {
  expectOneMiss();
  std::vector<fs::path> files(fs::directory_iterator(root + "/bundles"), {});
  ASSERT_EQ(files.size(), 2u);
  for (const fs::path &file : files) {
    fs::resize_file(file, fs::file_size(file) - 1);
    expectOneMiss();
    fs::remove(file);
    expectOneMiss();
  }
}

TEST_F(CacheTest, OldEntriesAreRemovedAndOtherFilesKept) {
  expectOneMiss();
  write("cache/nested/bundles/notes", "");
  for (const fs::directory_entry &file :
       fs::directory_iterator(root + "/bundles"))
    fs::last_write_time(file, fs::last_write_time(file) -
                                  std::chrono::hours(31 * 24));
  request.source = "other";
  expectOneMiss();
  EXPECT_EQ(std::distance(fs::directory_iterator(root + "/bundles"), {}), 3);
}

TEST_F(CacheTest, AFolderThatIsUnusableOrNotPrivateIsNotUsed) {
  expectOneMiss();
  EXPECT_EQ(fs::status(root + "/bundles").permissions(), fs::perms::owner_all);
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
