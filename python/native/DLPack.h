//===- DLPack.h - DLPack's types and its C exchange API ---------*- C++ -*-===//

#ifndef DISC_RAL_PYTHON_DLPACK_H
#define DISC_RAL_PYTHON_DLPACK_H

#include "Support.h"

#include <dlpack/dlpack.h>

namespace disc_ral::python {

DLDataType toDLPack(int32_t element);

/// Null unless `type` itself has a version of the API that we know. It is not
/// inherited, since a subclass may stand for other data than it holds.
const DLPackExchangeAPI *findExchangeApi(PyTypeObject *type);

/// CUDA's default streams, as both the driver and DLPack number them.
inline void *const defaultStream = reinterpret_cast<void *>(1);
inline void *const perThreadStream = reinterpret_cast<void *>(2);

/// The stream on which the library works now. It is never null.
void *getCurrentStream(const DLPackExchangeAPI &api, int32_t ordinal);

/// Whether PyTorch has yet to negate or conjugate `tensor`, which DLPack cannot
/// express.
bool isLazyView(nb::handle tensor, int32_t element);

} // namespace disc_ral::python

#endif // DISC_RAL_PYTHON_DLPACK_H
