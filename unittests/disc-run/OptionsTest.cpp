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
