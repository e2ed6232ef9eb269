//===- Main.cpp - Runs the tests of one bundle ----------------------------===//

#include "Application.h"

#include <gtest/gtest.h>

const char *disc_ral::test::bundle;

int main(int argc, char **argv) {
  ::testing::InitGoogleTest(&argc, argv);
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s BUNDLE\n", argv[0]);
    return 1;
  }
  disc_ral::test::bundle = argv[1];
  return RUN_ALL_TESTS();
}
