// Measures the entries of math_kernels.py against long double.

#include "disc-ral/Runtime/Runtime.h"

#include <cmath>
#include <cstdio>
#include <limits>
#include <random>
#include <vector>

using Wide = long double;

struct Function {
  const char *op;
  Wide (*exact)(Wide, Wide);
  /// In ulp from the correctly rounded result, as in CUDA's programming guide.
  int f32, f64;
};

#define UNARY(op, f32, f64)                                                    \
  {#op, [](Wide x, Wide) { return std::op(x); }, f32, f64}

static const Function kFunctions[] = {
    UNARY(acos, 2, 2),
    UNARY(acosh, 4, 3),
    UNARY(asin, 2, 2),
    UNARY(asinh, 3, 3),
    UNARY(atan, 2, 2),
    UNARY(atanh, 3, 2),
    UNARY(cbrt, 1, 1),
    UNARY(cos, 2, 2),
    UNARY(cosh, 2, 1),
    UNARY(erf, 2, 2),
    UNARY(erfc, 4, 5),
    UNARY(exp, 2, 1),
    UNARY(exp2, 2, 1),
    UNARY(expm1, 1, 1),
    UNARY(log, 1, 1),
    UNARY(log10, 2, 1),
    UNARY(log1p, 1, 1),
    UNARY(log2, 1, 1),
    UNARY(sin, 2, 2),
    UNARY(sinh, 3, 2),
    UNARY(tan, 4, 2),
    UNARY(tanh, 2, 1),
    {"rsqrt", [](Wide x, Wide) { return 1 / std::sqrt(x); }, 2, 1},
    {"atan2", [](Wide x, Wide y) { return std::atan2(x, y); }, 3, 2},
    {"powf", [](Wide x, Wide y) { return std::pow(x, y); }, 4, 2},
};

/// Mostly near one, some of every magnitude, and the special values.
template <typename T>
static std::vector<T> makeInputs(unsigned seed) {
  using Limits = std::numeric_limits<T>;
  std::mt19937 random(seed);
  std::uniform_real_distribution<T> fraction(-1, 1);
  std::uniform_int_distribution<int> near(-3, 10),
      far(Limits::min_exponent - Limits::digits, Limits::max_exponent);
  std::vector<T> values{0, -T(0), 1, -1, 1e6, INFINITY, -INFINITY, NAN};
  while (values.size() < 1 << 16)
    values.push_back(std::ldexp(
        fraction(random), values.size() % 4 ? near(random) : far(random)));
  return values;
}

template <typename T>
static double getError(T actual, T exact) {
  if (!std::isfinite(exact) || !std::isfinite(actual))
    return actual == exact || (std::isnan(exact) && std::isnan(actual))
               ? 0
               : INFINITY;
  T size = std::abs(exact);
  return std::abs(actual - exact) / (std::nextafter(size, T(INFINITY)) - size);
}

template <typename T>
static bool check(disc_ral::Module &module, const Function &function,
                  const char *type, int bound) {
  std::vector<T> x = makeInputs<T>(1), y = makeInputs<T>(2), result = x;
  auto view = [](std::vector<T> &values) {
    return disc_ral::MemRef<T, 1>::dense(values.data(),
                                         {static_cast<int64_t>(values.size())});
  };
  std::string entry = function.op + std::string(type);
  disc_ral::Execution(module).run(module.findEntry(entry.c_str()), view(result),
                                  view(y));
  for (size_t i = 0; i < x.size(); ++i) {
    double error = getError<T>(result[i], function.exact(x[i], y[i]));
    if (error > bound) {
      std::printf("%s(%a, %a) is %g ulp off\n", entry.c_str(), x[i], y[i],
                  error);
      return false;
    }
  }
  return true;
}

int main(int, char **argv) {
  disc_ral::Context context;
  disc_ral::Module module(context, argv[1]);
  bool good = true;
  for (const Function &function : kFunctions) {
    good &= check<float>(module, function, "_f32", function.f32);
    good &= check<double>(module, function, "_f64", function.f64);
  }
  return good ? 0 : 1;
}
