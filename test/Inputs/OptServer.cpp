//===- OptServer.cpp - Runs the optimizer many times, and starts once -----===//
//
// Each line of the input has the arguments of one run, with tabs between them.
// The answer is a line with its status. Each run is a new process, which knows
// nothing of the others, but is spared the loading of MLIR.
//
//===----------------------------------------------------------------------===//

#include "disc-ral/Pipelines/Pipelines.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

#include <iostream>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;

static int run(std::string &line, char *program, DialectRegistry &registry) {
  SmallVector<char *> arguments{program};
  for (char *rest = line.data(); rest;)
    arguments.push_back(strsep(&rest, "\t"));
  return failed(MlirOptMain(arguments.size(), arguments.data(), "", registry));
}

int main(int, char **argv) {
  registerAllPasses();
  disc_ral::registerPassesAndPipelines();
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllGPUToLLVMIRTranslations(registry);
  disc_ral::registerDialect(registry);

  for (std::string line; std::getline(std::cin, line);) {
    pid_t child = fork();
    if (child == 0)
      _exit(run(line, argv[0], registry));
    int status = 1;
    if (child > 0)
      waitpid(child, &status, 0);
    std::cout << status << std::endl;
  }
}
