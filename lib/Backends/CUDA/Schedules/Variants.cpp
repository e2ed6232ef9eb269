//===- Variants.cpp - The kernels among which a call chooses --------------===//

#include "GridEmitter.h"

#include "disc-ral/Dialect/Ral/IR/Placement.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Leaves 32 bits room for a sign, and for tiles that overhang.
static constexpr int64_t kMaxNarrow = 1 << 30;

GridEmitter::GridEmitter(Fusion &fusion, ImplicitLocOpBuilder &caller,
                         bool hasAmpere, bool allowsTf32)
    : KernelEmitter(fusion, caller), hasAmpere(hasAmpere),
      allowsTf32(allowsTf32) {
  function.get()->setAttr(kScheduledAttr, getUnitAttr());
}

void GridEmitter::assumeMultiple(const Size &size, int64_t width) {
  if (width == 1 || getMultiple(size) % width == 0)
    return;
  if (size.getConstant())
    facts->isDropped = true;
  else
    facts->multiples[size] = width;
}

Value GridEmitter::testExtents(const Facts &needed) {
  Value holds = constant(getBoolAttr(true));
  for (const Size &extent : needed.extents)
    holds = both(isBelow(add(size(extent), kMaxNarrow), 2 * kMaxNarrow), holds);
  return holds;
}

Value GridEmitter::testAlignments(const Facts &needed) {
  Value holds = constant(getBoolAttr(!needed.isDropped));
  auto require = [&](Value number, int64_t multiple) {
    holds = both(isBelow(binary<arith::RemUIOp>(number, index(multiple)), 1),
                 holds);
  };
  for (const auto &[extent, width] : needed.multiples)
    require(size(extent), width);
  for (Value buffer : needed.aligned)
    require(memref::ExtractAlignedPointerAsIndexOp::create(*this, buffer),
            kVectorBytes);
  return holds;
}

void GridEmitter::choose(ArrayRef<Variant> variants) {
  const Variant &variant = variants.front();
  ArrayRef<Variant> rest = variants.drop_front();
  if (variant.condition && matchPattern(variant.condition, m_Zero()))
    return choose(rest);
  Facts needed{variant.tier};
  auto emit = [&] {
    llvm::SaveAndRestore inside(facts,
                                variant.tier == Tier::Open ? nullptr : &needed);
    needed.scope = &getScope();
    variant.emit();
    return Values();
  };
  if (rest.empty())
    return void(emit());

  // What to test is known only once the variant is there.
  Scope &outer = getScope();
  branch(constant(getBoolAttr(false)), {}, /*isPinned=*/true, emit, [&] {
    Value fits = testExtents(needed);
    Value applies = emitIn(outer, [&] {
      return both(variant.condition, both(fits, testAlignments(needed)));
    });
    outer.end->setOperand(0, applies);
    // A rare buffer that is not aligned does not earn a kernel of its own.
    if (rest[0].tier == Tier::Narrow &&
        rest[0].condition == variant.condition && !needed.isDropped &&
        needed.multiples.empty() && !matchPattern(fits, m_One()))
      rest = rest.drop_front();
    if (!matchPattern(applies, m_One()))
      choose(rest);
    return Values();
  });
}

void GridEmitter::specialize(bool mayBeWide,
                             const std::function<void()> &emit) {
  if (facts)
    return emit();
  Variant variants[] = {{Tier::Wide, nullptr, emit},
                        {Tier::Narrow, nullptr, emit},
                        {Tier::General, nullptr, emit}};
  choose(ArrayRef(variants).drop_front(!mayBeWide));
}

void GridEmitter::rehearse(function_ref<void()> body) {
  llvm::SaveAndRestore deeper(rehearsals, rehearsals + 1);
  when(constant(getBoolAttr(false)), [&] {
    getScope().isSealed = true;
    body();
  });
}

Value GridEmitter::createVariable() {
  return UnrealizedConversionCastOp::create(*this, index(0).getType(),
                                            ValueRange())
      .getResult(0);
}
