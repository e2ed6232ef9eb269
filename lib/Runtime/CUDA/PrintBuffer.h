//===- PrintBuffer.h - What CUDA kernels have printed -----------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CUDA_PRINTBUFFER_H
#define DISC_RAL_RUNTIME_CUDA_PRINTBUFFER_H

#include "CUDA/Driver.h"
#include "Core/Printer.h"
#include "Core/StructArray.h"

namespace disc_ral::runtime {

/// The records of `disc_ral_kernel_t::prints`. They are in mapped host memory,
/// so that they outlast a fault. Their cursor takes atomics, so it is in device
/// memory.
class PrintBuffer {
public:
  PrintBuffer(const Driver &driver, Printer &printer,
              StructArray<disc_ral_kernel_t> kernels)
      : driver(driver), printer(printer), kernels(kernels) {}
  /// Allocates the buffer, if any kernel prints.
  void open();
  void close() noexcept;

  bool isEmpty() const {
    return !records || *static_cast<volatile uint64_t *>(records) == 0;
  }
  /// Prints the records and empties the buffer. No kernel may be running.
  void flush();

  uint64_t *records = nullptr;
  CUdeviceptr cursor = 0;

private:
  void print();
  void rewind();

  const Driver &driver;
  Printer &printer;
  StructArray<disc_ral_kernel_t> kernels;
  /// Its own, since the execution's may be the caller's, and busy.
  CUstream stream = nullptr;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CUDA_PRINTBUFFER_H
