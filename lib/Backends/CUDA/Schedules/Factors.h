//===- Factors.h - The operands of products, and their tiles --------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_FACTORS_H
#define DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_FACTORS_H

#include "GridEmitter.h"

namespace mlir::disc_ral {

using Loops = SmallVector<Contraction::Loop>;

/// Sets the `loops` of a product that `group` has, to the point `position`.
void setLoops(GridEmitter &e, Values &loops, const Loops &group,
              Value position);

/// One operand of a batch of products, as matrices. A *line* is a row of the
/// left one or a column of the right one, and the *depth* runs along the sum.
struct Factor {
  struct Place {
    Value address;
    /// Null, unless the element may be padding.
    Value isInside;
  };
  /// Gives the point of the product's loops for a matrix, a line and a depth.
  using GetLoops = std::function<Values(Value batch, Value line, Value depth)>;

  /// Reads the operand `use` of the op of `c`.
  Factor(GridEmitter &e, const Contraction &c, OpOperand &use,
         const Loops &lines, const Loops &depth, const GetLoops &getLoops);
  /// Finds out along which axis the elements are adjacent.
  void survey(GridEmitter &e);
  /// The element at a place, as `wanted`.
  Value load(GridEmitter &e, Place place, Type wanted) const;

  Type type;
  bool isUnsigned;
  Value buffer;
  std::function<Place(Value batch, Value line, Value depth)> locate;
  Size lineCount, depthCount;
  bool isAlongDepth = true;
  /// The length of the runs of adjacent elements, along the lines and the
  /// depth.
  Size lineRun = 1, depthRun = 1;
};

/// Where the operand `use` of a product has its element for the point `loops`.
Factor::Place findElement(GridEmitter &e, OpOperand &use,
                          ArrayRef<Value> loops);

/// The buffer that holds the elements of the operand `use` of a product.
Value findBuffer(GridEmitter &e, OpOperand &use);

/// Some lines of a factor over some of its depth, in shared memory. They lie as
/// they do in global memory, so that a copy needs no registers.
class SharedTile {
public:
  /// There are `stages` such tiles, one after the other. `padding` is
  /// the bytes after each run, if not the usual ones.
  SharedTile(GridEmitter &e, Type type, bool isAlongDepth, int64_t lines,
             int64_t depth, int64_t stages = 1, int64_t padding = 0);

  /// Has all `threads` start to copy in the lines from `line` on, and the depth
  /// from `begin` on. What lies past `end` or the last line becomes zero.
  void fetch(const Factor &factor, Value stage, Value thread, int64_t threads,
             Value batch, Value line, Value begin, Value end) const;
  /// The position in `buffer` of an element.
  Value locate(Value stage, Value line, Value depth) const;

  GridEmitter &e;
  Type type;
  bool isAlongDepth;
  int64_t lines, depth;
  /// From one run to the next. It spreads the runs over the banks.
  int64_t pitch;
  Value buffer;

private:
  int64_t chooseWidth(const Factor &factor, Value batch) const;
  void copy(const Factor &factor, Factor::Place from, Value to,
            int64_t width) const;
};

/// Waits for all that the block's threads have started to fetch.
void awaitTiles(GridEmitter &e);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_FACTORS_H
