//===- OptionsTest.cpp - disc-run's command line --------------------------===//

#include "disc-run/Options.h"
#include "Support/Testing.h"

using namespace disc_ral::runner;
using namespace disc_ral::test;
using Strings = std::vector<std::string>;

TEST(OptionsTest, ParsesBothSpellingsAndRefusesMistakes) {
  Options options = Options::parse(
      {"--input=i32=7", "-", "--input", "f32=1", "--threads", "3"});
  EXPECT_EQ(options.inputs, (std::vector<std::string>{"i32=7", "f32=1"}));
  EXPECT_EQ(options.file, "-");
  EXPECT_EQ(options.threads, 3);
  EXPECT_ERROR(Options::parse({}), "no file to run");
  EXPECT_ERROR(Options::parse({"a", "b"}), "more than one file");
  EXPECT_ERROR(Options::parse({"a", "--entry"}), "--entry needs a value");
  EXPECT_ERROR(Options::parse({"a", "--fast"}), "unknown option '--fast'");
  EXPECT_ERROR(Options::parse({"a", "--device", "tpu"}),
               "unknown device 'tpu'");
  for (const char *threads : {"0", "-1", "2x", "99999999999"})
    EXPECT_ERROR(Options::parse({"a", "--threads", threads}),
                 "positive integer");
}

TEST(OptionsTest, OnlyWholeNamesAreFlags) {
  for (std::string word : {"--thread", "--desc", "--d", "-entry", "-gh", "-O",
                           "-O22", "--g", "--O2", "-:"})
    EXPECT_ERROR(Options::parse({"a", word, "1"}),
                 "unknown option '" + word + "'");
  EXPECT_ERROR(Options::parse({"a", "--thread"}), "unknown option '--thread'");
  for (std::string name : {"--describe", "-g", "-O2"})
    EXPECT_ERROR(Options::parse({"a", name + "="}), name + " takes no value");
  EXPECT_ERROR(Options::parse({"a", "--entry="}), "--entry needs a value");
}

TEST(OptionsTest, ValuesAndFilesMayLookLikeFlags) {
  Options options = Options::parse(
      {"--entry", "--help", "--input", "--", "--", "--describe"});
  EXPECT_EQ(options.entry, "--help");
  EXPECT_EQ(options.inputs, Strings{"--"});
  EXPECT_EQ(options.file, "--describe");
  EXPECT_FALSE(options.help || options.describe);
}

TEST(OptionsTest, TheHelpNamesEachValueAndFitsATerminal) {
  EXPECT_TRUE(Options::parse({"-h"}).help);
  std::string help = Options::usage();
  for (const char *part : {"\n  --entry NAME  ", "\n  -O0-3  ",
                           "\n  --dump-dir DIR  ", "third call of that name\n"})
    EXPECT_CONTAINS(help, part);
  for (size_t start = 0; start < help.size();
       start = help.find('\n', start) + 1)
    EXPECT_LE(help.find('\n', start) - start, 80u);
}
