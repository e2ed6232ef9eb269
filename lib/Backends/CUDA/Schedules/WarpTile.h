//===- WarpTile.h - The sums that one warp keeps in registers -------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_WARPTILE_H
#define DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_WARPTILE_H

#include "Factors.h"

namespace mlir::disc_ral {

/// A warp's share of a block's results. With or without tensor cores, each lane
/// has the sums that `mma.sync` would give it: of each 16 by 8 results, two
/// adjacent ones in each of two rows.
class WarpTile {
public:
  /// The lines of a tile that the warp multiplies, from `line` on.
  struct Operand {
    const SharedTile &tile;
    bool isUnsigned;
    Value stage, line;
  };

  /// `rows` and `columns` are multiples of 16.
  WarpTile(GridEmitter &e, Value lane, Type sum, int64_t rows, int64_t columns);

  /// Whether tensor cores multiply such factors on this device.
  static bool hasTensorCores(GridEmitter &e, Type left, Type right, Type sum);

  size_t size() const { return rows * columns / kWarpLanes; }
  Values getZeros() const;
  /// Where in the warp's tile the lane's sum number `i` lies.
  Value getRow(size_t i) const;
  Value getColumn(size_t i) const;
  /// Which of the lane's rows that is.
  size_t getOwnRow(size_t i) const { return i / (columns / 2) * 2 + i / 2 % 2; }

  /// Adds to `sums` the products over the whole depth of two tiles.
  Values multiply(const Operand &left, const Operand &right,
                  ValueRange sums) const;
  /// The same on tensor cores, for 16 rows, where the left factor's 16-bit
  /// elements lie in registers as the sums of another such tile do.
  Values multiply(ArrayRef<Value> left, const Operand &right,
                  ValueRange sums) const;

private:
  /// Four registers with 16 lines, each of 32 bytes.
  using Fragment = std::array<Value, 4>;

  Value pack(ArrayRef<Value> elements) const;
  Fragment loadFragment(const Operand &operand, int64_t line,
                        Value depth) const;
  void multiplyFragments(const Fragment &left, bool isUnsigned,
                         const Operand &right, const Fragment &columns,
                         MutableArrayRef<Value> sums) const;
  Values multiplyScalars(const Operand &left, const Operand &right, Value depth,
                         int64_t steps, ValueRange sums) const;

  GridEmitter &e;
  Type sum;
  int64_t rows, columns;
  /// A lane, its group of four, and its place in that.
  Value lane, group, place;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_WARPTILE_H
