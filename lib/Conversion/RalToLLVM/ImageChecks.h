//===- ImageChecks.h - Holds a launch to its kernel's images --------------===//

#ifndef DISC_RAL_LIB_CONVERSION_RALTOLLVM_IMAGECHECKS_H
#define DISC_RAL_LIB_CONVERSION_RALTOLLVM_IMAGECHECKS_H

#include "Declarations.h"

namespace mlir::disc_ral {

/// Reports a launch of a precompiled kernel, with arguments of the LLVM
/// `types`, if it is certain that none of the kernel's images can take it.
LogicalResult checkImages(ModuleLowering &lowering, CallOp launch,
                          const LaunchPlan &plan, TypeRange types);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_RALTOLLVM_IMAGECHECKS_H
