//===- Factors.cpp - The operands of products, and their tiles ------------===//

#include "Factors.h"

#include "Survey.h"
#include "Tensor/SharedTiles.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// The least that `cp.async` copies.
static constexpr int64_t kMinAsyncBytes = 4;
/// With more copies, a thread's addresses would not stay in its registers.
static constexpr int64_t kMaxUnrolledCopies = 8;

void disc_ral::setLoops(GridEmitter &e, Values &loops, const Loops &group,
                        Value position) {
  Shape shape = llvm::map_to_vector<4>(
      group, [](const Contraction::Loop &loop) { return loop.size; });
  for (auto [loop, index] : llvm::zip_equal(group, e.split(position, shape)))
    loops[loop.position] = index;
}

Factor::Place disc_ral::findElement(GridEmitter &e, OpOperand &use,
                                    ArrayRef<Value> loops) {
  Node &root = *e.fusion.root, *node = &e.graph[use.get()];
  Values indices = Elements(e, root).getIndices(use, loops);
  Value isInside;
  if (tensor::PadOp pad = findZeroPad(e.graph, *node)) {
    std::tie(indices, isInside) = unpad(e, pad, indices);
    node = &e.graph[pad.getSource()];
  }
  if (!node->view.base->isStored) {
    // Views and reshapes lead on to what is stored.
    std::tie(node, indices) = trace(
        e, root, [](Node &each) { return each.view.base->isStored; },
        [&](Elements &traced) {
          traced.knowsSplats = false;
          traced.get(*node, indices);
        });
  }
  return {e.address(node->view, indices), isInside};
}

Value disc_ral::findBuffer(GridEmitter &e, OpOperand &use) {
  return e.getBuffer(*e.graph[findBufferedUse(e.graph, &use)->get()].view.base);
}

Factor::Factor(GridEmitter &e, const Contraction &c, OpOperand &use,
               const Loops &lines, const Loops &depth, const GetLoops &getLoops)
    : type(getElementTypeOrSelf(use.get())), isUnsigned(c.isUnsigned(&use)),
      locate([&e, &use, getLoops](Value batch, Value line, Value position) {
        return findElement(e, use, getLoops(batch, line, position));
      }),
      lineCount(getExtent(lines)), depthCount(getExtent(depth)) {
  if (!lines.empty())
    lineRun = lines.back().size;
  if (!depth.empty())
    depthRun = depth.back().size;
}

void Factor::survey(GridEmitter &e) {
  e.rehearse([&] {
    Value line = e.createVariable(), depth = e.createVariable();
    Value address = locate(e.createVariable(), line, depth).address;
    Slope down = getSlope(address, depth), across = getSlope(address, line);
    isAlongDepth = down.isUnit() || !across.isUnit();
    depthRun = down.hasJumps ? depthRun : depthCount;
    lineRun = across.hasJumps ? lineRun : lineCount;
  });
}

Value Factor::load(GridEmitter &e, Place place, Type wanted) const {
  return convert(e, e.load(buffer, e.guard(place.address, place.isInside)),
                 wanted, isUnsigned);
}

SharedTile::SharedTile(GridEmitter &e, Type type, bool isAlongDepth,
                       int64_t lines, int64_t depth, int64_t stages,
                       int64_t padding)
    : e(e), type(type), isAlongDepth(isAlongDepth), lines(lines), depth(depth) {
  // Across the lines, a warp reads eight words from each of four runs.
  if (padding == 0)
    padding = !isAlongDepth && getBytes(type) >= 4 ? 32 : 16;
  pitch = (isAlongDepth ? depth : lines) + padding / getBytes(type);
  buffer =
      e.share(type, e.index(pitch * (isAlongDepth ? lines : depth) * stages));
}

Value SharedTile::locate(Value stage, Value line, Value position) const {
  if (!isAlongDepth)
    std::swap(line, position);
  Value run = e.add(e.mul(stage, isAlongDepth ? lines : depth), line);
  return e.add(e.mul(run, pitch), position);
}

/// The most elements of `factor` that are known to be one aligned vector.
int64_t SharedTile::chooseWidth(const Factor &factor, Value batch) const {
  int64_t width = getVectorWidth(type);
  const Size &run = isAlongDepth ? factor.depthRun : factor.lineRun;
  if (e.isWide() && !run.getConstant())
    e.assumeMultiple(run, width);
  width =
      std::min(width, e.getMultiple(e.size(isAlongDepth ? factor.depthCount
                                                        : factor.lineCount)));
  e.rehearse([&] {
    Value across = e.createVariable();
    auto locate = [&](Value along) {
      return isAlongDepth ? factor.locate(batch, across, along)
                          : factor.locate(batch, along, across);
    };
    for (; width > 1; width /= 2) {
      Value start = e.mul(e.createVariable(), width);
      Factor::Place first = locate(start),
                    last = locate(e.add(start, width - 1));
      if (e.getMultiple(first.address) >= width &&
          first.isInside == last.isInside &&
          e.add(first.address, width - 1) == last.address)
        break;
    }
  });
  return width > 1 && e.makeAligned(factor.buffer) ? width : 1;
}

void SharedTile::copy(const Factor &factor, Factor::Place from, Value to,
                      int64_t width) const {
  int64_t bytes = width * getBytes(type);
  if (bytes < kMinAsyncBytes || !e.hasAmpere) {
    Value address = e.guard(from.address, from.isInside);
    for (int64_t i = 0; i < width; ++i)
      e.store(e.load(factor.buffer, e.add(address, i)), buffer, e.add(to, i));
    return;
  }
  Value count = e.select(from.isInside, e.index(width), e.index(0));
  nvgpu::DeviceAsyncCopyOp::create(
      e, buffer, e.toIndex(to), factor.buffer,
      e.toIndex(e.select(from.isInside, from.address, e.index(0))),
      e.getIndexAttr(width), e.toIndex(count),
      /*bypassL1=*/bytes == kVectorBytes ? e.getUnitAttr() : nullptr);
}

void SharedTile::fetch(const Factor &factor, Value stage, Value thread,
                       int64_t threads, Value batch, Value line, Value begin,
                       Value end) const {
  int64_t width = chooseWidth(factor, batch);
  int64_t runs = isAlongDepth ? lines : depth;
  int64_t chunks = (isAlongDepth ? depth : lines) / width;
  auto copyChunk = [&](Value run, Value chunk) {
    std::array<Value, 2> own{run, e.mul(chunk, width)};
    if (!isAlongDepth)
      std::swap(own[0], own[1]);
    Value atLine = e.add(line, own[0]), atDepth = e.add(begin, own[1]);
    Factor::Place from = factor.locate(batch, atLine, atDepth);
    from.isInside = e.both(e.both(e.isBelow(atLine, e.size(factor.lineCount)),
                                  e.isBelow(atDepth, end)),
                           from.isInside);
    copy(factor, from, locate(stage, own[0], own[1]), width);
    return Values();
  };

  int64_t together = threads / chunks;
  if (threads % chunks != 0 || runs % together != 0) {
    e.loop(thread, e.index(runs * chunks), threads, {},
           [&](Value task, ValueRange) {
             auto [run, chunk] = e.divide(task, chunks);
             return copyChunk(run, chunk);
           });
    return;
  }
  Value first, chunk;
  std::tie(first, chunk) = e.divide(thread, chunks);
  // Eight lanes store at once. Of half as long runs, they take two that are
  // four apart, and so in other banks.
  if (chunks == 4 && width * getBytes(type) == kVectorBytes) {
    Values digits = e.split(first, {together / 8, 4, 2});
    first = e.add(e.add(e.mul(digits[0], 8), digits[1]), e.mul(digits[2], 4));
  }
  if (runs / together > kMaxUnrolledCopies) {
    e.loop(first, e.index(runs), together, {},
           [&](Value run, ValueRange) { return copyChunk(run, chunk); });
    return;
  }
  for (int64_t run = 0; run < runs; run += together)
    copyChunk(e.add(first, run), chunk);
}

void disc_ral::awaitTiles(GridEmitter &e) {
  if (e.hasAmpere) {
    Value group = nvgpu::DeviceAsyncCreateGroupOp::create(
        e, e.getType<nvgpu::DeviceAsyncTokenType>(), ValueRange());
    nvgpu::DeviceAsyncWaitOp::create(e, group, IntegerAttr());
  }
  e.barrier();
}
