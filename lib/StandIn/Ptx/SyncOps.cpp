//===- SyncOps.cpp - Barriers, and exchanges within a warp ----------------===//

#include "Decoder.h"

#include <algorithm>

using namespace ptx;
using Word = uint64_t;

/// Makes the instruction wait for the lanes in its last operand.
static void waitForMembers(Decoder &d) {
  require(d.take("sync"));
  d.instruction.kind = Instruction::Members;
  d.instruction.members = d.source(d.size() - 1);
}

static void offer(Decoder &d, Value value, Type type) {
  d.instruction.offer = [value, x = Extend(type)](Warp &warp, unsigned lane) {
    return x(warp[value][lane]);
  };
}

/// The lanes that run an instruction together with `lane`.
static Mask getMembers(const Warp &warp, unsigned lane) {
  return warp.members[lane] & warp.live;
}

/// Those of `lanes` whose offer is `value`.
static Mask findOffers(const Warp &warp, Mask lanes, Word value) {
  Mask found = 0;
  forEachLane(lanes, [&](unsigned lane) {
    found |= Mask(warp.offers[lane] == value) << lane;
  });
  return found;
}

/// `compute` gives a lane its result and its predicate.
template <typename Compute>
static Handler exchange(Value result, Flag flag, Compute compute) {
  return [=](Warp &warp, Mask lanes) {
    Mask holds = 0;
    forEachLane(lanes, [&](unsigned lane) {
      auto [value, truth] = compute(warp, lane);
      warp[result][lane] = value;
      holds |= Mask(truth) << lane;
    });
    warp.set(flag, lanes, holds);
  };
}

static Handler decodeShfl(Decoder &d) {
  // What a lane gets from one that does not take part.
  constexpr Word undefined = 0x7fedbeef;
  enum { Up, Down, Butterfly, Index };
  waitForMembers(d);
  d.instruction.needsAllMembers = true;
  int mode = d.takeOneOf({"up", "down", "bfly", "idx"});
  require(mode >= 0);
  offer(d, d.source(1), d.takeType());
  Value distances = d.source(2), limits = d.source(3);
  return exchange(
      d.result(), d.secondResultFlag(), [=](Warp &warp, unsigned own) {
        int lane = own, b = warp[distances][lane] & 31;
        int clamp = warp[limits][lane] & 31,
            segment = warp[limits][lane] >> 8 & 31;
        int limit = (lane & segment) | (clamp & ~segment);
        int from = mode == Up          ? lane - b
                   : mode == Down      ? lane + b
                   : mode == Butterfly ? lane ^ b
                                       : (lane & segment) | (b & ~segment);
        bool isInRange = mode == Up ? from >= limit : from <= limit;
        from = isInRange ? from : lane;
        return std::pair(getMembers(warp, lane) >> from & 1 ? warp.offers[from]
                                                            : undefined,
                         isInRange);
      });
}

static Handler decodeVote(Decoder &d) {
  enum { All, Any, Uniform, Ballot };
  waitForMembers(d);
  int mode = d.takeOneOf({"all", "any", "uni", "ballot"});
  require(mode >= 0);
  d.takeType();
  d.instruction.offer = [flag = d.flag(1)](Warp &warp, unsigned lane) {
    return warp.test(flag) >> lane & 1;
  };
  return exchange(mode == Ballot ? d.result() : sink,
                  mode == Ballot ? flagSink : d.resultFlag(d[0]),
                  [=](Warp &warp, unsigned lane) {
                    Mask members = getMembers(warp, lane),
                         yes = findOffers(warp, members, 1);
                    return std::pair(yes, mode == Any
                                              ? yes != 0
                                              : yes == members ||
                                                    (mode == Uniform && !yes));
                  });
}

static Handler decodeMatch(Decoder &d) {
  waitForMembers(d);
  int needsAll = d.takeOneOf({"any", "all"});
  require(needsAll >= 0);
  offer(d, d.source(1), d.takeType());
  return exchange(d.result(), d.secondResultFlag(),
                  [=](Warp &warp, unsigned lane) {
                    Mask members = getMembers(warp, lane),
                         same = findOffers(warp, members, warp.offers[lane]);
                    return std::pair(needsAll && same != members ? 0 : same,
                                     same == members);
                  });
}

static Handler decodeRedux(Decoder &d) {
  waitForMembers(d);
  int operation = d.takeOneOf({"add", "min", "max", "and", "or", "xor"});
  Type type = d.takeType();
  require(operation >= 0 && !type.isFloat());
  offer(d, d.source(1), type);
  return exchange(d.result(), flagSink, [=](Warp &warp, unsigned lane) {
    int64_t a = warp.offers[lane];
    forEachLane(getMembers(warp, lane) & ~(Mask(1) << lane),
                [&](unsigned from) {
                  int64_t b = warp.offers[from];
                  a = std::array{a + b, std::min(a, b), std::max(a, b),
                                 a & b, a | b,          a ^ b}[operation];
                });
    return std::pair(a, false);
  });
}

static Handler decodeElect(Decoder &d) {
  waitForMembers(d);
  return exchange(d.result(), d.secondResultFlag(),
                  [](Warp &warp, unsigned lane) {
                    unsigned leader = firstLane(getMembers(warp, lane));
                    return std::pair(leader, leader == lane);
                  });
}

static Handler decodeActivemask(Decoder &d) {
  d.takeType();
  return [result = d.result()](Warp &warp, Mask lanes) {
    forEachLane(lanes, [&](unsigned lane) { warp[result][lane] = lanes; });
  };
}

static void waitAt(Warp &warp, const Barrier &barrier, uint32_t phase,
                   const Handler *resume) {
  Path &path = *warp.path;
  path.state = Path::AtBarrier;
  path.barrier = &barrier;
  path.phase = phase;
  path.resume = resume;
}

/// Makes the instruction wait for all of its warp.
static void waitForWarp(Decoder &d, bool isAligned) {
  d.instruction.kind = isAligned ? Instruction::Aligned : Instruction::Members;
  d.instruction.members = d.linker.getConstant(allLanes);
}

static Handler decodeClusterBarrier(Decoder &d) {
  d.ignore({"release", "relaxed", "acquire"});
  waitForWarp(d, d.take("aligned"));
  if (d.take("arrive"))
    return [](Warp &warp, Mask lanes) {
      Cluster &cluster = warp.block.cluster;
      forEachLane(lanes, [&](unsigned lane) { ++warp.clusterPhases[lane]; });
      cluster.barrier.voters += __builtin_popcount(lanes);
      if (cluster.barrier.voters == cluster.liveThreads)
        cluster.barrier.release();
    };
  require(d.take("wait"));
  return [](Warp &warp, Mask lanes) {
    waitAt(warp, warp.block.cluster.barrier,
           warp.clusterPhases[firstLane(lanes)] - 1, nullptr);
  };
}

/// What gives a `bar.red` its result once all have arrived.
static Handler decodeBarrierResult(Decoder &d) {
  int operation = d.takeOneOf({"popc", "and", "or"});
  require(operation >= 0);
  d.takeType();
  return exchange(
      operation ? sink : d.result(), operation ? d.resultFlag(d[0]) : flagSink,
      [=](Warp &warp, unsigned) {
        const Barrier &barrier = *warp.path->barrier;
        uint32_t votes = barrier.lastVotes;
        return std::pair(votes, operation == 1 ? votes == barrier.lastVoters
                                               : votes != 0);
      });
}

static Handler decodeBarrier(Decoder &d) {
  if (d.take("warp")) {
    waitForMembers(d);
    return [](Warp &, Mask) {};
  }
  if (d.take("cluster"))
    return decodeClusterBarrier(d);
  d.ignore({"cta"});
  bool isAligned =
      d.take("aligned") || getMnemonic(*d.instruction.statement) == "bar";
  waitForWarp(d, isAligned);
  enum { Sync, Arrive, Reduce };
  int mode = d.takeOneOf({"sync", "arrive", "red"});
  require(mode >= 0);
  size_t first = mode == Reduce;
  Value number = d.source(first);
  Value count =
      d.size() > 2 * first + 1 ? d.source(first + 1) : d.linker.getConstant(0);
  Flag vote = mode == Reduce ? d.flag(d.size() - 1) : Flag();
  Handler resume = mode == Reduce ? decodeBarrierResult(d) : nullptr;
  return [=, self = &d.instruction](Warp &warp, Mask lanes) {
    unsigned lane = firstLane(lanes);
    uint32_t index = warp[number][lane], wanted = warp[count][lane];
    if (index >= warp.block.barriers.size() || wanted % warpSize)
      fail(Fault::Instruction, lane, "there is no barrier ", index, " for ",
           wanted, " threads");
    Barrier &barrier = warp.block.barriers[index];
    if (isAligned && !wanted && barrier.aligned && barrier.aligned != self)
      fail(Fault::Other, lane,
           "it waits at this barrier, and never reaches the one at ",
           describe(*warp.worker.program.module, *barrier.aligned->statement),
           ", where others wait");
    if (isAligned && !wanted)
      barrier.aligned = self;
    barrier.wanted = wanted;
    barrier.voters += __builtin_popcount(lanes);
    barrier.votes += __builtin_popcount(lanes & warp.test(vote));
    if (mode != Arrive)
      waitAt(warp, barrier, barrier.phase, &resume);
    // The warp's paths come one after another, and it counts after the last.
    if (std::any_of(warp.paths.begin(), warp.paths.end(), [](const Path &path) {
          return path.state == Path::AtSync;
        }))
      return;
    barrier.warps |= Mask(1) << warp.index;
    warp.block.tryRelease(barrier);
  };
}

const Decoders &ptx::getSyncDecoders() {
  static const Decoders decoders = {{"activemask", decodeActivemask},
                                    {"bar", decodeBarrier},
                                    {"barrier", decodeBarrier},
                                    {"elect", decodeElect},
                                    {"match", decodeMatch},
                                    {"redux", decodeRedux},
                                    {"shfl", decodeShfl},
                                    {"vote", decodeVote}};
  return decoders;
}
