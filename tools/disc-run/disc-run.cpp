//===- disc-run.cpp - Compiles and runs a program -------------------------===//

#include "disc-run/Runner.h"
#include "disc-run/Signals.h"

int main(int argc, char **argv) {
  disc_ral::runner::prepareProcess();
  return disc_ral::runner::runCommand({argv + (argc > 0), argv + argc});
}
