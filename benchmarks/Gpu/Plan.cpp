//===- Plan.cpp - What the GPU's benchmark is to run ----------------------===//

#include "Plan.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>

using namespace bench;
using namespace bench::plan;

template <typename T>
static std::vector<T> readRest(std::istream &words) {
  if (!words)
    return {};
  std::vector<T> rest(std::istream_iterator<T>{words}, {});
  words.clear();
  return rest;
}

static void readBuffer(std::istream &words, Buffer &buffer) {
  std::string shape;
  words >> buffer.element >> shape;
  std::replace(shape.begin(), shape.end(), 'x', ' ');
  std::istringstream sizes(shape);
  buffer.sizes = readRest<int64_t>(sizes);
  if (buffer.role == "input")
    words >> buffer.bound;
  else if (buffer.role == "constant")
    words >> buffer.file;
}

static bool readDetail(const std::string &key, std::istream &words,
                       Side &side) {
  if (key == "launch") {
    Launch &launch = side.launches.emplace_back();
    words >> launch.kernel >> launch.x >> launch.y >> launch.z >>
        launch.threads;
    launch.arguments = readRest<std::string>(words);
  } else if (key == "equals") {
    words >> side.equals;
  } else if (key == "target") {
    words >> side.target;
  } else if (key == "needs") {
    words >> side.needs.emplace_back();
  } else if (key == "weights") {
    words >> side.weights >> side.weightsBound;
  } else {
    return false;
  }
  return true;
}

static bool readDetail(const std::string &key, std::istream &words, Case &one) {
  if (key == "rounds") {
    words >> one.rounds >> one.flushedBytes;
    return one.rounds > 0;
  }
  if (key == "side") {
    Side &side = one.sides.emplace_back();
    words >> side.name >> side.kind;
    side.arguments = readRest<std::string>(words);
    return true;
  }
  if (key == "input" || key == "constant" || key == "result" ||
      key == "scratch") {
    readBuffer(words, one.buffers.emplace_back(Buffer{key}));
    return true;
  }
  return !one.sides.empty() && readDetail(key, words, one.sides.back());
}

Plan plan::read(const std::string &path) {
  Plan plan;
  std::istringstream lines(readFile(path));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string key;
    words >> key;
    bool isKnown = true;
    if (key == "peers") {
      words >> plan.peers;
    } else if (key == "case") {
      Case &one = plan.cases.emplace_back();
      words >> one.name >> one.tolerance;
    } else {
      isKnown =
          !plan.cases.empty() && readDetail(key, words, plan.cases.back());
    }
    if (!isKnown || !words)
      throw std::runtime_error("the plan has the bad line '" + line + "'");
  }
  return plan;
}

std::string plan::readFile(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw std::runtime_error("cannot read '" + path + "'");
  return {std::istreambuf_iterator<char>(file), {}};
}
