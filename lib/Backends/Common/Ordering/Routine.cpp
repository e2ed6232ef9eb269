//===- Routine.cpp - Writes a function as ordinary expressions ------------===//

#include "Routine.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::disc_ral;
using namespace mlir::disc_ral::ordering;
using Predicate = arith::CmpIPredicate;

static SmallVector<Value> getValues(ArrayRef<Expr> exprs) {
  return llvm::map_to_vector(exprs, [](Expr expr) { return expr.value; });
}

static std::optional<bool> getKnown(Expr condition) {
  std::optional<int64_t> bit = getConstantIntValue(condition.value);
  return bit ? std::optional(*bit != 0) : std::nullopt;
}

Expr Expr::to(Type type) const {
  Type own = getType();
  if (own == type)
    return *this;
  if (own.isIndex() || type.isIndex())
    return routine->make<arith::IndexCastUIOp>(type, value);
  bool grows = own.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth();
  if (isa<FloatType>(type))
    return grows ? routine->make<arith::ExtFOp>(type, value)
                 : routine->make<arith::TruncFOp>(type, value);
  return grows ? routine->make<arith::ExtUIOp>(type, value)
               : routine->make<arith::TruncIOp>(type, value);
}

Expr Expr::toIndex() const { return to(routine->getIndexType()); }

Expr Expr::operator[](Expr position) const {
  return routine->make<memref::LoadOp>(value, position.toIndex());
}

void Expr::set(Expr position, Expr element) const {
  memref::StoreOp::create(*routine, element.value, value,
                          position.toIndex().value);
}

Expr Operand::like(Expr first) const {
  return expr.value ? expr : first.routine->integer(first.getType(), number);
}

template <typename Op, typename... Attributes>
static Expr apply(Expr a, Operand b, Attributes... attributes) {
  Value second = b.like(a).value;
  return a.routine->wrap(
      a.routine->createOrFold<Op>(attributes..., a.value, second));
}

namespace mlir::disc_ral::ordering {
Expr operator+(Expr a, Operand b) { return apply<arith::AddIOp>(a, b); }
Expr operator-(Expr a, Operand b) { return apply<arith::SubIOp>(a, b); }
Expr operator*(Expr a, Operand b) { return apply<arith::MulIOp>(a, b); }
Expr operator/(Expr a, Operand b) { return apply<arith::DivUIOp>(a, b); }
Expr operator%(Expr a, Operand b) { return apply<arith::RemUIOp>(a, b); }
Expr operator&(Expr a, Operand b) { return apply<arith::AndIOp>(a, b); }
Expr operator|(Expr a, Operand b) { return apply<arith::OrIOp>(a, b); }
Expr operator^(Expr a, Operand b) { return apply<arith::XOrIOp>(a, b); }
Expr operator<<(Expr a, Operand b) { return apply<arith::ShLIOp>(a, b); }
Expr operator>>(Expr a, Operand b) { return apply<arith::ShRUIOp>(a, b); }
Expr operator~(Expr a) { return a ^ -1; }
Expr operator==(Expr a, Operand b) {
  return apply<arith::CmpIOp>(a, b, Predicate::eq);
}
Expr operator!=(Expr a, Operand b) {
  return apply<arith::CmpIOp>(a, b, Predicate::ne);
}
Expr operator<(Expr a, Operand b) {
  return apply<arith::CmpIOp>(a, b, Predicate::slt);
}
Expr operator<=(Expr a, Operand b) {
  return apply<arith::CmpIOp>(a, b, Predicate::sle);
}
Expr operator>(Expr a, Operand b) { return b.like(a) < a; }
Expr operator>=(Expr a, Operand b) { return b.like(a) <= a; }
} // namespace mlir::disc_ral::ordering

Expr ordering::isBelow(Expr a, Operand b) {
  return apply<arith::CmpIOp>(a, b, Predicate::ult);
}

Expr ordering::min(Expr a, Operand b) { return apply<arith::MinSIOp>(a, b); }

Expr ordering::max(Expr a, Operand b) { return apply<arith::MaxSIOp>(a, b); }

Expr ordering::ceilDiv(Expr a, Operand b) {
  Expr divisor = b.like(a);
  return (a + (divisor - 1)) / divisor;
}

Expr ordering::log2Ceil(Expr a) {
  Routine &r = *a.routine;
  if (std::optional<int64_t> known = getConstantIntValue(a.value))
    return r.index(llvm::Log2_64_Ceil(*known));
  Expr zeros = r.make<math::CountLeadingZerosOp>((a - 1).to(r.getI64Type()));
  return r.index(64) - zeros.toIndex();
}

Expr ordering::select(Expr condition, Expr a, Operand b) {
  Expr other = b.like(a);
  if (std::optional<bool> known = getKnown(condition))
    return *known ? a : other;
  return a.routine->make<arith::SelectOp>(condition, a, other);
}

Exprs ordering::select(Expr condition, ArrayRef<Expr> a, ArrayRef<Expr> b) {
  Exprs chosen;
  for (auto [first, second] : llvm::zip_equal(a, b))
    chosen.push_back(select(condition, first, second));
  return chosen;
}

Exprs Routine::wrapAll(ValueRange values) {
  return llvm::to_vector(
      llvm::map_range(values, [&](Value value) { return wrap(value); }));
}

Expr Routine::integer(Type type, int64_t number) {
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  return make<arith::ConstantOp>(
      getIntegerAttr(type, APInt(64, number, true).trunc(width)));
}

Expr Routine::real(Type type, double number) {
  return make<arith::ConstantOp>(getFloatAttr(type, number));
}

void Routine::when(Expr condition, function_ref<void()> yes,
                   function_ref<void()> no) {
  auto run = [](function_ref<void()> side) {
    if (side)
      side();
    return Exprs();
  };
  choose(condition, [&] { return run(yes); }, [&] { return run(no); });
}

Exprs Routine::choose(Expr condition, function_ref<Exprs()> yes,
                      function_ref<Exprs()> no) {
  if (std::optional<bool> known = getKnown(condition))
    return *known ? yes() : no();
  auto fill = [&](function_ref<Exprs()> side) {
    return [this, side](OpBuilder &, Location) {
      scf::YieldOp::create(*this, getValues(side()));
    };
  };
  return wrapAll(scf::IfOp::create(*this, condition.value, fill(yes), fill(no))
                     .getResults());
}

Exprs Routine::loop(Expr begin, Expr end, Operand step, ArrayRef<Expr> state,
                    function_ref<Exprs(Expr, Exprs)> body) {
  auto fill = [&](OpBuilder &, Location, Value counter, ValueRange carried) {
    scf::YieldOp::create(*this,
                         getValues(body(wrap(counter), wrapAll(carried))));
  };
  return wrapAll(scf::ForOp::create(*this, begin.value, end.value,
                                    step.like(begin).value, getValues(state),
                                    fill)
                     .getResults());
}

void Routine::loop(Expr begin, Expr end, function_ref<void(Expr)> body) {
  loop(begin, end, 1, {}, [&](Expr counter, const Exprs &) {
    body(counter);
    return Exprs();
  });
}

Exprs Routine::loopWhile(ArrayRef<Expr> state, function_ref<Expr(Exprs)> goesOn,
                         function_ref<Exprs(Exprs)> body) {
  SmallVector<Value> initial = getValues(state);
  auto op = scf::WhileOp::create(
      *this, ValueRange(initial).getTypes(), initial,
      [&](OpBuilder &, Location, ValueRange carried) {
        scf::ConditionOp::create(*this, goesOn(wrapAll(carried)).value,
                                 carried);
      },
      [&](OpBuilder &, Location, ValueRange carried) {
        scf::YieldOp::create(*this, getValues(body(wrapAll(carried))));
      });
  return wrapAll(op.getResults());
}

void Routine::require(Expr condition, StringRef message) {
  if (getKnown(condition) != true)
    cf::AssertOp::create(*this, condition.value, message);
}

void Routine::withScratch(ArrayRef<Type> elements, Expr size,
                          function_ref<void(Exprs)> use) {
  Exprs buffers;
  for (Type element : elements)
    buffers.push_back(make<memref::AllocOp>(
        MemRefType::get({ShapedType::kDynamic}, element), size));
  use(buffers);
  for (Expr buffer : buffers)
    memref::DeallocOp::create(*this, buffer.value);
}

void Routine::launch(StringRef kernel, Expr blocks, int64_t threads,
                     function_ref<void(Expr, Expr)> body) {
  Value one = index(1).value, width = index(threads).value;
  currentLaunch =
      gpu::LaunchOp::create(*this, blocks.value, one, one, width, one, one);
  currentLaunch.setFunction(name + "_" + kernel.str());
  // One module for all of them takes one run of the assembler.
  currentLaunch.setModule(name + "_kernels");
  InsertionGuard guard(*this);
  setInsertionPointToStart(&currentLaunch.getBody().front());
  body(wrap(currentLaunch.getBlockIds().x),
       wrap(currentLaunch.getThreadIds().x));
  gpu::TerminatorOp::create(*this);
}

void Routine::launchEach(StringRef kernel, Expr count,
                         function_ref<void(Expr)> body) {
  launch(kernel, ceilDiv(count, kBlockSize), kBlockSize,
         [&](Expr block, Expr thread) {
           Expr number = block * kBlockSize + thread;
           when(number < count, [&] { body(number); });
         });
}

Expr Routine::allocateShared(Type element, int64_t size) {
  auto space =
      gpu::AddressSpaceAttr::get(getContext(), gpu::AddressSpace::Workgroup);
  return wrap(currentLaunch.addWorkgroupAttribution(
      MemRefType::get({size}, element, MemRefLayoutAttrInterface(), space),
      getLoc()));
}

Expr Routine::shuffle(gpu::ShuffleMode mode, Expr value, Expr lanes) {
  Value offset = lanes.to(getI32Type()).value;
  Value width = integer(getI32Type(), kWarpSize).value;
  return wrap(gpu::ShuffleOp::create(*this, value.value, offset, width, mode)
                  .getShuffleResult());
}
