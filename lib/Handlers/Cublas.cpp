//===- Cublas.cpp - Matmul by cuBLASLt ------------------------------------===//
//
// cuBLAS is column-major, so it computes the transposed product: the weights'
// transpose times the input's. The bias then runs down a column, as it must.
//
//===----------------------------------------------------------------------===//

#include "Plain.h"
#include "Plans.h"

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
  explicit Matrix(const View<3> &view);

  Owned<cublasLtMatrixLayout_t> layout{nullptr, cublasLtMatrixLayoutDestroy};
  cublasOperation_t operation;
};

struct Plan {
  Plan(cublasLtHandle_t handle, const Matmul &call);

  Matrix a, b, d;
  /// It holds the bias's address, so a call has it to itself.
  Owned<cublasLtMatmulDesc_t> product{nullptr, cublasLtMatmulDescDestroy};
  std::mutex mutex;
  cublasLtMatmulHeuristicResult_t best = {};
  /// Whether cuBLAS has code for the shape.
  bool isSupported = false;
};

struct Cublas {
  explicit Cublas(const Services &services);
  void run(disc_ral_execution_t *execution, const Matmul &call);
  bool tryLibrary(disc_ral_execution_t *execution, const Matmul &call);

  const Services &services;
  Owned<cublasLtHandle_t> handle{nullptr, cublasLtDestroy};
  Plans<Plan> plans;
};
} // namespace

/// In bytes, of every column of every matrix.
static uint32_t getColumnAlignment(const View<3> &view) {
  uint64_t bits = alignmentOf(view);
  for (int axis = 0; axis < 3; ++axis)
    if (view.sizes[axis] > 1 && (axis == 0 || view.strides[axis] != 1))
      bits |= view.strides[axis] * view.getElementBytes();
  return bits & -bits;
}

static cudaDataType getType(const View<3> &view) {
  return view.element == DISC_RAL_F16    ? CUDA_R_16F
         : view.element == DISC_RAL_BF16 ? CUDA_R_16BF
                                         : CUDA_R_32F;
}

static bool isRefusal(cublasStatus_t status) {
  return status == CUBLAS_STATUS_NOT_SUPPORTED ||
         status == CUBLAS_STATUS_INVALID_VALUE;
}

Matrix::Matrix(const View<3> &view) {
  bool isRowMajor = view.strides[2] == 1 &&
                    (view.sizes[1] == 1 || view.strides[1] >= view.sizes[2]);
  operation = isRowMajor ? CUBLAS_OP_N : CUBLAS_OP_T;
  int adjacent = isRowMajor ? 2 : 1, across = isRowMajor ? 1 : 2;
  int64_t leading =
      std::max({view.strides[across], view.sizes[adjacent], int64_t{1}});
  cublasLtMatrixLayout_t made;
  CHECKED(cublasLtMatrixLayoutCreate, &made, getType(view),
          view.sizes[adjacent], view.sizes[across], leading);
  layout.reset(made);
  int32_t count = view.sizes[0];
  int64_t stride = count == 1 ? 0 : view.strides[0];
  CHECKED(cublasLtMatrixLayoutSetAttribute, made,
          CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, sizeof(count));
  CHECKED(cublasLtMatrixLayoutSetAttribute, made,
          CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, sizeof(stride));
}

template <typename Value>
static void set(cublasLtMatmulDesc_t product,
                cublasLtMatmulDescAttributes_t attribute, Value value) {
  CHECKED(cublasLtMatmulDescSetAttribute, product, attribute, &value,
          sizeof(value));
}

Plan::Plan(cublasLtHandle_t handle, const Matmul &call)
    : a(call.weights), b(call.input), d(call.output) {
  cublasLtMatmulDesc_t made;
  CHECKED(cublasLtMatmulDescCreate, &made,
          call.allowsTf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
          CUDA_R_32F);
  product.reset(made);
  set(made, CUBLASLT_MATMUL_DESC_TRANSA, int32_t(a.operation));
  set(made, CUBLASLT_MATMUL_DESC_TRANSB, int32_t(b.operation));
  bool withRelu = hasRelu(call.activation);
  set(made, CUBLASLT_MATMUL_DESC_EPILOGUE,
      uint32_t(call.hasBias() ? withRelu ? CUBLASLT_EPILOGUE_RELU_BIAS
                                         : CUBLASLT_EPILOGUE_BIAS
               : withRelu     ? CUBLASLT_EPILOGUE_RELU
                              : CUBLASLT_EPILOGUE_DEFAULT));
  if (call.hasBias())
    set(made, CUBLASLT_MATMUL_DESC_BIAS_POINTER, call.bias.data());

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
  limit(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
        getColumnAlignment(call.weights));
  limit(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        getColumnAlignment(call.input));
  limit(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
        getColumnAlignment(call.hasAddend() ? call.addend : call.output));
  limit(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES,
        getColumnAlignment(call.output));
  // The other ways to split a sum keep its parts in the output's type.
  if (call.isRounded())
    limit(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
          uint32_t(CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE));
  int found = 0;
  cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
      handle, made, a.layout.get(), b.layout.get(), d.layout.get(),
      d.layout.get(), limits, 1, &best, &found);
  if (!isRefusal(status))
    check(status, "cublasLtMatmulAlgoGetHeuristic");
  isSupported = status == CUBLAS_STATUS_SUCCESS && found != 0;
}

Cublas::Cublas(const Services &services) : services(services) {
  cublasLtHandle_t made;
  CHECKED(cublasLtCreate, &made);
  handle.reset(made);
}

bool Cublas::tryLibrary(disc_ral_execution_t *execution, const Matmul &call) {
  // Its manual does not say what it does with an empty sum.
  for (const auto *view : {&call.input, &call.output})
    for (int64_t size : view->sizes)
      if (size == 0 || size > INT32_MAX)
        return false;
  Key key{hasRelu(call.activation), call.allowsTf32};
  appendWithAlignments(key, call.input, call.weights, call.output, call.bias,
                       call.addend);
  std::shared_ptr<Plan> plan = plans.get(
      key, [&] { return std::make_shared<Plan>(handle.get(), call); });
  if (!plan->isSupported)
    return false;

  size_t bytes = plan->best.workspaceSize;
  Workspace workspace(services, execution, DISC_RAL_MEMORY_DEVICE, bytes);
  auto stream = static_cast<cudaStream_t>(services.getStream(execution));
  float alpha = 1, beta = call.hasAddend();
  std::lock_guard lock(plan->mutex);
  if (call.hasBias())
    set(plan->product.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER,
        call.bias.data());
  cublasStatus_t status = cublasLtMatmul(
      handle.get(), plan->product.get(), &alpha, call.weights.data(),
      plan->a.layout.get(), call.input.data(), plan->b.layout.get(), &beta,
      (call.hasAddend() ? call.addend : call.output).data(),
      plan->d.layout.get(), call.output.data(), plan->d.layout.get(),
      &plan->best.algo, workspace.get(), bytes, stream);
  if (isRefusal(status))
    return false;
  check(status, "cublasLtMatmul");
  return true;
}

void Cublas::run(disc_ral_execution_t *execution, const Matmul &call) {
  if (!tryLibrary(execution, call))
    Plain{services, execution}.run(call);
}

const Library *disc_ral_vendor_library() {
  static constexpr Handler handlers[] = {
      DISC_RAL_MATMUL(Cublas, "ral_cublas_matmul", F32, F32),
      DISC_RAL_MATMUL(Cublas, "ral_cublas_matmul_tf32", F32, F32),
      DISC_RAL_MATMUL(Cublas, "ral_cublas_matmul", F16, F16),
      DISC_RAL_MATMUL(Cublas, "ral_cublas_matmul", F16, F32),
      DISC_RAL_MATMUL(Cublas, "ral_cublas_matmul", BF16, BF16),
      DISC_RAL_MATMUL(Cublas, "ral_cublas_matmul", BF16, F32)};
  static constexpr Library library = describe<Cublas>(handlers);
  return &library;
}
