//===- NoZip.cpp - Zip.h without libarchive -------------------------------===//

#include "Core/Error.h"
#include "disc-run/Zip.h"

using namespace disc_ral;

void runner::requireZip() {
  runtime::throwError(DISC_RAL_ERROR_FAILED,
                      "this disc-run was built without libarchive, which .npz "
                      "archives need; use .npy files instead");
}

void runner::readZip(const ZipSource &,
                     const std::function<void(const ZipMember &)> &) {
  requireZip();
}

void runner::writeZip(host::AtomicFile &,
                      const std::function<void(const AddToZip &)> &) {
  requireZip();
}
