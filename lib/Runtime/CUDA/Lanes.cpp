//===- Lanes.cpp - An execution's streams and their order -----------------===//

#include "CUDA/Lanes.h"

#include <algorithm>

using namespace disc_ral::runtime;

CUstream Lanes::createStream() const {
  // Non-blocking, so that the application's default stream does not wait on it.
  CUstream stream = nullptr;
  driver.check(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING),
               "create a CUDA stream");
  return stream;
}

void Lanes::record(CUevent &event, CUstream stream) const {
  if (!event) {
    CUevent created = nullptr;
    driver.check(driver.cuEventCreate(&created, CU_EVENT_DISABLE_TIMING),
                 "create a CUDA event");
    event = created;
  }
  driver.check(driver.cuEventRecord(event, stream), "record a CUDA event");
}

void Lanes::waitForEvent(CUstream stream, CUevent event) const {
  driver.check(driver.cuStreamWaitEvent(stream, event, 0),
               "make a CUDA stream wait for an event");
}

void Lanes::open() { lanes[0].stream = given ? given : createStream(); }

void Lanes::close() noexcept {
  if (marked)
    driver.cuEventDestroy(marked);
  for (const Lane &lane : lanes) {
    if (lane.event)
      driver.cuEventDestroy(lane.event);
    if (lane.stream && lane.stream != given)
      driver.cuStreamDestroy(lane.stream);
  }
}

/// A token from before a change of device is finished, and may name any time.
int64_t Lanes::timeOf(Token token) const {
  return std::min(token / int64_t(maxLanes), tipOf(laneOf(token)));
}

bool Lanes::follows(size_t lane, Token token) const {
  size_t source = laneOf(token);
  return timeOf(token) <=
         std::max(lanes[lane].follows[source], lanes[source].finished);
}

void Lanes::order(size_t lane, Token token) {
  if (follows(lane, token))
    return;
  Lane &target = lanes[lane], &source = lanes[laneOf(token)];
  record(source.event, source.stream);
  waitForEvent(target.stream, source.event);
  for (size_t other = 0; other < numLanes; ++other)
    target.follows[other] =
        std::max(target.follows[other], source.follows[other]);
}

size_t Lanes::chooseLane(const Token *tokens, size_t count) {
  // A chain stays on its lane.
  for (size_t index = 0; index < count; ++index)
    if (size_t lane = laneOf(tokens[index]);
        lane && lane < numLanes && tokens[index] == endOf(lane))
      return lane;
  // The new work follows the main lane anyway, and so all that it follows.
  for (size_t lane = 1; lane < numLanes; ++lane)
    if (follows(0, endOf(lane)))
      return lane;
  if (numLanes < maxLanes) {
    lanes[numLanes].stream = createStream();
    return numLanes++;
  }
  size_t oldest = 1;
  for (size_t lane = 2; lane < numLanes; ++lane)
    if (tipOf(lane) < tipOf(oldest))
      oldest = lane;
  return oldest;
}

Lanes::Token Lanes::beginAsync(const Token *tokens, size_t count) {
  current = 0;
  size_t lane = chooseLane(tokens, count);
  // This also takes the lane into a capture, so it comes first. From then on
  // the lane must be joined and drained, even if the other waits fail.
  order(lane, endOf(0));
  pending = mustJoin = true;
  lanes[lane].follows[lane] = ++clock;
  for (size_t index = 0; index < count; ++index)
    order(lane, tokens[index]);
  current = lane;
  return getLatest();
}

/// The token is given out already, so it covers this work even after a wait.
CUstream Lanes::resumeSideLane() {
  Lane &lane = lanes[current];
  lane.finished = std::min(lane.finished, tipOf(current) - 1);
  pending = mustJoin = true;
  return lane.stream;
}

void Lanes::join() {
  for (size_t lane = 1; lane < numLanes; ++lane) {
    if (follows(0, endOf(lane)))
      continue;
    lanes[0].follows[0] = ++clock;
    order(0, endOf(lane));
  }
  mustJoin = false;
}

void Lanes::mark() {
  if (!given || !pending)
    return;
  record(marked, given);
  isMarked = true;
}

void Lanes::followCaller() {
  if (!given)
    return;
  if (given == CU_STREAM_PER_THREAD && pending && isMarked)
    waitForEvent(given, marked);
  forWork();
}

void Lanes::waitForMark() {
  if (!isMarked)
    return;
  CUstream spare = createStream();
  if (driver.cuStreamWaitEvent(spare, marked, 0) == CUDA_SUCCESS)
    driver.cuStreamSynchronize(spare);
  driver.cuStreamDestroy(spare);
}

CUresult Lanes::waitFor(Token token) noexcept {
  const Lane &lane = lanes[laneOf(token)];
  if (timeOf(token) <= lane.finished)
    return CUDA_SUCCESS;
  if (CUresult result = driver.cuStreamSynchronize(lane.stream))
    return result;
  pending = false;
  for (size_t other = 0; other < numLanes; ++other) {
    lanes[other].finished =
        std::max(lanes[other].finished, lane.follows[other]);
    pending |= lanes[other].finished < tipOf(other);
  }
  return CUDA_SUCCESS;
}

CUresult Lanes::waitForAll() noexcept {
  CUresult first = CUDA_SUCCESS;
  for (size_t lane = 0; lane < numLanes; ++lane)
    if (CUresult result = waitFor(endOf(lane)); !first)
      first = result;
  return first;
}

void Lanes::abandon() noexcept {
  for (size_t lane = 0; lane < numLanes; ++lane)
    lanes[lane].finished = tipOf(lane);
  pending = mustJoin = false;
}
