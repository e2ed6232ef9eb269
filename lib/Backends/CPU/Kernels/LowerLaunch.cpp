//===- LowerLaunch.cpp - What a kernel asks of its launch -----------------===//

#include "LaunchLayout.h"
#include "ThreadLowering.h"
#include "disc-ral/Support/Printing.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::disc_ral;

Value ThreadLowering::getId(unsigned id, int64_t known) {
  if (known >= 0)
    return arith::ConstantIndexOp::create(b, known);
  return arith::IndexCastOp::create(b, b.getIndexType(),
                                    function.getArgument(id));
}

void ThreadLowering::replaceId(Operation *op) {
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  ArrayRef<int64_t> block = kernel.getBlock(), grid = kernel.getGrid();
  auto position = [&](unsigned id, ArrayRef<int64_t> sizes,
                      gpu::Dimension dimension) {
    auto axis = static_cast<unsigned>(dimension);
    return getId(id + axis, sizes[axis] == 1 ? 0 : -1);
  };
  auto size = [&](unsigned id, ArrayRef<int64_t> sizes,
                  gpu::Dimension dimension) {
    auto axis = static_cast<unsigned>(dimension);
    return getId(id + axis, sizes[axis] > 0 ? sizes[axis] : -1);
  };
  auto cluster = [&](gpu::Dimension dimension) -> Value {
    return arith::IndexCastOp::create(
        b, b.getIndexType(),
        loadLaunchField(b, function.getArgument(kLaunch), LaunchField::Cluster,
                        static_cast<int32_t>(dimension)));
  };
  Value value =
      TypeSwitch<Operation *, Value>(op)
          .Case([&](gpu::ThreadIdOp id) {
            return position(kThreadId, block, id.getDimension());
          })
          .Case([&](gpu::BlockIdOp id) {
            return position(kBlockId, grid, id.getDimension());
          })
          .Case([&](gpu::BlockDimOp id) {
            return size(kBlockDim, block, id.getDimension());
          })
          .Case([&](gpu::GridDimOp id) {
            return size(kGridDim, grid, id.getDimension());
          })
          .Case([&](gpu::ClusterDimBlocksOp id) {
            return cluster(id.getDimension());
          })
          .Case([&](gpu::ClusterDimOp id) -> Value {
            Value blocks = size(kGridDim, grid, id.getDimension());
            return arith::DivUIOp::create(b, blocks,
                                          cluster(id.getDimension()));
          })
          .Case([&](gpu::ClusterIdOp id) -> Value {
            Value own = position(kBlockId, grid, id.getDimension());
            return arith::DivUIOp::create(b, own, cluster(id.getDimension()));
          })
          .Case([&](gpu::ClusterBlockIdOp id) -> Value {
            Value own = position(kBlockId, grid, id.getDimension());
            return arith::RemUIOp::create(b, own, cluster(id.getDimension()));
          })
          .Case([&](gpu::LaneIdOp) { return getId(kLaneId); })
          .Case([&](gpu::SubgroupIdOp) { return getId(kWarpId); })
          .Default(nullptr);
  if (!value)
    return;
  op->getResult(0).replaceAllUsesWith(value);
  op->erase();
}

/// Prints and failed assertions call back into the runtime.
void ThreadLowering::replaceReport(Operation *op, StringTable &strings) {
  if (!isa<gpu::PrintfOp, cf::AssertOp>(op))
    return;
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  Value launch = function.getArgument(kLaunch);

  if (auto print = dyn_cast<gpu::PrintfOp>(op)) {
    std::string kinds;
    Value words = b.allocate(
        LLVM::LLVMArrayType::get(b.getI64Type(), print.getArgs().size() + 1));
    for (auto [i, value] : llvm::enumerate(print.getArgs())) {
      Type type = value.getType();
      Value word = widenForPrintf(b, b.getLoc(),
                                  b.bridge(value, converter.convertType(type)),
                                  type.isUnsignedInteger(), kinds);
      LLVM::StoreOp::create(b, word, b.offset(words, 8 * i));
    }
    Values operands{launch, strings.get(b, print.getFormat()),
                    strings.get(b, kinds), words};
    b.callPointer(loadLaunchField(b, launch, LaunchField::Print), operands);
  } else {
    auto check = cast<cf::AssertOp>(op);
    Value holds = check.getArg();
    b.ifThen(b.compare(LLVM::ICmpPredicate::eq, holds, b.zero(holds.getType())),
             [&] {
               Values operands{launch, strings.get(b, check.getMsg()),
                               strings.getLocation(b)};
               CpuStopOp::create(
                   b, loadLaunchField(b, launch, LaunchField::Fail), operands);
             });
  }
  op->erase();
}
