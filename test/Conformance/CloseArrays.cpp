//===- CloseArrays.cpp - Compares two .npy files with a tolerance ---------===//
//
// usage: disc-ral-close-arrays EXPECTED ACTUAL TOLERANCE
//
// An f32 or f64 may be off by TOLERANCE times the largest finite element that
// is expected. Other types must be equal.
//
//===----------------------------------------------------------------------===//

#include "Core/Error.h"
#include "Host/Files.h"
#include "Host/Values/Npy.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>

using namespace disc_ral::host;

template <typename T>
static std::vector<T> elementsOf(const Array &array) {
  std::vector<T> elements(array.bytes.size() / sizeof(T));
  std::copy(array.bytes.begin(), array.bytes.end(),
            reinterpret_cast<char *>(elements.data()));
  return elements;
}

template <typename T>
static void checkClose(const Array &expected, const Array &actual,
                       double tolerance) {
  std::vector<T> wanted = elementsOf<T>(expected), got = elementsOf<T>(actual);
  double largest = 0;
  for (T element : wanted)
    if (std::isfinite(element))
      largest = std::max<double>(largest, std::abs(element));
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i])) ||
        std::abs(got[i] - wanted[i]) <= tolerance * largest)
      continue;
    char message[128];
    std::snprintf(message, sizeof(message), "element %zu is %.9g, not %.9g", i,
                  double(got[i]), double(wanted[i]));
    throw std::runtime_error(message);
  }
}

int main(int argc, char **argv) {
  if (argc != 4) {
    std::fprintf(stderr, "usage: %s EXPECTED ACTUAL TOLERANCE\n", argv[0]);
    return 1;
  }
  try {
    Array expected = decodeNpy(readFile(argv[1]));
    Array actual = decodeNpy(readFile(argv[2]));
    double tolerance = std::stod(argv[3]);
    if (expected.element != actual.element || expected.sizes != actual.sizes)
      throw std::runtime_error("the result has another type or shape");
    if (expected.element == DISC_RAL_F32)
      checkClose<float>(expected, actual, tolerance);
    else if (expected.element == DISC_RAL_F64)
      checkClose<double>(expected, actual, tolerance);
    else if (expected.bytes != actual.bytes)
      throw std::runtime_error("the result has other elements");
    return 0;
  } catch (...) {
    std::fprintf(stderr, "%s: %s\n", argv[1],
                 disc_ral::runtime::currentError().message.c_str());
    return 1;
  }
}
