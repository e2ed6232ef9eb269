//===- Images.cpp - The images of precompiled kernels ---------------------===//

#include "Images.h"

#include "disc-ral-c/module.h"
#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Whether the binary's `#gpu.select_object`, if it says, picks this object.
static bool isSelected(gpu::BinaryOp binary, gpu::ObjectAttr object,
                       int64_t index) {
  auto select = dyn_cast_or_null<gpu::SelectObjectAttr>(
      binary.getOffloadingHandlerAttr());
  if (!select || !select.getTarget())
    return true;
  if (auto number = dyn_cast<IntegerAttr>(select.getTarget()))
    return number.getInt() == index;
  return select.getTarget() == object.getTarget();
}

static int32_t getFormat(gpu::CompilationTarget format) {
  if (format == gpu::CompilationTarget::Assembly)
    return DISC_RAL_IMAGE_PTX;
  if (format == gpu::CompilationTarget::Binary)
    return DISC_RAL_IMAGE_CUBIN;
  // "fatbin" is also what an object that names no format says.
  return DISC_RAL_IMAGE_UNKNOWN;
}

FailureOr<SmallVector<BinaryImage>> disc_ral::getImages(Operation *container) {
  auto binary = dyn_cast<gpu::BinaryOp>(container);
  if (!binary)
    return SmallVector<BinaryImage>{
        {container->getAttrOfType<StringAttr>(kBlobAttr),
         DISC_RAL_IMAGE_UNKNOWN, 0, 0}};

  SmallVector<BinaryImage> images;
  for (auto [index, attr] : llvm::enumerate(binary.getObjects())) {
    auto object = cast<gpu::ObjectAttr>(attr);
    auto target = dyn_cast<NVVM::NVVMTargetAttr>(object.getTarget());
    if (!target || object.getFormat() == gpu::CompilationTarget::Offload ||
        !isSelected(binary, object, index))
      continue;
    if (object.getObject().empty())
      return binary.emitOpError() << "has no code in its object " << index;
    BinaryImage image{object.getObject(), getFormat(object.getFormat()), 0, 0};
    // The default chip is also what a target that names none says.
    StringRef chip = target.getChip();
    if (chip != NVVM::NVVMTargetAttr::get(binary.getContext()).getChip() &&
        chip.consume_front("sm_") && !chip.consumeInteger(10, image.arch) &&
        !chip.empty())
      image.archSuffix = static_cast<unsigned char>(chip.front());
    images.push_back(image);
  }
  if (images.empty())
    return binary.emitOpError(
        "has no object that CUDA can load: a cubin, fatbin or PTX with an "
        "#nvvm.target, which its #gpu.select_object, if any, selects");
  return images;
}
