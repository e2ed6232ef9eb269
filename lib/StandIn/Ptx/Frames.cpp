//===- Frames.cpp - The registers and local memory of a call --------------===//

#include "Warp.h"

#include <algorithm>

using namespace ptx;

/// What a register or a local byte holds before it is written. It is a NaN in
/// each format, and no address.
static constexpr uint64_t poison = 0x7ffd7ffd7ffd7ffd;
/// Keeps null, and small offsets from it, out of every variable.
static constexpr uint64_t firstLocalAddress = 256;
/// A recursive call takes at least this on hardware, beside its variables.
static constexpr uint64_t callBytes = 8;

uint64_t Warp::push(unsigned lane, uint64_t address, uint64_t size,
                    uint64_t charge) {
  Stack &stack = stacks[lane];
  uint64_t limit = worker.launch.stackBytes;
  uint64_t charged = stack.charges.empty() ? 0 : stack.charges.back().second;
  if (charge > limit - charged)
    fail(Fault::Stack, lane, "the thread's stack of ", limit,
         " bytes overflows");
  stack.charges.emplace_back(address, charged + charge);
  stack.top = address + size;
  stack.bytes.resize(std::max<size_t>(stack.bytes.size(), stack.top));
  std::fill_n(stack.bytes.begin() + address, size, char(poison));
  return address;
}

void Warp::popTo(unsigned lane, uint64_t address) {
  Stack &stack = stacks[lane];
  while (!stack.extents.empty() && stack.extents.back().begin >= address)
    stack.extents.pop_back();
  while (!stack.charges.empty() && stack.charges.back().first >= address)
    stack.charges.pop_back();
  stack.top = std::max(std::min(stack.top, address), firstLocalAddress);
}

void Warp::enter(const Routine &routine, uint32_t returnTo) {
  std::vector<Frame> &frames = path->frames;
  bool isRecursive =
      std::any_of(frames.begin(), frames.end(), [&](const Frame &frame) {
        return frame.routine == &routine;
      });
  Frame frame{&routine, returnTo, 0, 0};
  if (!frames.empty()) {
    const Frame &caller = frames.back();
    frame.firstValue = caller.firstValue + caller.routine->numValues;
    frame.firstFlag = caller.firstFlag + caller.routine->numFlags;
  }
  // Paths in different functions share slots, but each has its own lanes.
  values.resize(
      std::max<size_t>(values.size(), frame.firstValue + routine.numValues));
  allFlags.resize(
      std::max<size_t>(allFlags.size(), frame.firstFlag + routine.numFlags));
  frames.push_back(frame);
  select(*path);

  Mask lanes = path->lanes;
  set(Flag(), lanes, 0);
  for (uint32_t slot = 0; slot < routine.numLasting; ++slot) {
    Lanes &value = (*this)[{Value::Frame, slot}];
    forEachLane(lanes, [&](unsigned lane) { value[lane] = poison; });
  }
  const Function &function = *routine.function;
  if (frames.size() > 1 || function.frameBytes)
    forEachLane(lanes, [&](unsigned lane) {
      uint64_t base = (stacks[lane].top + function.frameAlignment - 1) &
                      -function.frameAlignment;
      (*this)[framePointer][lane] =
          push(lane, base, std::max<uint64_t>(function.frameBytes, 1),
               isRecursive ? callBytes + function.localBytes : 0);
      for (const Extent &extent : function.frame)
        stacks[lane].extents.push_back({base + extent.begin, extent.size});
    });
  path->pc = routine.start;
}

void Warp::leave() {
  forEachLane(path->lanes,
              [&](unsigned lane) { popTo(lane, (*this)[framePointer][lane]); });
  path->pc = path->frames.back().returnTo;
  path->frames.pop_back();
  while (!path->joins.empty() && path->joins.back().depth > path->frames.size())
    path->joins.pop_back();
  select(*path);
}
