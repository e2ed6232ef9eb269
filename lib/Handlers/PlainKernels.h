//===- PlainKernels.h - The parameters of PlainKernels.cu -----------------===//

#ifndef DISC_RAL_HANDLERS_PLAINKERNELS_H
#define DISC_RAL_HANDLERS_PLAINKERNELS_H

#include <cstdint>

namespace disc_ral::vendor::plain {

enum class Element : int32_t { F32, F16, BF16 };

/// The bytes that `finishPacks` moves at once.
constexpr int packBytes = 16;

/// output = relu(sum + bias + addend). The output is dense, with adjacent
/// `channels`. `bias` and `addend` may be null.
struct Epilogue {
  Element element;
  void *output;
  const void *bias, *addend;
  int64_t count, channels;
  bool hasRelu;
};

struct Finish {
  Epilogue epilogue;
  /// Whether the output holds the sums. Otherwise they are zero.
  bool hasSums;
};

struct Matrices {
  const void *data;
  int64_t batchStride, rowStride, columnStride;
};

struct Multiply {
  Epilogue epilogue;
  Element factors;
  Matrices left, right;
  int64_t rows, depth;
  /// The output's, which need not be dense.
  int64_t batchStride, rowStride;
};

struct Axis {
  int64_t inputSize, outputSize, taps, stride, dilation, padding;
};

/// A convolution, or a pooling if `weights` is null. All is of one type.
struct Slide {
  Epilogue epilogue;
  const void *input, *weights;
  int64_t inputChannels;
  Axis height, width;
  bool takesMaximum;
};

} // namespace disc_ral::vendor::plain

#endif // DISC_RAL_HANDLERS_PLAINKERNELS_H
