//===- Lanes.h - An execution's streams and their order ---------*- C++ -*-===//
//
// Lane 0 takes synchronous work, and side lanes take asynchronous work. A token
// is a lane and a time on it, so it needs no storage. Each lane knows how far
// it follows the others, and an event is used only to add an order that is new.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_RUNTIME_CUDA_LANES_H
#define DISC_RAL_RUNTIME_CUDA_LANES_H

#include "CUDA/Driver.h"

#include <array>

namespace disc_ral::runtime {

/// Every function needs the CUDA context to be current.
class Lanes {
public:
  using Token = int64_t;

  /// `given` is the caller's stream, or null.
  Lanes(const Driver &driver, CUstream given) : driver(driver), given(given) {}
  void open();
  void close() noexcept;

  bool isCallers() const { return given != nullptr; }
  CUstream getMain() const { return lanes[0].stream; }
  /// Whether any work may be unfinished.
  bool isPending() const { return pending; }

  /// The stream for an operation that is about to be queued.
  CUstream forWork() {
    if (current)
      return resumeSideLane();
    if (mustJoin)
      join();
    pending = true;
    lanes[0].follows[0] = ++clock;
    return lanes[0].stream;
  }
  /// Stands for the operation that `forWork` was last asked for.
  Token getLatest() const { return tipOf(current) * maxLanes + current; }
  /// Whether an operation queued now would follow `token`.
  bool follows(Token token) const { return follows(current, token); }

  Token beginAsync(const Token *tokens, size_t count);
  void endAsync() noexcept { current = 0; }
  /// Makes the main stream follow all work.
  void join();

  // These do nothing unless the main stream is the caller's.
  /// Remembers the main stream's end. The handle may not lead there later: the
  /// stream may be capturing by then, or be another thread's.
  void mark();
  /// Counts what the caller has queued as work, and makes it follow the mark.
  void followCaller();
  /// Waits for the mark, without touching the main stream.
  void waitForMark();

  // These return the first failure, for the caller to explain.
  CUresult waitFor(Token token) noexcept;
  CUresult waitForAll() noexcept;
  /// After a failed wait: counts all work as finished.
  void abandon() noexcept;

private:
  static constexpr size_t maxLanes = 8;

  struct Lane {
    CUstream stream = nullptr;
    /// Recorded anew for each use, since a wait takes the event as it then is.
    CUevent event = nullptr;
    /// Per lane, the latest time that this one's end follows.
    std::array<int64_t, maxLanes> follows = {};
    /// The latest time that the host has seen finish.
    int64_t finished = 0;
  };

  static size_t laneOf(Token token) { return uint64_t(token) % maxLanes; }
  int64_t tipOf(size_t lane) const { return lanes[lane].follows[lane]; }
  Token endOf(size_t lane) const { return tipOf(lane) * maxLanes + lane; }
  int64_t timeOf(Token token) const;
  bool follows(size_t lane, Token token) const;
  void order(size_t lane, Token token);
  size_t chooseLane(const Token *tokens, size_t count);
  CUstream resumeSideLane();
  CUstream createStream() const;
  void record(CUevent &event, CUstream stream) const;
  void waitForEvent(CUstream stream, CUevent event) const;

  const Driver &driver;
  CUstream given;
  std::array<Lane, maxLanes> lanes;
  CUevent marked = nullptr;
  bool isMarked = false;
  size_t numLanes = 1;
  size_t current = 0;
  int64_t clock = 0;
  bool pending = false;
  bool mustJoin = false;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CUDA_LANES_H
