//===- Attention.h - Two products with a softmax between them -------------===//

#ifndef DISC_RAL_LIB_TENSOR_ATTENTION_H
#define DISC_RAL_LIB_TENSOR_ATTENTION_H

#include "Contraction.h"

namespace mlir::disc_ral {

/// The left operand of a contraction, if that is the softmax of some logits
/// along its sum, and those come elementwise from another product's scores.
struct Attention {
  /// Its left operand has the queries, and its right one the keys.
  Contraction scores;
  Node *logits = nullptr;
  /// Joins the greatest logit so far with one more.
  gpu::AllReduceOperation maximum;
  /// A row whose logits are all -inf gives zeros, rather than NaNs.
  bool zeroesEmptyRows = false;
  /// If not null, it says of each row whether to give zeros. No score affects
  /// it.
  Node *isZeroed = nullptr;
  /// From the scores to the left operand. None of them is stored.
  SetVector<Node *> nodes;
  /// Other inputs of the logits that are as large as they are, such as a mask.
  SetVector<Node *> masks;
};

/// Sets `contraction.attention`, and returns whether it is one.
bool matchAttention(Graph &graph, Contraction &contraction);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_ATTENTION_H
