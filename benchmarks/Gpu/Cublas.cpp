//===- Cublas.cpp - The side that calls cuBLAS ----------------------------===//
//
// It does not go through our handler, so that it has every type, and so that
// the handler's cost is no part of the peer's.
//
//===----------------------------------------------------------------------===//

#include "Sides.h"

using namespace bench;

#if __has_include(<cublas_api.h>)
#include <cublas_v2.h>
#include <dlfcn.h>

static void *openCublas() {
  std::string name = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  for (const char *folder : {"", "/usr/local/cuda/lib64/"})
    if (void *library = dlopen((folder + name).c_str(), RTLD_NOW))
      return library;
  throw Unavailable{dlerror()};
}

template <typename Function>
static Function *find(const char *name) {
  static void *library = openCublas();
  if (void *function = dlsym(library, name))
    return reinterpret_cast<Function *>(function);
  throw Unavailable{dlerror()};
}

static void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error("cuBLAS returns " + std::to_string(status));
}

static cudaDataType typeOf(const Buffer &buffer) {
  switch (buffer.element.code) {
  case DISC_RAL_I8:
    return CUDA_R_8I;
  case DISC_RAL_I32:
    return CUDA_R_32I;
  case DISC_RAL_F16:
    return CUDA_R_16F;
  case DISC_RAL_BF16:
    return CUDA_R_16BF;
  default:
    return CUDA_R_32F;
  }
}

namespace {
/// The header overloads `cublasGemmEx`, so `decltype` cannot name it.
using Gemm = cublasStatus_t(cublasHandle_t, cublasOperation_t,
                            cublasOperation_t, int, int, int, const void *,
                            const void *, cudaDataType, int, const void *,
                            cudaDataType, int, const void *, void *,
                            cudaDataType, int, cublasComputeType_t,
                            cublasGemmAlgo_t);
static_assert(sizeof(static_cast<Gemm *>(cublasGemmEx)) != 0);

class Cublas : public Side {
public:
  Cublas(const Setting &setting, const std::vector<std::string> &words)
      : Side(setting), m(std::stoi(words.at(0))), n(std::stoi(words.at(1))),
        k(std::stoi(words.at(2))), isNk(words.at(3) == "1"),
        isTf32(words.at(4) == "1") {
    check(find<decltype(cublasCreate)>("cublasCreate_v2")(&handle));
    check(
        find<decltype(cublasSetStream)>("cublasSetStream_v2")(handle, stream));
  }
  ~Cublas() override { destroy(handle); }

  /// cuBLAS stores by columns, so it computes the transposed product.
  void enqueue() override {
    const Buffer &a = setting.buffers[0], &b = setting.buffers[1],
                 &y = setting.buffers[2];
    bool isInteger = y.element.code == DISC_RAL_I32;
    const int32_t integer = 1, zero = 0;
    const float real = 1;
    check(gemm(handle, isNk ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, n, m, k,
               isInteger ? static_cast<const void *>(&integer) : &real,
               b.data(), typeOf(b), isNk ? k : n, a.data(), typeOf(a), k, &zero,
               y.data(), typeOf(y), n,
               isInteger ? CUBLAS_COMPUTE_32I
               : isTf32  ? CUBLAS_COMPUTE_32F_FAST_TF32
                         : CUBLAS_COMPUTE_32F,
               CUBLAS_GEMM_DEFAULT));
  }

private:
  int m, n, k;
  bool isNk, isTf32;
  Gemm *gemm = find<Gemm>("cublasGemmEx");
  decltype(cublasDestroy) *destroy =
      find<decltype(cublasDestroy)>("cublasDestroy_v2");
  cublasHandle_t handle = nullptr;
};
} // namespace

std::unique_ptr<Side> bench::makeCublas(const Setting &setting,
                                        const plan::Side &planned) {
  return std::make_unique<Cublas>(setting, planned.arguments);
}
#else
std::unique_ptr<Side> bench::makeCublas(const Setting &, const plan::Side &) {
  throw Unavailable{"the benchmark was built without cuBLAS's headers"};
}
#endif
