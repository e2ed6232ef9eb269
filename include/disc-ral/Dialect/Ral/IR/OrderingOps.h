//===- OrderingOps.h - The ops on tensors that linalg cannot express ------===//

#ifndef DISC_RAL_DIALECT_RAL_IR_ORDERINGOPS_H
#define DISC_RAL_DIALECT_RAL_IR_ORDERINGOPS_H

#include "disc-ral/Dialect/Ral/IR/RalOps.h"

#include "disc-ral/Dialect/Ral/IR/OrderingEnums.h.inc"

#define GET_OP_CLASSES
#include "disc-ral/Dialect/Ral/IR/OrderingOps.h.inc"

#endif // DISC_RAL_DIALECT_RAL_IR_ORDERINGOPS_H
