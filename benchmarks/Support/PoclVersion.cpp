//===- PoclVersion.cpp - Prints the version of the PoCL in use ------------===//

#include "Support/OpenCL.h"

using namespace disc_ral::bench;

int main(int argc, char **argv) {
  return runProgram(argc, argv, [](const Settings &settings) {
    Record().add("version", ClDevice(settings).getDriverVersion()).print();
  });
}
