//===- PrintBuffer.cpp - What CUDA kernels have printed -------------------===//

#include "CUDA/PrintBuffer.h"

#include <algorithm>
#include <cstring>

using namespace disc_ral::runtime;

void PrintBuffer::open() {
  bool prints = false;
  for (const disc_ral_kernel_t &kernel : kernels)
    prints |= printsOf(kernel).size() != 0;
  if (!prints)
    return;
  void *memory = nullptr;
  driver.check(driver.cuMemHostAlloc(&memory,
                                     DISC_RAL_PRINT_WORDS * sizeof(uint64_t),
                                     CU_MEMHOSTALLOC_DEVICEMAP),
               "allocate the kernels' print buffer");
  records = static_cast<uint64_t *>(memory);
  std::fill_n(records, DISC_RAL_PRINT_WORDS, 0);
  CUdeviceptr allocated = 0;
  driver.check(driver.cuMemAlloc(&allocated, sizeof(uint64_t)),
               "allocate the kernels' print buffer");
  cursor = allocated;
  CUstream created = nullptr;
  driver.check(driver.cuStreamCreate(&created, CU_STREAM_NON_BLOCKING),
               "create a CUDA stream");
  stream = created;
  rewind();
}

void PrintBuffer::close() noexcept {
  if (!isEmpty())
    disc_ral_error_destroy(catchErrors([&] { print(); }));
  if (stream)
    driver.cuStreamDestroy(stream);
  if (cursor)
    driver.cuMemFree(cursor);
  if (records)
    driver.cuMemFreeHost(records);
}

void PrintBuffer::flush() {
  if (isEmpty())
    return;
  print();
  rewind();
}

void PrintBuffer::print() {
  size_t end = 0;
  while (end < DISC_RAL_PRINT_WORDS && records[end] != 0) {
    uint32_t index = records[end] >> 32, number = uint32_t(records[end]) - 1;
    const disc_ral_print_t *format =
        index < kernels.size() && number < printsOf(kernels[index]).size()
            ? &printsOf(kernels[index])[number]
            : nullptr;
    size_t size = format ? 1 + std::strlen(format->kinds) : 0;
    try {
      if (!format || size > DISC_RAL_PRINT_WORDS - end)
        throwError(DISC_RAL_ERROR_DEVICE,
                   "a kernel overwrote the print buffer");
      printer.print(format->format, format->kinds, records + end + 1);
    } catch (...) {
      std::fill_n(records, DISC_RAL_PRINT_WORDS, 0);
      rewind();
      throw;
    }
    end += size;
  }
  std::fill_n(records, end, 0);
}

void PrintBuffer::rewind() {
  driver.check(driver.cuMemsetD32Async(cursor, 0, 2, stream),
               "empty the kernels' print buffer");
  driver.check(driver.cuStreamSynchronize(stream),
               "empty the kernels' print buffer");
}
