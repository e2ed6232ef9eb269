//===- Items.h - What a sort moves ----------------------------------------===//
//
// An item holds an element's key and its place in the row, in words of 64 bits
// that compare as unsigned. No two items of a row are equal, so any method that
// sorts them is stable. A key of 32 bits shares one word with the place.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_ORDERING_ITEMS_H
#define DISC_RAL_LIB_BACKENDS_COMMON_ORDERING_ITEMS_H

#include "Routine.h"

namespace mlir::disc_ral::ordering {

/// The words, with the most significant first.
using Item = Exprs;

struct Order {
  bool isDescending = false, isUnsigned = false;
};

/// The types of the words for an element of `type`.
SmallVector<Type> getWordTypes(Type type);

Item makeItem(Expr element, Expr place, Order order);
/// An item of `words` words that comes after each real one.
Item makePadding(Routine &r, size_t words);
/// As an i64.
Expr getPlace(const Item &item);
Expr precedes(const Item &a, const Item &b);

/// A list of items has a buffer for each word.
Item loadItem(ArrayRef<Expr> list, Expr position);
void storeItem(ArrayRef<Expr> list, Expr position, const Item &item);

/// Where two neighbouring runs of a row lie, if each holds the first `count`
/// items out of `width`, and the row's runs follow each other without gaps.
struct RunPair {
  RunPair(Expr number, Expr length, Expr width, Expr count);

  Expr leftStart, leftSize, rightStart, rightSize;
  /// The same for the run that they merge into.
  Expr mergedStart, mergedSize;
};

} // namespace mlir::disc_ral::ordering

#endif // DISC_RAL_LIB_BACKENDS_COMMON_ORDERING_ITEMS_H
