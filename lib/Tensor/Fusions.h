//===- Fusions.h - The steps that form fusions ----------------------------===//

#ifndef DISC_RAL_LIB_TENSOR_FUSIONS_H
#define DISC_RAL_LIB_TENSOR_FUSIONS_H

#include "Contraction.h"

namespace mlir::disc_ral {

/// Decides which more of the nodes are stored.
void planFusion(Graph &graph);

/// Creates the fusion that stores `root`, ahead of its op. `getStorage` returns
/// the tensor that holds the elements of another stored node.
FusionOp outlineFusion(Graph &graph, Node &root,
                       function_ref<Value(Node &)> getStorage);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_FUSIONS_H
