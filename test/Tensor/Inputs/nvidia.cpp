//===- nvidia.cpp - Stands in for cuBLASLt's and cuDNN's work -------------===//
//
// Preloaded, this takes the place of the functions that need a GPU. The real
// libraries still build and check the descriptors, and it computes from those
// what NVIDIA's manuals say. Where they are silent, it does what is least
// welcome. The variable NVIDIA may be:
//
//   refuse-plans   It has code for nothing.
//   refuse-runs    It makes plans, and then refuses to run them.
//   log            It also prints each plan and each run.
//   dry            It prints those, and computes nothing.
//
//===----------------------------------------------------------------------===//

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cublasLt.h>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cudnn.h>
#include <dlfcn.h>
#include <map>
#include <mutex>
#include <string_view>
#include <vector>

#define REQUIRE(CONDITION)                                                     \
  ((CONDITION) ? void()                                                        \
               : (std::fprintf(stderr, "nvidia.cpp: not %s\n", #CONDITION),    \
                  std::_Exit(3)))

/// The real library's function.
#define REAL(NAME) reinterpret_cast<decltype(&NAME)>(dlsym(RTLD_NEXT, #NAME))

namespace {
bool isMode(std::string_view mode) {
  const char *chosen = std::getenv("NVIDIA");
  return chosen && chosen == mode;
}

template <typename... Ts>
void note(const char *format, Ts... values) {
  if (isMode("log") || isMode("dry"))
    std::printf(format, values...);
}

/// Calls `body` with a value of `type`.
template <typename Body>
void withType(cudaDataType type, Body body) {
  REQUIRE(type == CUDA_R_32F || type == CUDA_R_16F || type == CUDA_R_16BF);
  type == CUDA_R_32F   ? body(float())
  : type == CUDA_R_16F ? body(__half())
                       : body(__nv_bfloat16());
}

/// A host copy of device memory, in the order of `stream`.
struct Array : std::vector<float> {
  Array(const void *pointer, size_t count, cudaStream_t stream,
        cudaDataType type = CUDA_R_32F)
      : address(CUdeviceptr(pointer)), stream(stream), type(type) {
    REQUIRE(stream);
    withType(type, [&](auto element) {
      std::vector<decltype(element)> stored(count);
      copy(CUdeviceptr(stored.data()), address, count * sizeof(element));
      assign(stored.begin(), stored.end());
    });
  }
  void write() {
    withType(type, [&](auto element) {
      std::vector<decltype(element)> stored(begin(), end());
      copy(address, CUdeviceptr(stored.data()), size() * sizeof(element));
    });
  }
  void copy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
    REQUIRE(!bytes || !cuMemcpyAsync(to, from, bytes, stream));
    REQUIRE(!cuStreamSynchronize(stream));
  }
  /// Keeps ten bits of each fraction.
  void cutToTf32() {
    for (float &value : *this) {
      uint32_t bits;
      std::memcpy(&bits, &value, sizeof(bits));
      bits &= ~0x1fffU;
      std::memcpy(&value, &bits, sizeof(bits));
    }
  }
  CUdeviceptr address;
  cudaStream_t stream;
  cudaDataType type;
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
              stream,
              get<cudaDataType>(cublasLtMatrixLayoutGetAttribute, layout,
                                CUBLASLT_MATRIX_LAYOUT_TYPE)) {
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

/// What a descriptor of cuDNN's was given.
struct Record {
  int64_t operator[](cudnnBackendAttributeName_t name) const {
    return values.at(name).at(0);
  }
  const Record &part(cudnnBackendAttributeName_t name) const;

  cudnnBackendDescriptorType_t type;
  /// Those that need a GPU are ours alone.
  bool isReal;
  std::map<cudnnBackendAttributeName_t, std::vector<int64_t>> values;
};
std::recursive_mutex mutex;
std::map<void *, Record> &records = *new std::map<void *, Record>;

const Record &Record::part(cudnnBackendAttributeName_t name) const {
  return records.at(reinterpret_cast<void *>((*this)[name]));
}

/// In the order of the heuristic. Only the last will do for f32, and
/// `TensorCores` is the first that will for halves or TF32.
enum Engine {
  Narrowing,
  ShortSums,
  TensorCores,
  Winograd,
  Compiled,
  Greedy,
  Unsupported,
  Good,
  NumEngines
};

struct Tensor {
  Tensor(const Record &shape, const Record &pack, cudaStream_t stream)
      : sizes(shape.values.at(CUDNN_ATTR_TENSOR_DIMENSIONS)),
        strides(shape.values.at(CUDNN_ATTR_TENSOR_STRIDES)),
        array(locate(shape, pack), isMode("dry") ? 0 : sizes[0] * strides[0],
              stream, getType(shape)) {
    REQUIRE(array.address % shape[CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT] == 0);
  }
  static cudaDataType getType(const Record &shape) {
    static const std::map<int64_t, cudaDataType> types{
        {CUDNN_DATA_FLOAT, CUDA_R_32F},
        {CUDNN_DATA_HALF, CUDA_R_16F},
        {CUDNN_DATA_BFLOAT16, CUDA_R_16BF}};
    return types.at(shape[CUDNN_ATTR_TENSOR_DATA_TYPE]);
  }
  static void *locate(const Record &shape, const Record &pack) {
    const auto &ids = pack.values.at(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
    auto id =
        std::find(ids.begin(), ids.end(), shape[CUDNN_ATTR_TENSOR_UNIQUE_ID]);
    return reinterpret_cast<void *>(
        pack.values.at(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)
            .at(id - ids.begin()));
  }
  float &at(int64_t n, int64_t c, int64_t h, int64_t w) {
    return array.at(n * strides[0] + c * strides[1] + h * strides[2] +
                    w * strides[3]);
  }
  std::vector<int64_t> sizes, strides;
  Array array;
};

float scalar(const void *pointer) {
  return *static_cast<const float *>(pointer);
}
} // namespace

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
  note("%s\n", __func__);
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
  note("%s\n", "plan a matmul");
  results[0] = {};
  results[0].workspaceSize = 4096;
  results[0].algo.data[0] =
      get<uint32_t>(cublasLtMatmulPreferenceGetAttribute, limits,
                    CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES);
  results[0].algo.data[1] =
      get<uint32_t>(cublasLtMatmulPreferenceGetAttribute, limits,
                    CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK);
  *count = !isMode("refuse-plans");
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
  if (isMode("refuse-runs"))
    return CUBLAS_STATUS_NOT_SUPPORTED;
  note("%s\n", "run a matmul");
  if (isMode("dry"))
    return CUBLAS_STATUS_SUCCESS;
  REQUIRE(read(CUBLASLT_MATMUL_DESC_SCALE_TYPE) == CUDA_R_32F);
  REQUIRE(uintptr_t(aData) % algo->data[0] == 0);
  REQUIRE(bytes >= 4096 && uintptr_t(workspace) % 256 == 0);
  Array scratch(workspace, bytes / 4, stream);
  Matrices a(aData, aLayout, read(CUBLASLT_MATMUL_DESC_TRANSA), stream);
  Matrices b(bData, bLayout, read(CUBLASLT_MATMUL_DESC_TRANSB), stream);
  Matrices c(cData, cLayout, false, stream), d(dData, dLayout, false, stream);
  REQUIRE(a.rows == d.rows && a.columns == b.rows && b.columns == d.columns);
  REQUIRE(a.columns > 0);
  REQUIRE(c.rows == d.rows && c.columns == d.columns);
  REQUIRE(a.count == d.count && b.count == d.count && c.count == d.count);
  REQUIRE(a.array.type == b.array.type && c.array.type == d.array.type);
  // Any other way to split a sum would round its parts.
  REQUIRE(d.array.type == CUDA_R_32F ||
          (d.array.type == a.array.type &&
           algo->data[1] == CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE));
  if (read(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE) != CUBLAS_COMPUTE_32F) {
    REQUIRE(read(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE) ==
            CUBLAS_COMPUTE_32F_FAST_TF32);
    REQUIRE(a.array.type == CUDA_R_32F);
    a.array.cutToTf32();
    b.array.cutToTf32();
  }
  int32_t epilogue = read(CUBLASLT_MATMUL_DESC_EPILOGUE);
  Array bias(get<void *>(cublasLtMatmulDescGetAttribute, product,
                         CUBLASLT_MATMUL_DESC_BIAS_POINTER),
             epilogue & CUBLASLT_EPILOGUE_BIAS ? d.rows : 0, stream,
             d.array.type);
  for (int64_t n = 0; n < d.count; ++n) {
    for (int64_t i = 0; i < d.rows; ++i) {
      for (int64_t j = 0; j < d.columns; ++j) {
        float sum = 0;
        for (int64_t k = 0; k < a.columns; ++k)
          sum += a.at(n, i, k) * b.at(n, k, j);
        sum = scalar(alpha) * sum + (bias.empty() ? 0 : bias[i]) +
              (scalar(beta) != 0 ? scalar(beta) * c.at(n, i, j) : 0);
        d.at(n, i, j) = epilogue & CUBLASLT_EPILOGUE_RELU
                            ? std::isnan(sum) ? 1 : std::max(sum, 0.f)
                            : sum;
      }
    }
  }
  d.array.write();
  return CUBLAS_STATUS_SUCCESS;
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
  note("%s\n", __func__);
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

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                                           void **descriptor) {
  std::lock_guard lock(mutex);
  bool isReal =
      type == CUDNN_BACKEND_TENSOR_DESCRIPTOR ||
      type == CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR ||
      type == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR ||
      type == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR;
  if (isReal)
    REQUIRE(!REAL(cudnnBackendCreateDescriptor)(type, descriptor));
  else
    *descriptor = std::malloc(1);
  records[*descriptor] = {type, isReal};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(void *descriptor) {
  std::lock_guard lock(mutex);
  if (records.extract(descriptor).mapped().isReal)
    return REAL(cudnnBackendDestroyDescriptor)(descriptor);
  std::free(descriptor);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(void *descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type,
                                       int64_t count, const void *values) {
  std::lock_guard lock(mutex);
  Record &record = records.at(descriptor);
  bool isWide = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_VOID_PTR ||
                type == CUDNN_TYPE_HANDLE ||
                type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
  for (int64_t i = 0; i < count; ++i)
    record.values[name].push_back(isWide
                                      ? static_cast<const int64_t *>(values)[i]
                                      : static_cast<const int *>(values)[i]);
  if (record.isReal)
    REQUIRE(
        !REAL(cudnnBackendSetAttribute)(descriptor, name, type, count, values));
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(void *descriptor) {
  std::lock_guard lock(mutex);
  const Record &record = records.at(descriptor);
  if (record.isReal)
    REQUIRE(!REAL(cudnnBackendFinalize)(descriptor));
  if (record.type == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
    note("%s\n", "plan a convolution");
  if (record.type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR &&
      (isMode("refuse-plans") ||
       record.part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)
               [CUDNN_ATTR_ENGINE_GLOBAL_INDEX] == Unsupported))
    return CUDNN_STATUS_NOT_SUPPORTED_SHAPE;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendGetAttribute(void *descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t,
                                       int64_t room, int64_t *count,
                                       void *values) {
  std::lock_guard lock(mutex);
  const Record &record = records.at(descriptor);
  auto **filled = static_cast<void **>(values);
  auto giveIf = [&](Engine engine, int note) {
    if (record[CUDNN_ATTR_ENGINE_GLOBAL_INDEX] == engine)
      static_cast<int *>(values)[(*count)++] = note;
  };
  *count = 0;
  switch (name) {
  case CUDNN_ATTR_ENGINEHEUR_RESULTS:
    *count = NumEngines;
    for (int64_t i = 0; i < std::min(room, *count); ++i)
      records.at(filled[i]).values = {
          {CUDNN_ATTR_ENGINE_GLOBAL_INDEX, {i}},
          {CUDNN_ATTR_ENGINE_OPERATION_GRAPH,
           {record[CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH]}}};
    break;
  case CUDNN_ATTR_ENGINECFG_ENGINE:
    records.at(filled[(*count)++]).values = record.values;
    break;
  case CUDNN_ATTR_ENGINE_NUMERICAL_NOTE:
    for (Engine engine : {Narrowing, ShortSums, TensorCores})
      giveIf(engine, CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
    giveIf(Narrowing, CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS);
    giveIf(ShortSums, CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION);
    giveIf(Winograd, CUDNN_NUMERICAL_NOTE_WINOGRAD);
    giveIf(Good, CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP);
    break;
  case CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE:
    giveIf(Compiled, CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION);
    break;
  default:
    REQUIRE(name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
    static_cast<int64_t *>(values)[(*count)++] =
        record.part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)
                    [CUDNN_ATTR_ENGINE_GLOBAL_INDEX] == Greedy
            ? int64_t(1) << 40
            : 4096;
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, void *plan,
                                  void *addresses) {
  if (isMode("refuse-runs"))
    return CUDNN_STATUS_NOT_SUPPORTED;
  std::lock_guard lock(mutex);
  cudaStream_t stream = *reinterpret_cast<cudaStream_t *>(handle);
  const Record &pack = records.at(addresses);
  const Record &engine =
      records.at(plan).part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
  const Record &op = engine.part(CUDNN_ATTR_ENGINE_OPERATION_GRAPH)
                         .part(CUDNN_ATTR_OPERATIONGRAPH_OPS);
  const Record &how =
      op.part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC);
  constexpr int64_t one = 0x3f800000;
  REQUIRE(how[CUDNN_ATTR_CONVOLUTION_COMP_TYPE] == CUDNN_DATA_FLOAT);
  REQUIRE(how[CUDNN_ATTR_CONVOLUTION_CONV_MODE] == CUDNN_CROSS_CORRELATION);
  REQUIRE(op[CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA] == one);
  int64_t beta = op[CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA];
  REQUIRE(beta == 0 || beta == one);
  Array scratch(
      reinterpret_cast<void *>(pack[CUDNN_ATTR_VARIANT_PACK_WORKSPACE]), 1024,
      stream);
  Tensor x(op.part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X), pack, stream);
  Tensor w(op.part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W), pack, stream);
  Tensor y(op.part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y), pack, stream);
  REQUIRE(x.array.type == y.array.type && w.array.type == y.array.type);
  if (engine[CUDNN_ATTR_ENGINE_GLOBAL_INDEX] == TensorCores) {
    x.array.cutToTf32();
    w.array.cutToTf32();
  } else {
    REQUIRE(engine[CUDNN_ATTR_ENGINE_GLOBAL_INDEX] == Good);
    REQUIRE(x.array.type == CUDA_R_32F);
  }
  static const CUdeviceptr firstX = x.array.address, firstY = y.array.address;
  note("run a convolution of %ld, from %lld to %lld\n", x.sizes[0],
       (x.array.address - firstX) / 4, (y.array.address - firstY) / 4);
  if (isMode("dry"))
    return CUDNN_STATUS_SUCCESS;

  auto locate = [&](int axis, int64_t window, int64_t tap) {
    int64_t index =
        window * how.values.at(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES)[axis] +
        tap * how.values.at(CUDNN_ATTR_CONVOLUTION_DILATIONS)[axis] -
        how.values.at(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS)[axis];
    return index < x.sizes[2 + axis] ? index : -1;
  };
  if (beta == 0)
    std::fill(y.array.begin(), y.array.end(), 0);
  int64_t width = y.sizes[3], pixels = y.sizes[2] * width;
  for (int64_t i = 0; i < y.sizes[0] * pixels; ++i) {
    int64_t n = i / pixels, p = i % pixels / width, q = i % width;
    for (int64_t tap = 0; tap < w.sizes[2] * w.sizes[3]; ++tap) {
      int64_t r = tap / w.sizes[3], s = tap % w.sizes[3];
      int64_t row = locate(0, p, r), column = locate(1, q, s);
      for (int64_t o = 0; o < w.sizes[0] && row >= 0 && column >= 0; ++o)
        for (int64_t c = 0; c < w.sizes[1]; ++c)
          y.at(n, o, p, q) += x.at(n, c, row, column) * w.at(o, c, r, s);
    }
  }
  y.array.write();
  return CUDNN_STATUS_SUCCESS;
}
