//===- Items.cpp - What a sort moves --------------------------------------===//

#include "Items.h"

using namespace mlir;
using namespace mlir::disc_ral;
using namespace mlir::disc_ral::ordering;

static unsigned getKeyWidth(Type type) {
  return std::max(32u, type.getIntOrFloatBitWidth());
}

SmallVector<Type> ordering::getWordTypes(Type type) {
  return SmallVector<Type>(getKeyWidth(type) / 32,
                           IntegerType::get(type.getContext(), 64));
}

/// An unsigned integer that grows with `element`.
static Expr makeKey(Expr element, bool isUnsigned) {
  Routine &r = *element.routine;
  Type own = element.getType(), key = r.getIntegerType(getKeyWidth(own));
  if (own.isInteger())
    return (isUnsigned ? element
                       : element ^ llvm::minIntN(own.getIntOrFloatBitWidth()))
        .to(key);
  Expr real = own.isF64() ? element : element.to(r.getF32Type());
  Expr bits = r.make<arith::BitcastOp>(key, real);
  Expr middle = r.integer(key, llvm::minIntN(getKeyWidth(own)));
  // Both zeros land on the middle. A select on the sign could become a branch,
  // which a CPU cannot predict.
  Expr sign =
      r.make<arith::ShRSIOp>(bits, r.integer(key, getKeyWidth(own) - 1));
  Expr number = (((bits & ~middle) ^ sign) - sign) + middle;
  Expr isNan = r.make<arith::CmpFOp>(arith::CmpFPredicate::UNO, real, real);
  return select(isNan, r.integer(key, -1), number);
}

Item ordering::makeItem(Expr element, Expr place, Order order) {
  Type word = element.routine->getI64Type();
  Expr key = makeKey(element, order.isUnsigned);
  if (order.isDescending)
    key = ~key;
  if (key.getType() == word)
    return {key, place.to(word)};
  return {key.to(word) << 32 | place.to(word)};
}

Item ordering::makePadding(Routine &r, size_t words) {
  return Item(words, r.integer(r.getI64Type(), -1));
}

Expr ordering::getPlace(const Item &item) { return item.back() & UINT32_MAX; }

Expr ordering::precedes(const Item &a, const Item &b) {
  Expr isFirst = isBelow(a.back(), b.back());
  return a.size() == 1 ? isFirst
                       : select(a[0] == b[0], isFirst, isBelow(a[0], b[0]));
}

Item ordering::loadItem(ArrayRef<Expr> list, Expr position) {
  Item item;
  for (Expr buffer : list)
    item.push_back(buffer[position]);
  return item;
}

void ordering::storeItem(ArrayRef<Expr> list, Expr position, const Item &item) {
  for (auto [buffer, word] : llvm::zip_equal(list, item))
    buffer.set(position, word);
}

RunPair::RunPair(Expr number, Expr length, Expr width, Expr count) {
  Expr kept = min(width, count), rest = length - number * width * 2;
  leftStart = number * kept * 2;
  leftSize = min(rest, kept);
  rightStart = leftStart + kept;
  rightSize = min(max(rest - width, 0), kept);
  mergedStart = number * min(width * 2, count);
  mergedSize = min(leftSize + rightSize, count);
}
