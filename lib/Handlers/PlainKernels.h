//===- PlainKernels.h - The parameters of PlainKernels.cu -----------------===//

#ifndef DISC_RAL_HANDLERS_PLAINKERNELS_H
#define DISC_RAL_HANDLERS_PLAINKERNELS_H

#include <cstdint>

namespace disc_ral::vendor::plain {

/// output = relu(sum + bias + addend). The output is dense, with adjacent
/// `channels`. `bias` and `addend` may be null.
struct Epilogue {
  float *output;
  const float *bias, *addend;
  int64_t count, channels;
  bool hasRelu;
};

struct Matrices {
  const float *data;
  int64_t batchStride, rowStride, columnStride;
};

struct Multiply {
  Epilogue epilogue;
  Matrices left, right;
  int64_t rows, depth;
  /// The output's, which need not be dense.
  int64_t batchStride, rowStride;
};

struct Axis {
  int64_t inputSize, outputSize, taps, stride, dilation, padding;
};

/// A convolution, or a pooling if `weights` is null.
struct Slide {
  Epilogue epilogue;
  const float *input, *weights;
  int64_t inputChannels;
  Axis height, width;
  bool takesMaximum;
};

} // namespace disc_ral::vendor::plain

#endif // DISC_RAL_HANDLERS_PLAINKERNELS_H
