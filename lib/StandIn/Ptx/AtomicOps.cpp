//===- AtomicOps.cpp - Atomic updates of memory ---------------------------===//

#include "Access.h"
#include "Decoder.h"
#include "Floats.h"

using namespace ptx;
using Word = uint64_t;

/// The new value, from the old one, the sources, and whether it is in global
/// memory.
using Update = std::function<Word(Word, Word, Word, bool)>;

enum Operation { Add, Min, Max, And, Or, Xor, Inc, Dec, Exch, Cas };

static Update makeFloatUpdate(Operation operation, Type type) {
  require(operation <= Max);
  return [=](Word old, Word b, Word, bool isGlobal) {
    // An f32 addition flushes subnormals, but only in global memory.
    FloatMode mode{type.format, type.is(f32Format) && isGlobal};
    Word result = 0;
    for (unsigned shift = 0; shift < 8 * type.getBytes(); shift += type.bits) {
      double x = mode.read(old >> shift), y = mode.read(b >> shift);
      result |= mode.write(operation == Add   ? x + y
                           : operation == Max ? pickExtreme<true>(x, y)
                                              : pickExtreme<false>(x, y))
                << shift;
    }
    return result;
  };
}

static Update makeUpdate(Operation operation, Type type) {
  if (type.isFloat())
    return makeFloatUpdate(operation, type);
  Extend x(type);
  return [=](Word old, Word b, Word c, bool) -> Word {
    b &= x.mask;
    switch (operation) {
    case Add:
      return old + b;
    case Min:
    case Max:
      return ((old ^ x.sign) > (b ^ x.sign)) == (operation == Max) ? old : b;
    case And:
      return old & b;
    case Or:
      return old | b;
    case Xor:
      return old ^ b;
    case Inc:
      return old >= b ? 0 : old + 1;
    case Dec:
      return old == 0 || old > b ? b : old - 1;
    case Exch:
      return b;
    default:
      return old == b ? c : old;
    }
  };
}

template <bool HasResult>
static Handler decodeAtomic(Decoder &d) {
  d.ignore({"relaxed", "acquire", "release", "acq_rel", "cta", "cluster", "gpu",
            "sys", "noftz", "L2::cache_hint", "v2", "v4", "v8"});
  int operation = d.takeOneOf(
      {"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"});
  require(operation >= 0);
  Type type = d.takeType();
  Update update = makeUpdate(Operation(operation), type);
  std::vector<Value> sources = d.sources(HasResult + 1, type);
  std::vector<Value> results =
      HasResult ? d.results() : std::vector(sources.size(), sink);
  require(results.size() == sources.size());
  Value other = operation == Cas ? d.source(HasResult + 2, type) : sink;
  Access access{d.takeSpace(), Access::Update,
                unsigned(type.getBytes() * sources.size())};
  Address address = d.address(d[HasResult], access.space);

  return withWord(type.getBytes(), [&](auto zero) -> Handler {
    using Stored = decltype(zero);
    return [=](Warp &warp, Mask lanes) {
      Lanes addresses = warp.compute(address), hosts = addresses;
      locate(warp, lanes, access, hosts);
      // Lanes that update one word take turns in no promised order.
      for (Mask left = lanes; left;) {
        unsigned lane = warp.worker.launch.isReversed ? 31 - __builtin_clz(left)
                                                      : firstLane(left);
        left &= ~(Mask(1) << lane);
        bool isGlobal = access.space != Space::Shared &&
                        classify(addresses[lane]) == Space::Global;
        std::array<Stored, 8> olds;
        for (size_t index = 0; index < sources.size(); ++index) {
          auto *word = reinterpret_cast<Stored *>(hosts[lane]) + index;
          Stored &old = olds.at(index), made;
          old = __atomic_load_n(word, __ATOMIC_RELAXED);
          do
            made = update(old, warp[sources[index]][lane], warp[other][lane],
                          isGlobal);
          while (!__atomic_compare_exchange_n(
              word, &old, made, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
          warp.hasStored |= made != old;
        }
        for (size_t index = 0; index < results.size(); ++index)
          warp[results[index]][lane] = olds[index];
      }
    };
  });
}

const Decoders &ptx::getAtomicDecoders() {
  static const Decoders decoders = {{"atom", decodeAtomic<true>},
                                    {"red", decodeAtomic<false>}};
  return decoders;
}
