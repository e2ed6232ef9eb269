//===- Routine.h - Writes a function as ordinary expressions --------------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_ORDERING_ROUTINE_H
#define DISC_RAL_LIB_BACKENDS_COMMON_ORDERING_ROUTINE_H

#include "disc-ral/Support/CoreDialects.h"

namespace mlir::disc_ral::ordering {

class Routine;

/// A scalar or a buffer of rank one. The operators take integers, and write ops
/// at the routine's insertion point. They compare as signed, but divide and
/// shift as unsigned.
struct Expr {
  Routine *routine = nullptr;
  Value value;

  Type getType() const { return value.getType(); }
  /// Converts between integers, which are extended with zeros, or between
  /// floats.
  Expr to(Type type) const;
  Expr toIndex() const;
  /// Reads and writes a buffer.
  Expr operator[](Expr position) const;
  void set(Expr position, Expr element) const;
};
using Exprs = SmallVector<Expr>;

/// The second operand of an operator. A number takes the type of the first.
struct Operand {
  Operand(Expr expr) : expr(expr) {}
  Operand(int64_t number) : number(number) {}
  Expr like(Expr first) const;

  Expr expr;
  int64_t number = 0;
};

Expr operator+(Expr a, Operand b);
Expr operator-(Expr a, Operand b);
Expr operator*(Expr a, Operand b);
Expr operator/(Expr a, Operand b);
Expr operator%(Expr a, Operand b);
Expr operator&(Expr a, Operand b);
Expr operator|(Expr a, Operand b);
Expr operator^(Expr a, Operand b);
Expr operator<<(Expr a, Operand b);
Expr operator>>(Expr a, Operand b);
Expr operator~(Expr a);
Expr operator==(Expr a, Operand b);
Expr operator!=(Expr a, Operand b);
Expr operator<(Expr a, Operand b);
Expr operator<=(Expr a, Operand b);
Expr operator>(Expr a, Operand b);
Expr operator>=(Expr a, Operand b);
/// Compares as unsigned.
Expr isBelow(Expr a, Operand b);
Expr min(Expr a, Operand b);
Expr max(Expr a, Operand b);
Expr ceilDiv(Expr a, Operand b);
/// Of a positive index, rounded up.
Expr log2Ceil(Expr a);
Expr select(Expr condition, Expr a, Operand b);
Exprs select(Expr condition, ArrayRef<Expr> a, ArrayRef<Expr> b);

/// Builds host code and the kernels that it launches. A branch on a constant
/// leaves only the side that is taken, so static sizes leave fewer kernels.
class Routine : public ImplicitLocOpBuilder {
public:
  /// `name` starts the names of the kernels.
  Routine(Location loc, StringRef name)
      : ImplicitLocOpBuilder(loc, loc.getContext()), name(name) {}

  Expr wrap(Value value) { return {this, value}; }
  template <typename Op, typename... Args>
  Expr make(Args... args) {
    return wrap(Op::create(*this, unwrap(args)...));
  }
  Expr integer(Type type, int64_t number);
  Expr index(int64_t number) { return integer(getIndexType(), number); }
  Expr real(Type type, double number);

  void when(Expr condition, function_ref<void()> yes,
            function_ref<void()> no = nullptr);
  Exprs choose(Expr condition, function_ref<Exprs()> yes,
               function_ref<Exprs()> no);
  /// `body` gets the counter and the state, and returns the next state.
  Exprs loop(Expr begin, Expr end, Operand step, ArrayRef<Expr> state,
             function_ref<Exprs(Expr, Exprs)> body);
  void loop(Expr begin, Expr end, function_ref<void(Expr)> body);
  Exprs loopWhile(ArrayRef<Expr> state, function_ref<Expr(Exprs)> goesOn,
                  function_ref<Exprs(Exprs)> body);
  void require(Expr condition, StringRef message);

  /// Gives `use` a buffer of `size` elements for each of `elements`.
  void withScratch(ArrayRef<Type> elements, Expr size,
                   function_ref<void(Exprs)> use);
  /// `body` gets the numbers of the block and of the thread in it.
  void launch(StringRef kernel, Expr blocks, int64_t threads,
              function_ref<void(Expr, Expr)> body);
  /// Launches a thread for each number below `count`.
  void launchEach(StringRef kernel, Expr count, function_ref<void(Expr)> body);

  // These are for the body of a launch.
  Expr allocateShared(Type element, int64_t size);
  void barrier() { gpu::BarrierOp::create(*this); }
  Expr shuffle(gpu::ShuffleMode mode, Expr value, Expr lanes);

  static constexpr int64_t kWarpSize = 32, kBlockSize = 256;

private:
  static Value unwrap(Expr expr) { return expr.value; }
  template <typename Other>
  static Other unwrap(Other other) {
    return other;
  }
  Exprs wrapAll(ValueRange values);

  std::string name;
  gpu::LaunchOp currentLaunch;
};

} // namespace mlir::disc_ral::ordering

#endif // DISC_RAL_LIB_BACKENDS_COMMON_ORDERING_ROUTINE_H
