//===- Cold.cpp - Builds and runs one OpenCL kernel -----------------------===//
//
// The whole process is timed. It takes the number of `blocks`, and lists that
// are separated by commas: each buffer's `lengths`, the `scalars`, and the
// `extents`. A buffer's element i is i % 7, and the last buffer is printed.
//
//===----------------------------------------------------------------------===//

#include "Support/OpenCL.h"

using namespace disc_ral::bench;

static std::vector<float> getList(const Settings &settings, const char *key) {
  std::vector<float> list;
  std::istringstream text(settings.getText(key));
  for (std::string item; std::getline(text, item, ',');)
    list.push_back(std::stof(item));
  return list;
}

static void run(const Settings &settings) {
  ClDevice device(settings);
  ClKernel kernel(device, settings.getText("sources"),
                  settings.getText("kernel"), "-Dindex_t=int");
  std::vector<float> lengths = getList(settings, "lengths"), data;
  for (float length : lengths) {
    data.resize(size_t(length));
    for (size_t i = 0; i < data.size(); ++i)
      data[i] = float(i % 7);
    kernel.addBuffer(data.data(), data.size() * sizeof(float));
  }
  for (float scalar : getList(settings, "scalars"))
    kernel.addScalar(scalar);
  for (float extent : getList(settings, "extents"))
    kernel.addScalar(int32_t(extent));
  kernel.enqueue({size_t(settings.getNumber("blocks")), 1, 1});
  kernel.readBuffer(lengths.size() - 1, data.data(),
                    data.size() * sizeof(float));

  std::ostringstream result;
  for (float value : data)
    result << value << ' ';
  Record().add("result", result.str()).print();
}

int main(int argc, char **argv) { return runProgram(argc, argv, run); }
