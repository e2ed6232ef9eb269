//===- nvidia.cpp - Stands in for cuBLASLt's and cuDNN's work -------------===//
//
// Preloaded, this takes the place of the functions that need a GPU. The real
// libraries still build and check the descriptors, and it computes from those
// what NVIDIA's manuals say.
//
//===----------------------------------------------------------------------===//

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cublasLt.h>
#include <cuda.h>
#include <cudnn.h>
#include <vector>

#define REQUIRE(CONDITION)                                                     \
  ((CONDITION) ? void()                                                        \
               : (std::fprintf(stderr, "nvidia.cpp: not %s\n", #CONDITION),    \
                  std::_Exit(3)))

namespace {
/// A host copy of device memory, in the order of `stream`.
struct Array : std::vector<float> {
  Array(const void *pointer, size_t count, cudaStream_t stream)
      : vector(count), address(CUdeviceptr(pointer)), stream(stream) {
    REQUIRE(stream);
    REQUIRE(!count ||
            !cuMemcpyAsync(CUdeviceptr(data()), address, 4 * count, stream));
    REQUIRE(!cuStreamSynchronize(stream));
  }
  void write() {
    REQUIRE(!cuMemcpyAsync(address, CUdeviceptr(data()), 4 * size(), stream));
    REQUIRE(!cuStreamSynchronize(stream));
  }
  CUdeviceptr address;
  cudaStream_t stream;
};

template <typename T, typename Get, typename Descriptor, typename Key>
T get(Get function, Descriptor descriptor, Key key) {
  T value;
  size_t written;
  REQUIRE(!function(descriptor, key, &value, sizeof(value), &written));
  return value;
}

/// Column-major.
struct Matrices {
  Matrices(const void *pointer, cublasLtMatrixLayout_t layout,
           bool isTransposed, cudaStream_t stream)
      : rows(read(layout, CUBLASLT_MATRIX_LAYOUT_ROWS)),
        columns(read(layout, CUBLASLT_MATRIX_LAYOUT_COLS)),
        across(read(layout, CUBLASLT_MATRIX_LAYOUT_LD)),
        stride(read(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET)),
        count(get<int32_t>(cublasLtMatrixLayoutGetAttribute, layout,
                           CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT)),
        array(pointer,
              rows * columns == 0
                  ? 0
                  : (count - 1) * stride + (columns - 1) * across + rows,
              stream) {
    REQUIRE(across >= rows);
    if (isTransposed) {
      std::swap(rows, columns);
      std::swap(down, across);
    }
  }
  static int64_t read(cublasLtMatrixLayout_t layout,
                      cublasLtMatrixLayoutAttribute_t key) {
    return get<int64_t>(cublasLtMatrixLayoutGetAttribute, layout, key);
  }
  float &at(int64_t n, int64_t i, int64_t j) {
    return array[n * stride + i * down + j * across];
  }
  int64_t rows, columns, down = 1, across, stride, count;
  Array array;
};

struct Tensor {
  Tensor(cudnnTensorDescriptor_t descriptor, const void *pointer,
         cudnnHandle_t handle)
      : array(pointer, read(descriptor),
              *reinterpret_cast<cudaStream_t *>(handle)) {}
  size_t read(cudnnTensorDescriptor_t descriptor) {
    cudnnDataType_t type;
    REQUIRE(!cudnnGetTensor4dDescriptor(descriptor, &type, &n, &c, &h, &w, &ns,
                                        &cs, &hs, &ws));
    REQUIRE(type == CUDNN_DATA_FLOAT);
    return n * c * h * w;
  }
  bool has(int y, int x) const { return y >= 0 && y < h && x >= 0 && x < w; }
  float &at(int i, int j, int y, int x) {
    return array[i * ns + j * cs + y * hs + x * ws];
  }
  template <typename Body>
  void fill(const int (&expected)[4], Body body) {
    REQUIRE(n == expected[0] && c == expected[1] && h == expected[2] &&
            w == expected[3]);
    for (int i = 0; i < n * c * h * w; ++i)
      at(i / w / h / c, i / w / h % c, i / w % h, i % w) =
          body(i / w / h / c, i / w / h % c, i / w % h, i % w);
    array.write();
  }
  int n, c, h, w, ns, cs, hs, ws;
  Array array;
};

float scalar(const void *pointer) {
  return *static_cast<const float *>(pointer);
}
} // namespace

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
  *handle = static_cast<cublasLtHandle_t>(std::malloc(1));
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  std::free(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t, cublasLtMatmulDesc_t, cublasLtMatrixLayout_t,
    cublasLtMatrixLayout_t, cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
    cublasLtMatmulPreference_t limits, int,
    cublasLtMatmulHeuristicResult_t *results, int *count) {
  results[0] = {};
  results[0].workspaceSize = 4096;
  results[0].algo.data[0] =
      get<uint32_t>(cublasLtMatmulPreferenceGetAttribute, limits,
                    CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES);
  *count = 1;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t product,
                              const void *alpha, const void *aData,
                              cublasLtMatrixLayout_t aLayout, const void *bData,
                              cublasLtMatrixLayout_t bLayout, const void *beta,
                              const void *cData, cublasLtMatrixLayout_t cLayout,
                              void *dData, cublasLtMatrixLayout_t dLayout,
                              const cublasLtMatmulAlgo_t *algo, void *workspace,
                              size_t bytes, cudaStream_t stream) {
  auto read = [&](cublasLtMatmulDescAttributes_t key) {
    return get<int32_t>(cublasLtMatmulDescGetAttribute, product, key);
  };
  REQUIRE(read(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE) == CUBLAS_COMPUTE_32F);
  REQUIRE(uintptr_t(aData) % algo->data[0] == 0);
  REQUIRE(bytes >= 4096 && uintptr_t(workspace) % 256 == 0);
  Array scratch(workspace, bytes / 4, stream);
  Matrices a(aData, aLayout, read(CUBLASLT_MATMUL_DESC_TRANSA), stream);
  Matrices b(bData, bLayout, read(CUBLASLT_MATMUL_DESC_TRANSB), stream);
  Matrices c(cData, cLayout, false, stream), d(dData, dLayout, false, stream);
  REQUIRE(a.rows == d.rows && a.columns == b.rows && b.columns == d.columns);
  REQUIRE(c.rows == d.rows && c.columns == d.columns);
  REQUIRE(a.count == d.count && b.count == d.count && c.count == d.count);
  int32_t epilogue = read(CUBLASLT_MATMUL_DESC_EPILOGUE);
  Array bias(get<void *>(cublasLtMatmulDescGetAttribute, product,
                         CUBLASLT_MATMUL_DESC_BIAS_POINTER),
             epilogue & CUBLASLT_EPILOGUE_BIAS ? d.rows : 0, stream);
  for (int64_t n = 0; n < d.count; ++n) {
    for (int64_t i = 0; i < d.rows; ++i) {
      for (int64_t j = 0; j < d.columns; ++j) {
        float sum = 0;
        for (int64_t k = 0; k < a.columns; ++k)
          sum += a.at(n, i, k) * b.at(n, k, j);
        sum = scalar(alpha) * sum + (bias.empty() ? 0 : bias[i]) +
              (scalar(beta) != 0 ? scalar(beta) * c.at(n, i, j) : 0);
        d.at(n, i, j) =
            epilogue & CUBLASLT_EPILOGUE_RELU ? std::max(sum, 0.f) : sum;
      }
    }
  }
  d.array.write();
  return CUBLAS_STATUS_SUCCESS;
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
  *handle = reinterpret_cast<cudnnHandle_t>(new cudaStream_t());
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  delete reinterpret_cast<cudaStream_t *>(handle);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  *reinterpret_cast<cudaStream_t *>(handle) = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(
    cudnnHandle_t, cudnnTensorDescriptor_t, cudnnFilterDescriptor_t,
    cudnnConvolutionDescriptor_t, cudnnTensorDescriptor_t,
    cudnnConvolutionFwdAlgo_t, size_t *bytes) {
  *bytes = 4096;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnConvolutionBiasActivationForward(
    cudnnHandle_t handle, const void *alpha1, cudnnTensorDescriptor_t xShape,
    const void *xData, cudnnFilterDescriptor_t filter, const void *wData,
    cudnnConvolutionDescriptor_t convolution,
    cudnnConvolutionFwdAlgo_t algorithm, void *workspace, size_t bytes,
    const void *alpha2, cudnnTensorDescriptor_t zShape, const void *zData,
    cudnnTensorDescriptor_t biasShape, const void *biasData,
    cudnnActivationDescriptor_t activation, cudnnTensorDescriptor_t yShape,
    void *yData) {
  Tensor x(xShape, xData, handle), z(zShape, zData, handle);
  Tensor bias(biasShape, biasData, handle), y(yShape, yData, handle);
  int k, c, r, s, padH, padW, stepH, stepW, gapH, gapW, shape[4];
  cudnnDataType_t type;
  cudnnTensorFormat_t format;
  cudnnConvolutionMode_t mode;
  cudnnMathType_t math;
  cudnnActivationMode_t function;
  cudnnNanPropagation_t nans;
  double unused;
  REQUIRE(!cudnnGetFilter4dDescriptor(filter, &type, &format, &k, &c, &r, &s));
  REQUIRE(!cudnnGetConvolution2dDescriptor(convolution, &padH, &padW, &stepH,
                                           &stepW, &gapH, &gapW, &mode, &type));
  REQUIRE(!cudnnGetConvolutionMathType(convolution, &math));
  REQUIRE(!cudnnGetActivationDescriptor(activation, &function, &nans, &unused));
  REQUIRE(!cudnnGetConvolution2dForwardOutputDim(
      convolution, xShape, filter, shape, shape + 1, shape + 2, shape + 3));
  REQUIRE(format == CUDNN_TENSOR_NHWC && mode == CUDNN_CROSS_CORRELATION);
  REQUIRE(math == CUDNN_FMA_MATH && nans == CUDNN_NOT_PROPAGATE_NAN);
  REQUIRE(function == CUDNN_ACTIVATION_RELU ||
          (function == CUDNN_ACTIVATION_IDENTITY &&
           algorithm == CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM));
  REQUIRE(bias.c == k && bias.array.size() == size_t(k) && bytes >= 4096);
  Array scratch(workspace, bytes / 4, x.array.stream);
  Array weights(wData, k * c * r * s, x.array.stream);
  y.fill(shape, [&](int n, int o, int p, int q) {
    float sum = 0;
    for (int tap = 0; tap < r * s; ++tap) {
      int h = p * stepH - padH + tap / s * gapH,
          w = q * stepW - padW + tap % s * gapW;
      for (int i = 0; i < c && x.has(h, w); ++i)
        sum += x.at(n, i, h, w) * weights[(o * r * s + tap) * c + i];
    }
    sum = scalar(alpha1) * sum + bias.at(0, o, 0, 0) +
          (scalar(alpha2) != 0 ? scalar(alpha2) * z.at(n, o, p, q) : 0);
    return function == CUDNN_ACTIVATION_RELU ? std::max(sum, 0.f) : sum;
  });
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnPoolingForward(cudnnHandle_t handle,
                                  cudnnPoolingDescriptor_t pooling,
                                  const void *alpha,
                                  cudnnTensorDescriptor_t xShape,
                                  const void *xData, const void *beta,
                                  cudnnTensorDescriptor_t yShape, void *yData) {
  Tensor x(xShape, xData, handle), y(yShape, yData, handle);
  int r, s, padH, padW, stepH, stepW, shape[4];
  cudnnPoolingMode_t mode;
  cudnnNanPropagation_t nans;
  REQUIRE(!cudnnGetPooling2dDescriptor(pooling, &mode, &nans, &r, &s, &padH,
                                       &padW, &stepH, &stepW));
  REQUIRE(!cudnnGetPooling2dForwardOutputDim(pooling, xShape, shape, shape + 1,
                                             shape + 2, shape + 3));
  bool isMax = mode == CUDNN_POOLING_MAX;
  REQUIRE(isMax || mode == CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING);
  REQUIRE(scalar(beta) == 0);
  y.fill(shape, [&](int n, int c, int p, int q) {
    float result = isMax ? -INFINITY : 0;
    for (int tap = 0; tap < r * s; ++tap)
      if (int h = p * stepH - padH + tap / s, w = q * stepW - padW + tap % s;
          x.has(h, w))
        result = isMax ? std::max(result, x.at(n, c, h, w))
                       : result + x.at(n, c, h, w) / (r * s);
    return scalar(alpha) * result;
  });
  return CUDNN_STATUS_SUCCESS;
}
