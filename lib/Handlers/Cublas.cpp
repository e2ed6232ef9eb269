//===- Cublas.cpp - Matmul by cuBLASLt ------------------------------------===//
//
// cuBLAS is column-major, so it computes the transposed product: the weights'
// transpose times the input's. The bias then runs down a column, as it must.
//
//===----------------------------------------------------------------------===//

#include "Calls.h"
#include "CudaHandles.h"

#include <algorithm>
#include <cublasLt.h>
#include <memory>

using namespace disc_ral;
using namespace disc_ral::vendor;

/// What NVIDIA recommends for Hopper, and ample for the GPUs before it.
static constexpr uint64_t maxWorkspaceBytes = 32 << 20;

static void check(cublasStatus_t status, const char *call) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string(call) + " failed with " +
                             cublasLtGetStatusName(status));
}
#define CHECKED(FUNCTION, ...) check(FUNCTION(__VA_ARGS__), #FUNCTION)

namespace {
template <typename Pointer>
using Owned = std::unique_ptr<std::remove_pointer_t<Pointer>,
                              cublasStatus_t (*)(Pointer)>;

/// The transpose of a [batch, rows, columns] view, as cuBLAS takes it.
struct Matrix {
  explicit Matrix(const MemRef<float, 3> &view);

  Owned<cublasLtMatrixLayout_t> layout{nullptr, cublasLtMatrixLayoutDestroy};
  cublasOperation_t operation;
  /// In bytes, of every column of every matrix.
  uint32_t alignment;
};

struct Cublas {
  explicit Cublas(const Services &services) : services(services) {}
  void run(disc_ral_execution_t *execution, const Matmul &call);

  const Services &services;
  CudaHandles<cublasLtHandle_t, cublasLtDestroy> handles;
};
} // namespace

Matrix::Matrix(const MemRef<float, 3> &view) {
  if (view.sizes[0] > INT32_MAX)
    throw std::invalid_argument("cuBLAS cannot take a batch of this size");
  bool isRowMajor = view.strides[2] == 1 &&
                    (view.sizes[1] == 1 || view.strides[1] >= view.sizes[2]);
  operation = isRowMajor ? CUBLAS_OP_N : CUBLAS_OP_T;
  int adjacent = isRowMajor ? 2 : 1, across = isRowMajor ? 1 : 2;
  int64_t leading =
      std::max({view.strides[across], view.sizes[adjacent], int64_t{1}});
  cublasLtMatrixLayout_t made;
  CHECKED(cublasLtMatrixLayoutCreate, &made, CUDA_R_32F, view.sizes[adjacent],
          view.sizes[across], leading);
  layout.reset(made);
  int32_t count = view.sizes[0];
  int64_t stride = count == 1 ? 0 : view.strides[0];
  CHECKED(cublasLtMatrixLayoutSetAttribute, made,
          CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, sizeof(count));
  CHECKED(cublasLtMatrixLayoutSetAttribute, made,
          CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, sizeof(stride));
  uint64_t bits = reinterpret_cast<uintptr_t>(view.data()) |
                  (leading | stride) * sizeof(float) | 256;
  alignment = bits & -bits;
}

void Cublas::run(disc_ral_execution_t *execution, const Matmul &call) {
  bool hasRelu = call.activation == "relu";
  if (!hasRelu && call.activation != "none")
    throw std::invalid_argument("cuBLAS has no activation '" +
                                std::string(call.activation) + "'");
  cublasLtHandle_t handle;
  {
    std::lock_guard lock(handles.mutex);
    if (!handles.get())
      CHECKED(cublasLtCreate, &handles.get());
    handle = handles.get();
  }
  const MemRef<float, 3> &addend = call.hasAddend() ? call.addend : call.output;
  Matrix a(call.weights), b(call.input), c(addend), d(call.output);

  // Not CUBLAS_COMPUTE_32F_FAST_TF32, which keeps ten bits of each factor.
  cublasLtMatmulDesc_t product;
  CHECKED(cublasLtMatmulDescCreate, &product, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  Owned<cublasLtMatmulDesc_t> ownedProduct(product, cublasLtMatmulDescDestroy);
  auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
    CHECKED(cublasLtMatmulDescSetAttribute, product, attribute, &value,
            sizeof(value));
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, int32_t(a.operation));
  set(CUBLASLT_MATMUL_DESC_TRANSB, int32_t(b.operation));
  set(CUBLASLT_MATMUL_DESC_EPILOGUE,
      uint32_t(call.hasBias() ? hasRelu ? CUBLASLT_EPILOGUE_RELU_BIAS
                                        : CUBLASLT_EPILOGUE_BIAS
               : hasRelu      ? CUBLASLT_EPILOGUE_RELU
                              : CUBLASLT_EPILOGUE_DEFAULT));
  if (call.hasBias())
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, call.bias.data());

  // Unless told, the heuristic takes every pointer to be aligned to 256 bytes.
  cublasLtMatmulPreference_t limits;
  CHECKED(cublasLtMatmulPreferenceCreate, &limits);
  Owned<cublasLtMatmulPreference_t> ownedLimits(
      limits, cublasLtMatmulPreferenceDestroy);
  auto limit = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    CHECKED(cublasLtMatmulPreferenceSetAttribute, limits, attribute, &value,
            sizeof(value));
  };
  limit(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, maxWorkspaceBytes);
  limit(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, a.alignment);
  limit(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, b.alignment);
  limit(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, c.alignment);
  limit(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, d.alignment);
  cublasLtMatmulHeuristicResult_t best;
  int found = 0;
  CHECKED(cublasLtMatmulAlgoGetHeuristic, handle, product, a.layout.get(),
          b.layout.get(), c.layout.get(), d.layout.get(), limits, 1, &best,
          &found);
  if (found == 0)
    throw std::runtime_error("cuBLAS has no code for these sizes");

  Workspace workspace(services, execution, DISC_RAL_MEMORY_DEVICE,
                      best.workspaceSize);
  float alpha = 1, beta = call.hasAddend();
  CHECKED(cublasLtMatmul, handle, product, &alpha, call.weights.data(),
          a.layout.get(), call.input.data(), b.layout.get(), &beta,
          addend.data(), c.layout.get(), call.output.data(), d.layout.get(),
          &best.algo, workspace.get(), best.workspaceSize,
          static_cast<cudaStream_t>(services.getStream(execution)));
}

const Library *disc_ral_vendor_library() {
  static constexpr Handler handlers[] = {
      {DISC_RAL_MATMUL("cublas"), serve<Cublas, Matmul>}};
  static constexpr Library library = describe<Cublas>(handlers);
  return &library;
}
