//===- FloatCases.cpp - The floating-point instructions, in plain C++ -----===//

#include "Instructions.h"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <limits>

using namespace disc_ral::test;
using std::string;
using L = long double;
using Function = std::function<L(L, L, L)>;

L Real::decode(uint64_t bits) const {
  uint64_t one = uint64_t(1) << fractionBits, fraction = bits % one;
  int top = (1 << exponentBits) - 1, exponent = bits / one & top;
  L value = exponent == top
                ? (fraction ? NAN : INFINITY)
                : std::ldexp(L(fraction + (exponent ? one : 0)),
                             std::max(exponent, 1) - top / 2 - fractionBits);
  return bits >> (exponentBits + fractionBits) & 1 ? -value : value;
}

uint64_t Real::encode(L value) const {
  int top = (1 << exponentBits) - 1, bias = top / 2;
  uint64_t infinity = uint64_t(top) << fractionBits;
  uint64_t sign = uint64_t(std::signbit(value))
                  << (exponentBits + fractionBits);
  if (!std::isfinite(value) || value == 0)
    return sign | (value == 0 ? 0 : infinity + std::isnan(value));
  int exponent = std::max(std::ilogb(value), 1 - bias);
  L steps = std::abs(std::rint(std::ldexp(value, fractionBits - exponent)));
  if (exponent <= bias)
    return sign |
           ((uint64_t(exponent + bias - 1) << fractionBits) + uint64_t(steps));
  return sign | (infinity - (std::rint(std::copysign(0.75L, value)) == 0));
}

/// Computes toward zero, and marks an inexact result in its last bit. Rounding
/// that to fewer bits is like rounding the exact result.
static uint64_t roundOnce(const Real &to, int mode,
                          const std::function<L()> &compute) {
  std::fesetround(FE_TOWARDZERO);
  std::feclearexcept(FE_INEXACT);
  L value = compute();
  if (std::fetestexcept(FE_INEXACT) && bitCast<uint64_t>(value) % 2 == 0)
    value = std::nextafter(value, value * 2);
  std::fesetround(mode);
  // The sign of an exact zero depends on the mode.
  uint64_t bits = to.encode(value == 0 ? compute() : value);
  std::fesetround(FE_TONEAREST);
  return bits;
}

static L flush(L x) { return std::abs(x) < 0x1p-126 ? std::copysign(0, x) : x; }

/// The nearest integer, however the host is set to round.
static L nearest(L a) {
  return std::isinf(a) ? a : std::copysign(a - std::remainder(a, 1), a);
}

static L larger(L a, L b) {
  return a == b ? (std::signbit(a) ? b : a) : std::fmax(a, b);
}

namespace {
struct Format {
  string name, reg;
  const Real *real;

  string getOperands(int arity) const {
    string text = "." + name + " " + reg + "0";
    for (int i = 1; i <= arity; ++i)
      text += ", " + reg + std::to_string(i);
    return text;
  }
};

struct Builder {
  Case &add(const string &ptx, const Real *from, const Real *to,
            const Function &f, int mode = FE_TONEAREST) {
    return cases.emplace_back(
        Case{ptx,
             [=](uint64_t a, uint64_t b, uint64_t c) {
               L x = from->decode(a), y = from->decode(b), z = from->decode(c);
               return roundOnce(*to, mode, [&] { return f(x, y, z); });
             },
             from, to});
  }
  Case &add(const string &op, const Format &t, int arity, const Function &f,
            int mode = FE_TONEAREST) {
    return add(op + t.getOperands(arity), t.real, t.real, f, mode);
  }
  void addArithmetic(const Format &t);
  void addComparisons(const Format &t);
  template <typename T>
  void addConversions(const Format &t, const string &name, const string &reg);
  void addNarrowing();
  void addApproximations();

  std::vector<Case> &cases;
};
} // namespace

static const Format half{"f16", "%h", &f16}, brain{"bf16", "%h", &bf16},
    single{"f32", "%r", &f32}, wide{"f64", "%d", &f64};
static const std::pair<string, int> modes[] = {{".rn", FE_TONEAREST},
                                               {".rz", FE_TOWARDZERO},
                                               {".rm", FE_DOWNWARD},
                                               {".rp", FE_UPWARD}};

void Builder::addArithmetic(const Format &t) {
  bool isHalf = t.reg == "%h";
  int arch = &t == &brain ? 90 : 80;
  for (const auto &[r, mode] : modes) {
    add("cvt" + r + "i." + t.name, t, 1, [mode = mode](L a, L, L) {
      return mode == FE_TONEAREST    ? nearest(a)
             : mode == FE_TOWARDZERO ? std::trunc(a)
             : mode == FE_DOWNWARD   ? std::floor(a)
                                     : std::ceil(a);
    }).arch = arch;
    if (isHalf && mode != FE_TONEAREST)
      continue;
    add("add" + r, t, 2, [](L a, L b, L) { return a + b; }, mode).arch = arch;
    add("sub" + r, t, 2, [](L a, L b, L) { return a - b; }, mode).arch = arch;
    add("mul" + r, t, 2, [](L a, L b, L) { return a * b; }, mode).arch = arch;
    add("fma" + r, t, 3, [](L a, L b, L c) { return std::fma(a, b, c); }, mode);
    if (isHalf)
      continue;
    add("div" + r, t, 2, [](L a, L b, L) { return a / b; }, mode);
    add("rcp" + r, t, 1, [](L a, L, L) { return 1 / a; }, mode);
    add("sqrt" + r, t, 1, [](L a, L, L) { return std::sqrt(a); }, mode);
  }
  add("abs", t, 1, [](L a, L, L) { return std::abs(a); });
  add("neg", t, 1, [](L a, L, L) { return -a; });
  add("max", t, 2, [](L a, L b, L) { return larger(a, b); });
  add("min", t, 2, [](L a, L b, L) { return -larger(-a, -b); });
  if (&t != &wide)
    add("max.NaN", t, 2, [](L a, L b, L) {
      return std::isunordered(a, b) ? NAN : larger(a, b);
    });
  if (!isHalf) {
    add("copysign", t, 2, [](L a, L b, L) { return std::copysign(b, a); });
    return;
  }
  add("fma.rn.relu", t, 3, [](L a, L b, L c) {
    return std::isnan(std::fma(a, b, c)) ? NAN : larger(std::fma(a, b, c), 0);
  });
  // Each half of a pair, with the other full of something else.
  for (const char *form :
       {"mov.b32 %r1, {%h1, %h3}; mov.b32 %r2, {%h2, %h1}; mov.b32 %r3, {%h3, "
        "%h2}; fma.rn.T %r4, %r1, %r2, %r3; mov.b32 {%h0, _}, %r4",
        "mov.b32 %r1, {%h3, %h1}; mov.b32 %r2, {%h1, %h2}; mov.b32 %r3, {%h2, "
        "%h3}; fma.rn.T %r4, %r1, %r2, %r3; mov.b32 {_, %h0}, %r4"}) {
    string ptx = form;
    add(ptx.replace(ptx.find('T'), 1, t.name + "x2"), t.real, t.real,
        [](L a, L b, L c) { return std::fma(a, b, c); });
  }
}

void Builder::addComparisons(const Format &t) {
  auto addTest = [&](const string &ptx,
                     const std::function<bool(L, L)> &holds) {
    add(ptx + "; selp.f32 %r0, 1.0, 0.0, %p", t.real, &f32, [=](L a, L b, L) {
      return holds(a, b);
    }).arch = &t == &brain ? 90 : 80;
  };
  string first = "." + t.name + " %p, " + t.reg + "1",
         both = first + ", " + t.reg + "2";
  std::pair<string, std::function<bool(L, L)>> relations[] = {
      {"eq", std::equal_to<L>()},
      {"ne", [](L a, L b) { return a < b || a > b; }},
      {"lt", std::less<L>()},
      {"le", std::less_equal<L>()},
      {"gt", std::greater<L>()},
      {"ge", std::greater_equal<L>()}};
  for (const auto &relation : relations) {
    addTest("setp." + relation.first + both, relation.second);
    addTest("setp." + relation.first + "u" + both, [=](L a, L b) {
      return std::isunordered(a, b) || relation.second(a, b);
    });
  }
  addTest("setp.nan" + both, [](L a, L b) { return std::isunordered(a, b); });
  addTest("setp.num" + both, [](L a, L b) { return !std::isunordered(a, b); });
  if (t.reg == "%h")
    return;
  L smallest = &t == &single ? 0x1p-126 : 0x1p-1022;
  addTest("testp.finite" + first, [](L a, L) { return std::isfinite(a); });
  addTest("testp.infinite" + first, [](L a, L) { return std::isinf(a); });
  addTest("testp.subnormal" + first,
          [=](L a, L) { return a != 0 && std::abs(a) < smallest; });
}

template <typename T>
void Builder::addConversions(const Format &t, const string &name,
                             const string &reg) {
  int arch = &t == &brain ? 90 : 80;
  for (const auto &[r, mode] : modes) {
    cases.push_back({"cvt" + r + "." + t.name + "." + name + " " + t.reg +
                         "0, " + reg + "1",
                     [&t, mode = mode](uint64_t a, uint64_t, uint64_t) {
                       return roundOnce(*t.real, mode, [&] { return L(T(a)); });
                     },
                     nullptr, t.real});
    cases.back().arch = arch;
    cases.push_back(
        {"cvt" + r + "i." + name + "." + t.name + " " + reg + "0, " + t.reg +
             "1",
         [&t, mode = mode](uint64_t a, uint64_t, uint64_t) -> uint64_t {
           std::fesetround(mode);
           volatile L x = std::rint(t.real->decode(a));
           std::fesetround(FE_TONEAREST);
           if (std::isnan(x))
             return sizeof(T) == 8 || &t == &wide
                        ? T(T(1) << (8 * sizeof(T) - 1))
                        : 0;
           return T(std::clamp<L>(L(x), std::numeric_limits<T>::min(),
                                  std::numeric_limits<T>::max()));
         },
         t.real, nullptr});
    cases.back().arch = arch;
  }
}

void Builder::addNarrowing() {
  auto same = [](L a, L, L) { return a; };
  for (const Format *from : {&half, &brain, &single, &wide}) {
    for (const Format *to : {&half, &brain, &single, &wide}) {
      string rest = "." + to->name + "." + from->name + " " + to->reg + "0, " +
                    from->reg + "1";
      int arch = from == &brain || to == &brain ? 90 : 80;
      if (from->reg == to->reg)
        continue;
      if (to->real->fractionBits > from->real->fractionBits)
        add("cvt" + rest, from->real, to->real, same).arch = arch;
      else
        for (const auto &[r, mode] : modes)
          add("cvt" + r + rest, from->real, to->real, same, mode).arch = arch;
    }
  }
  auto unit = [](L a) { return a > 0 ? std::min<L>(a, 1) : 0; };
  add("cvt.sat.f32", single, 1, [=](L a, L, L) { return unit(a); });
  add("add.rn.sat", single, 2, [=](L a, L b, L) { return unit(a + b); });
  add("add.rn.ftz", single, 2,
      [](L a, L b, L) { return flush(flush(a) + flush(b)); });
  add("cvt.rn.relu.bf16x2.f32 %r4, %r1, %r2; mov.b32 {_, %h0}, %r4", &f32,
      &bf16, [](L a, L, L) { return std::isnan(a) ? a : larger(a, 0); });
  add(
      "cvt.rz.f16x2.f32 %r4, %r1, %r2; mov.b32 {%h0, _}, %r4", &f32, &f16,
      [](L, L b, L) { return b; }, FE_TOWARDZERO);
  auto toPrecision = [](L a, int bits, int least, L (*round)(L)) {
    int scale =
        bits - std::max(std::isfinite(a) && a != 0 ? std::ilogb(a) : 0, least);
    return std::ldexp(round(std::ldexp(a, scale)), -scale);
  };
  add("cvt.rna.tf32.f32 %r4, %r1; and.b32 %r0, %r4, 0xffffe000", &f32, &f32,
      [=](L a, L, L) { return toPrecision(a, 10, -126, std::round); })
      .limit = 0x1p127;
  for (auto [name, bits, least, most] :
       {std::tuple("e4m3x2", 3, -6, 448.0L), {"e5m2x2", 2, -14, 57344.0L}})
    add(string("cvt.rn.satfinite.") + name +
            ".f32 %h4, %r1, %r2; cvt.rn.f16x2." + name +
            " %r4, %h4; mov.b32 {_, %h0}, %r4",
        &f32, &f16,
        [=, bits = bits, least = least, most = most](L a, L, L) {
          return toPrecision(std::clamp(a, -most, most), bits, least, nearest);
        })
        .arch = 90;
}

/// With the ISA's bounds.
void Builder::addApproximations() {
  auto approximate = [&](const string &op, const Format &t, int arity,
                         double tolerance, double floor, double limit,
                         const Function &f) {
    Case &made = add(op, t, arity, f);
    made.tolerance = tolerance;
    made.floor = floor;
    made.limit = limit;
  };
  constexpr double tiny = 0x1p-126;
  approximate("rcp.approx", single, 1, 0x1p-23, tiny, 0,
              [](L a, L, L) { return 1 / a; });
  approximate("sqrt.approx", single, 1, 0x1p-23, 0, 0,
              [](L a, L, L) { return std::sqrt(a); });
  approximate("rsqrt.approx.ftz", single, 1, 0x1p-22, 0, 0,
              [](L a, L, L) { return 1 / std::sqrt(flush(a)); });
  approximate("div.full", single, 2, 0x1p-22, tiny, 0,
              [](L a, L b, L) { return a / b; });
  approximate("div.approx", single, 2, 0x1p-22, tiny, 0x1p126,
              [](L a, L b, L) { return a / b; });
  approximate("ex2.approx", single, 1, 0x1p-22, tiny, 0x1p13,
              [](L a, L, L) { return std::exp2(a); });
  approximate("lg2.approx", single, 1, 0x1p-22, 1, 0,
              [](L a, L, L) { return std::log2(a); });
  approximate("sin.approx", single, 1, 0x1p-20, 1, M_PI,
              [](L a, L, L) { return std::sin(a); });
  approximate("cos.approx", single, 1, 0x1p-20, 1, M_PI,
              [](L a, L, L) { return std::cos(a); });
  approximate("tanh.approx", single, 1, 0x1p-11, tiny, 0,
              [](L a, L, L) { return std::tanh(a); });
  approximate("ex2.approx", half, 1, 0x1p-9, 0x1p-14, 15,
              [](L a, L, L) { return std::exp2(a); });
  approximate("tanh.approx", half, 1, 0x1p-10, 1, 0,
              [](L a, L, L) { return std::tanh(a); });
  approximate("rsqrt.approx", wide, 1, 0x1p-50, 0, 0,
              [](L a, L, L) { return 1 / std::sqrt(a); });
}

void disc_ral::test::addFloatCases(std::vector<Case> &cases) {
  Builder builder{cases};
  for (const Format *format : {&half, &brain, &single, &wide}) {
    builder.addArithmetic(*format);
    builder.addComparisons(*format);
    builder.addConversions<int16_t>(*format, "s16", "%h");
    builder.addConversions<int32_t>(*format, "s32", "%r");
    builder.addConversions<uint32_t>(*format, "u32", "%r");
    builder.addConversions<int64_t>(*format, "s64", "%d");
    builder.addConversions<uint64_t>(*format, "u64", "%d");
  }
  builder.addNarrowing();
  builder.addApproximations();
}
