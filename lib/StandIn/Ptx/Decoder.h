//===- Decoder.h - Turns a statement into an instruction --------*- C++ -*-===//

#ifndef DISC_RAL_STANDIN_PTX_DECODER_H
#define DISC_RAL_STANDIN_PTX_DECODER_H

#include "Warp.h"

namespace ptx {

/// Thrown for a form that the executor lacks.
struct Unsupported {};

inline void require(bool isSupported) {
  if (!isSupported)
    throw Unsupported();
}

/// What the functions of one program share while they are decoded.
struct Linker {
  Value getConstant(uint64_t value);
  /// Returns nothing if there is no special register of that name.
  std::optional<Value> getSpecial(std::string_view name);
  uint64_t getSharedAddress(const Variable &variable);

  Program &program;
  std::map<uint64_t, Value> constants = {};
  std::map<std::string_view, Value> specials = {};
  std::map<const Variable *, uint64_t> shared = {};
};

/// An instruction's function takes each modifier that it knows. One that is
/// left over makes the instruction unsupported, so none is ignored by mistake.
class Decoder {
public:
  Decoder(Linker &linker, const Routine &routine, Instruction &instruction);

  bool take(std::string_view modifier);
  /// Takes the first modifier that is one of `choices`, and returns its index
  /// among them, or -1.
  int takeOneOf(std::initializer_list<std::string_view> choices);
  /// Takes those that make no difference here.
  void ignore(std::initializer_list<std::string_view> choices);
  /// Takes those about ordering and caches. Each access is seen in order here.
  void ignoreHints();
  /// Takes one that starts with `prefix`, and returns it, or else nothing.
  std::string_view takePrefixed(std::string_view prefix);
  /// The first of the types that are left.
  Type peekType() const;
  Type takeType();
  std::optional<Rounding> takeRounding();
  Space takeSpace();
  bool isDone() const { return modifiers.empty(); }

  size_t size() const { return instruction.statement->operands.size(); }
  const Term &operator[](size_t index) const;
  /// The items of a list or a pair, or else the term alone.
  std::vector<Term> itemsOf(size_t index) const;

  Value source(const Term &term, Type type = {});
  Value source(size_t index, Type type = {}) {
    return source((*this)[index], type);
  }
  Value result(const Term &term) const;
  Value result() const { return result((*this)[0]); }
  std::vector<Value> sources(size_t index, Type type = {});
  std::vector<Value> results(size_t index = 0) const;
  Flag flag(const Term &term) const;
  Flag flag(size_t index) const { return flag((*this)[index]); }
  Flag resultFlag(const Term &term) const;
  /// For `a|p`, p. It is the sink if there is none.
  Flag secondResultFlag() const;
  uint64_t integer(size_t index) const;
  /// Of a register, a variable or a number, in brackets or not, for an access
  /// to `space`.
  Address address(const Term &term, Space space);
  /// Null if the term is not one.
  const Variable *findVariable(const Term &term) const;

  Linker &linker;
  const Routine &routine;
  Instruction &instruction;

private:
  std::vector<std::string_view> modifiers;
};

using Decoders = std::map<std::string_view, Handler (*)(Decoder &)>;

/// An instruction with both an integer and a floating-point form is in both
/// tables, and its type decides.
const Decoders &getIntegerDecoders();
const Decoders &getFloatDecoders();
const Decoders &getBitDecoders();
const Decoders &getComparisonDecoders();
const Decoders &getConversionDecoders();
const Decoders &getMemoryDecoders();
const Decoders &getAsyncDecoders();
const Decoders &getAtomicDecoders();
const Decoders &getControlDecoders();
const Decoders &getSyncDecoders();
const Decoders &getMatrixDecoders();

/// One of the functions that the driver provides, such as `vprintf`, or null.
using SystemCall = uint64_t (*)(Warp &, unsigned lane, const uint64_t *);
SystemCall findSystemCall(std::string_view name);

/// Gives the result what `compute` makes of each lane's three sources.
template <typename Compute>
Handler map(Value result, Value first, Value second, Value third,
            Compute compute) {
  return [=](Warp &warp, Mask lanes) {
    const Lanes &a = warp[first], &b = warp[second], &c = warp[third];
    Lanes &out = warp[result];
    if (lanes != allLanes)
      return forEachLane(lanes, [&](unsigned lane) {
        out[lane] = compute(a[lane], b[lane], c[lane]);
      });
    // A result that overlaps no source lets the loop be vectorised.
    Lanes all;
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization)
    Compute own = compute;
    for (unsigned lane = 0; lane < warpSize; ++lane)
      all[lane] = own(a[lane], b[lane], c[lane]);
    out = all;
  };
}

/// As above, for an instruction with `arity` sources of `type`.
template <typename Compute>
Handler map(Decoder &d, Type type, size_t arity, Compute compute) {
  require(d.size() == arity + 1);
  return map(d.result(), d.source(1, type), d.source(arity > 1 ? 2 : 1, type),
             d.source(arity, type), compute);
}

/// Has `handler` count `each` multiply-adds for each lane that runs it.
inline Handler countMultiplyAdds(unsigned each, Handler handler) {
  return [each, handler = std::move(handler)](Warp &warp, Mask lanes) {
    warp.worker.counters.multiplyAdds +=
        uint64_t(each) * __builtin_popcount(lanes);
    handler(warp, lanes);
  };
}

} // namespace ptx

#endif // DISC_RAL_STANDIN_PTX_DECODER_H
