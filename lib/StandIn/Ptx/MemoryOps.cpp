//===- MemoryOps.cpp - Loads, stores and asynchronous copies --------------===//

#include "Access.h"
#include "Decoder.h"

#include <algorithm>
#include <atomic>

using namespace ptx;

/// Each access is seen in order here, and there is no cache.
static void ignoreHints(Decoder &d) {
  d.ignore({"weak", "volatile", "relaxed", "acquire", "release", "acq_rel",
            "sc", "cta", "cluster", "gpu", "sys", "nc", "ca", "cg", "cs", "lu",
            "cv", "wb", "wt"});
  while (!d.takePrefixed("L1::").empty() || !d.takePrefixed("L2::").empty())
    continue;
}

static Access takeAccess(Decoder &d, Access::Use use, Type type, size_t count) {
  ignoreHints(d);
  require(count == size_t(1) << (d.takeOneOf({"v2", "v4", "v8"}) + 1));
  return {d.takeSpace(), use, unsigned(type.getBytes() * count)};
}

static Handler decodeLoad(Decoder &d) {
  Type type = d.takeType();
  std::vector<Value> results = d.results();
  Access access = takeAccess(d, Access::Read, type, results.size());
  Address address = d.address(d[1], access.space);
  Extend extend({type.kind, uint8_t(8 * type.getBytes())});
  const Variable *variable =
      d[1].kind == Term::Address ? d.findVariable(d[1].items[0]) : nullptr;
  bool isUniform = variable && !variable->isInFrame;
  return withWord(type.getBytes(), [&](auto zero) -> Handler {
    using Word = decltype(zero);
    if (isUniform && results.size() == 1)
      return [=, result = results[0]](Warp &warp, Mask lanes) {
        Lanes &out = warp[result];
        uint64_t value = extend(load<Word>(reinterpret_cast<uintptr_t>(
            locate(warp, firstLane(lanes), access, address.offset))));
        forEachLane(lanes, [&](unsigned lane) { out[lane] = value; });
      };
    return [=](Warp &warp, Mask lanes) {
      Lanes hosts = warp.compute(address);
      locate(warp, lanes, access, hosts);
      Extend own = extend;
      for (size_t index = 0; index < results.size(); ++index) {
        Lanes &out = warp[results[index]];
        forEachLane(lanes, [&](unsigned lane) {
          out[lane] = own(load<Word>(hosts[lane] + index * sizeof(Word)));
        });
      }
    };
  });
}

static Handler decodeStore(Decoder &d) {
  Type type = d.takeType();
  std::vector<Value> sources = d.sources(1, type);
  Access access = takeAccess(d, Access::Write, type, sources.size());
  Address address = d.address(d[0], access.space);
  return withWord(type.getBytes(), [&](auto zero) -> Handler {
    using Word = decltype(zero);
    return [=](Warp &warp, Mask lanes) {
      Lanes hosts = warp.compute(address);
      locate(warp, lanes, access, hosts);
      warp.hasStored = true;
      for (size_t index = 0; index < sources.size(); ++index) {
        const Lanes &in = warp[sources[index]];
        forEachLane(lanes, [&](unsigned lane) {
          store<Word>(hosts[lane] + index * sizeof(Word), in[lane]);
        });
      }
    };
  });
}

static Handler decodeFence(Decoder &d) {
  ignoreHints(d);
  d.ignore({"gl"});
  return
      [](Warp &, Mask) { std::atomic_thread_fence(std::memory_order_seq_cst); };
}

static Handler decodeHint(Decoder &d) {
  ignoreHints(d);
  d.ignore({"L1", "L2", "fractional", "b64", "u32"});
  d.takeSpace();
  return [](Warp &, Mask) {};
}

/// A copy arrives only when its thread waits for it, which is the latest that
/// the ISA allows.
static Handler decodeCopyWait(Decoder &d, bool commits) {
  uint64_t allowed = commits ? 0 : d.integer(0);
  return [=](Warp &warp, Mask lanes) {
    forEachLane(lanes, [&](unsigned lane) {
      std::vector<PendingCopy> &copies = warp.copies[lane];
      uint32_t numGroups = warp.copyGroups[lane] += commits;
      auto copy = copies.begin();
      for (; copy != copies.end() && numGroups - copy->group > allowed; ++copy)
        std::memcpy(locate(warp, lane,
                           {Space::Shared, Access::Deliver, copy->size},
                           copy->to),
                    copy->bytes.data(), copy->size);
      copies.erase(copies.begin(), copy);
    });
  };
}

static Handler decodeCopy(Decoder &d) {
  require(d.take("async"));
  if (d.take("commit_group"))
    return [](Warp &warp, Mask lanes) {
      forEachLane(lanes, [&](unsigned lane) { ++warp.copyGroups[lane]; });
    };
  if (int wait = d.takeOneOf({"wait_group", "wait_all"}); wait >= 0)
    return decodeCopyWait(d, /*commits=*/wait == 1);

  bool hasPolicy = d.take("L2::cache_hint");
  ignoreHints(d);
  require(d.takeSpace() == Space::Shared && d.takeSpace() == Space::Global);
  Address to = d.address(d[0], Space::Shared),
          from = d.address(d[1], Space::Global);
  unsigned size = d.integer(2);
  require(size == 4 || size == 8 || size == 16);
  // The fourth operand is the source's size, or says to ignore the source.
  const Term &last = d[d.size() - hasPolicy > 3 ? 3 : 2];
  bool isFlag =
      last.kind == Term::Register &&
      d.routine.function->registers[last.index].kind == Type::Predicate;
  Flag ignores = isFlag ? d.flag(last) : Flag();
  Value sizes = d.source(isFlag ? d[2] : last);
  return [=](Warp &warp, Mask lanes) {
    Lanes targets = warp.compute(to), sources = warp.compute(from),
          hosts = targets;
    locate(warp, lanes, {Space::Shared, Access::Reserve, size}, hosts);
    std::array<Mask, 17> bySize = {};
    forEachLane(lanes, [&](unsigned lane) {
      uint32_t wanted = warp.test(ignores) >> lane & 1 ? 0 : warp[sizes][lane];
      if (wanted > size)
        fail(Fault::Instruction, lane, "it reads ", wanted,
             " bytes for a copy of ", size);
      bySize[wanted] |= Mask(1) << lane;
      warp.copies[lane].push_back(
          {targets[lane], size, warp.copyGroups[lane], {}});
    });
    for (unsigned bytes = 1; bytes <= size; ++bytes) {
      if (!bySize[bytes])
        continue;
      locate(warp, bySize[bytes], {Space::Global, Access::Read, bytes, size},
             sources);
      forEachLane(bySize[bytes], [&](unsigned lane) {
        std::memcpy(warp.copies[lane].back().bytes.data(),
                    reinterpret_cast<char *>(sources[lane]), bytes);
      });
    }
  };
}

static Handler decodeAlloca(Decoder &d) {
  Type type = d.takeType();
  Value result = d.result(), size = d.source(1);
  uint64_t alignment = d.size() > 2 ? std::max<uint64_t>(d.integer(2), 8) : 8;
  return [=](Warp &warp, Mask lanes) {
    forEachLane(lanes, [&](unsigned lane) {
      Stack &stack = warp.stacks[lane];
      uint64_t bytes = Extend(type)(warp[size][lane]);
      uint64_t address = warp.push(
          lane, alignExactly(stack.top + 16, alignment), bytes, bytes);
      stack.extents.push_back({warp[result][lane] = address, bytes});
    });
  };
}

static Handler decodeStackSave(Decoder &d) {
  d.takeType();
  return [result = d.result()](Warp &warp, Mask lanes) {
    forEachLane(lanes, [&](unsigned lane) {
      warp[result][lane] = warp.stacks[lane].top;
    });
  };
}

static Handler decodeStackRestore(Decoder &d) {
  d.takeType();
  return [top = d.source(0)](Warp &warp, Mask lanes) {
    forEachLane(lanes, [&](unsigned lane) {
      warp.popTo(lane, uint32_t(warp[top][lane]));
    });
  };
}

const Decoders &ptx::getMemoryDecoders() {
  static const Decoders decoders = {{"alloca", decodeAlloca},
                                    {"cp", decodeCopy},
                                    {"createpolicy", decodeHint},
                                    {"fence", decodeFence},
                                    {"ld", decodeLoad},
                                    {"ldu", decodeLoad},
                                    {"membar", decodeFence},
                                    {"nanosleep", decodeHint},
                                    {"prefetch", decodeHint},
                                    {"prefetchu", decodeHint},
                                    {"st", decodeStore},
                                    {"stackrestore", decodeStackRestore},
                                    {"stacksave", decodeStackSave}};
  return decoders;
}
