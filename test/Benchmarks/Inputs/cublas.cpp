// The calls of cuBLAS that the timed benchmark makes, for f32 and int8, as its
// documentation defines them.

#include <cublas_v2.h>
#include <cuda.h>

#include <vector>

static CUstream stream;

static void copy(const void *to, const void *from, size_t bytes) {
  cuMemcpyAsync(CUdeviceptr(to), CUdeviceptr(from), bytes, stream);
  cuStreamSynchronize(stream);
}

/// A matrix that is stored by columns, and may be used transposed.
struct Factor {
  template <typename T>
  std::vector<T> read(int rows, int columns) const {
    std::vector<T> stored(lead * (op == CUBLAS_OP_N ? columns : rows)), used;
    copy(stored.data(), data, stored.size() * sizeof(T));
    for (int i = 0; i < rows; ++i)
      for (int j = 0; j < columns; ++j)
        used.push_back(
            stored.at(op == CUBLAS_OP_N ? i + j * lead : j + i * lead));
    return used;
  }

  const void *data;
  cublasOperation_t op;
  int lead;
};

template <typename T, typename Sum>
static cublasStatus_t multiply(int m, int n, int k, const void *alpha, Factor a,
                               Factor b, const void *beta, void *c, int lead) {
  std::vector<T> left = a.read<T>(m, k), right = b.read<T>(k, n);
  std::vector<Sum> sums(lead * n);
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j)
      for (int term = 0; term < k; ++term)
        sums.at(i + j * lead) += *static_cast<const Sum *>(alpha) *
                                 left[i * k + term] * right[term * n + j];
  copy(c, sums.data(), sums.size() * sizeof(Sum));
  return *static_cast<const Sum *>(beta) ? CUBLAS_STATUS_NOT_SUPPORTED
                                         : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasCreate(cublasHandle_t *) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasDestroy(cublasHandle_t) { return CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasSetStream(cublasHandle_t, cudaStream_t given) {
  stream = given;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t, cublasOperation_t opA,
                            cublasOperation_t opB, int m, int n, int k,
                            const void *alpha, const void *a,
                            cudaDataType typeA, int leadA, const void *b,
                            cudaDataType typeB, int leadB, const void *beta,
                            void *c, cudaDataType typeC, int leadC,
                            cublasComputeType_t compute, cublasGemmAlgo_t) {
  auto has = [&](cudaDataType factors, cudaDataType sums,
                 cublasComputeType_t way) {
    return typeA == factors && typeB == factors && typeC == sums &&
           compute == way;
  };
  Factor left{a, opA, leadA}, right{b, opB, leadB};
  if (has(CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F))
    return multiply<float, float>(m, n, k, alpha, left, right, beta, c, leadC);
  if (has(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I))
    return multiply<int8_t, int32_t>(m, n, k, alpha, left, right, beta, c,
                                     leadC);
  return CUBLAS_STATUS_NOT_SUPPORTED;
}
