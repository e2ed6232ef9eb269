//===- CommandTest.cpp - disc-run as a process ----------------------------===//

#include "Host/Files.h"
#include "Support/Testing.h"

#include <filesystem>

using namespace disc_ral::host;
using namespace disc_ral::test;
using disc_ral::runtime::concat;

namespace {
struct CommandTest : ::testing::Test {
  /// Runs a shell command in `folder`, where `run` is disc-run on the kernel
  /// bundle. Returns what it printed, then its exit status.
  std::string shell(const std::string &command) const {
    std::string script = concat("cd '", folder.getPath(),
                                "'; run() { '" DISC_RAL_RUN
                                "' '" DISC_RAL_KERNEL_BUNDLE "' \"$@\"; }; (",
                                command, ") 2>&1; echo status $?");
    // NOLINTNEXTLINE(bugprone-command-processor): redirections are the subject.
    FILE *pipe = popen(script.c_str(), "r");
    std::string output;
    for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;)
      output += char(letter);
    pclose(pipe);
    return output;
  }

  TemporaryFolder folder;
  std::string good = "run --device cpu --input 2xf32=1,2.5 --input i32=0";
};
} // namespace

TEST_F(CommandTest, ResultsAreSavedOrPrinted) {
  EXPECT_EQ(shell(good), "2xf32=2,3.5\ni32=0\nstatus 0\n");
  EXPECT_EQ(shell(good + " --output a.npy"), "i32=0\nstatus 0\n");
  EXPECT_EQ(shell("cp a.npy c.npy; ln -s a.npy link.npy; run --device cpu "
                  "--input c.npy --input "
                  "ui32=7 --output link.npy --output b.npy; test -L link.npy"),
            "status 0\n");
  EXPECT_EQ(shell("run --device cpu --input a.npy --input b.npy"),
            "2xf32=4,5.5\ni32=7\nstatus 0\n");
}

TEST_F(CommandTest, MistakesAreNamed) {
  std::pair<std::string, const char *> cases[] = {
      {"run --device cpu --input i32=0",
       "'main' takes 2 arguments (TYPE, TYPE), but got 1"},
      {good + " --output a --output b --output c",
       "has 2 results, but --output was given 3 times"},
      {good + " --entry f", "no entry 'f'; choose among 'main'"},
      {good + " --load ./absent.so", "cannot open './absent.so'"},
      {"run --device cpu --input 1xf64=1 --input i32=0",
       "argument 0 of 'main': expected TYPE, got memref<1xf64>"},
      {"run --input i32=0 --input absent.npy",
       "input 1 (absent.npy): cannot read"},
      {"run --device cpu --input 0xf32= --input i32=1",
       "the program crashed: an integer division"}};
  for (const auto &[command, message] : cases) {
    std::string output = shell(command);
    EXPECT_CONTAINS(output, message);
    EXPECT_CONTAINS(output, "\nstatus 1\n");
  }
}

TEST_F(CommandTest, AnOutputThatCannotBeWrittenIsAnError) {
  std::string error = "disc-run: error: cannot write to standard output: ";
  EXPECT_EQ(shell(good + " >&-"), error + "Bad file descriptor\nstatus 1\n");
  EXPECT_EQ(shell(good + " > /dev/full"),
            error + "No space left on device\nstatus 1\n");
  // The pipe's only reader is closed before disc-run starts.
  EXPECT_EQ(shell("mkfifo pipe; exec 3<> pipe 4> pipe 3<&-; rm pipe; " + good +
                  " >&4"),
            error + "Broken pipe\nstatus 1\n");

  EXPECT_CONTAINS(shell(good + " --output a.npy --output absent/b.npy"),
                  "cannot write 'absent/b.npy'");
  EXPECT_CONTAINS(shell("ulimit -f 0; " + good + " --output a.npy"),
                  "File too large\nstatus 1\n");
  EXPECT_TRUE(std::filesystem::is_empty(folder.getPath()));
}

#ifdef DISC_RAL_HAS_STANDIN
TEST_F(CommandTest, TheStandInIsDrivenByItsEnvironment) {
  auto onCuda = [&](const std::string &variables, int mode = 0) {
    return shell(concat(
        "export LD_LIBRARY_PATH='" DISC_RAL_STANDIN_FOLDER "' ", variables,
        "; run --device cuda --input 1xf32=1 --input i32=", mode));
  };
  EXPECT_EQ(onCuda("DISC_RAL_STANDIN_LOG=log"), "1xf32=2\ni32=0\nstatus 0\n");
  EXPECT_CONTAINS(readFile(folder.getPath() + "/log"),
                  "cuMemcpyAsync\ncuLaunchKernel\ncuStreamSynchronize\n");

  EXPECT_CONTAINS(onCuda("", 2), "the host touched device memory\nstatus 86");
  EXPECT_CONTAINS(onCuda("DISC_RAL_STANDIN_FAIL=cuMemcpyAsync:1"),
                  "cannot copy memory: CUDA_ERROR_UNKNOWN (the cause is "
                  "unknown)\nstatus 1");
  EXPECT_CONTAINS(onCuda("DISC_RAL_STANDIN_ARCH=75"), "on this sm_75 GPU");
  EXPECT_CONTAINS(onCuda("DISC_RAL_STANDIN_DEVICES=0"),
                  "CUDA is not available");
}
#endif
