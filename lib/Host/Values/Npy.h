//===- Npy.h - NumPy's .npy files -------------------------------*- C++ -*-===//

#ifndef DISC_RAL_HOST_VALUES_NPY_H
#define DISC_RAL_HOST_VALUES_NPY_H

#include "Host/Values/Array.h"

namespace disc_ral::host {

/// Takes versions 1 to 3, in either byte order and either axis order.
Array decodeNpy(std::string file);

/// The array without its data, from the start of a file that has `fileBytes`.
Array decodeNpyHeader(std::string_view start, uint64_t fileBytes);

/// What precedes `array.bytes` in its file. Throws for a pointer.
std::string encodeNpyHeader(const Array &array);

} // namespace disc_ral::host

#endif // DISC_RAL_HOST_VALUES_NPY_H
