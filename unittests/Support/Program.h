//===- Program.h - A module written in C++ ----------------------*- C++ -*-===//
//
// Builds what the compiler would: a descriptor with code for each device, and
// an entry that reaches the runtime only through `disc_ral_call`.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_TEST_UNIT_SUPPORT_PROGRAM_H
#define DISC_RAL_TEST_UNIT_SUPPORT_PROGRAM_H

#include "disc-ral/Runtime/Handler.h"

#include <deque>
#include <vector>

namespace disc_ral::test {

inline constexpr int64_t dynamic = DISC_RAL_DYNAMIC;
inline constexpr int32_t pointer = DISC_RAL_PARAMETER_POINTER;
inline constexpr uint32_t kernelRead = DISC_RAL_ACCESS_KERNEL_READ;
inline constexpr uint32_t kernelWrite = DISC_RAL_ACCESS_KERNEL_WRITE;

struct Type {
  static Type scalar(int32_t element);
  static Type dense(int32_t element, std::vector<int64_t> sizes,
                    uint32_t access = 0);
  static Type strided(int32_t element, std::vector<int64_t> sizes,
                      const std::vector<int64_t> &strides, int64_t offset,
                      uint32_t access = 0);

  /// Borrows from this object.
  disc_ral_type_t record() const;

  int32_t element;
  int32_t rank;
  uint32_t flags = 0;
  int64_t offset = 0;
  std::vector<int64_t> shape = {};
  uint32_t access = 0;
};

struct Kernel {
  /// One item per block along x.
  static void planBlocks(const disc_ral_cpu_launch_t *launch,
                         disc_ral_cpu_plan_t *plan);

  const char *symbol;
  std::vector<int32_t> parameters;
  decltype(disc_ral_kernel_t::run) run;
  /// The body that CUDA runs. The parameters are `p0`, `p1` and so on, then
  /// `word` and `tag` if it has assertions. It has four registers each of `%p`,
  /// `%r`, `%rd` and `%f`.
  const char *ptx = "";
  decltype(disc_ral_kernel_t::plan) plan = planBlocks;
  int32_t requiredBlockX = 0;
  int staticShared = 0;
  std::vector<disc_ral_assertion_t> assertions = {};
};

template <typename T>
T parameter(const disc_ral_cpu_launch_t *launch, int index) {
  return *static_cast<T *>(launch->parameters[index]);
}

/// `addOne(float *data)`: block `i` adds one to `data[i]`.
Kernel addOneKernel();

/// `append(float *data, float digit)`: `*data = 10 * *data + digit`, so the
/// number shows the order of the launches. It asserts that `digit` is not
/// negative.
Kernel appendKernel();

class Code;

/// One entry, `main`, declared at "test.mlir:1:1". Its calls are made from
/// "test.mlir:2:3". Change the public members, then call `build`.
class Program {
public:
  Program(std::vector<Type> inputs, std::vector<Type> results,
          std::function<void(Code &)> body);
  Program(const Program &) = delete;

  /// Call it once. It makes this the program whose body runs.
  disc_ral_module_descriptor_t &build();

  std::vector<Type> inputs, results;
  std::function<void(Code &)> body;
  std::vector<const char *> entryNames = {"main"};
  std::vector<std::string> imports;
  std::vector<Kernel> kernels;
  /// By default, the kernels' PTX, for `arch`.
  std::vector<disc_ral_image_t> images;
  int32_t arch = 80;
  std::vector<disc_ral_global_t> globals;
  std::vector<int32_t> devices = {DISC_RAL_DEVICE_CPU, DISC_RAL_DEVICE_CUDA};
  uint32_t flags = 0;

private:
  friend Code;
  static int32_t enter(disc_ral_execution_t *execution);
  void buildNames();
  void buildKernels();

  std::string names, ptx;
  std::deque<std::string> kernelNames;
  /// The receiving or sending call of each input, then of each result.
  std::vector<std::string> edgeCalls;
  std::vector<disc_ral_type_t> typeRecords;
  std::vector<uint32_t> accessBits;
  std::vector<disc_ral_entry_t> entryRecords;
  std::vector<disc_ral_import_t> importRecords;
  std::vector<disc_ral_kernel_t> kernelRecords;
  std::vector<disc_ral_device_code_t> deviceRecords;
  disc_ral_binary_t binary = {};
  disc_ral_module_descriptor_t descriptor = {};
};

/// The calls that generated code makes. None touches the heap, and one that
/// fails makes the entry return its status.
class Code {
public:
  using Dim3 = std::array<int64_t, 3>;
  struct Return {
    int32_t status;
  };

  Code(const Program &program, disc_ral_execution_t *execution)
      : program(program), execution(execution) {}

  /// Takes operands, then a `Slot` for each result.
  struct Slot {
    void *address;
  };
  template <typename... Ts>
  void call(std::string_view name, const Ts &...values) {
    const void *pack[32] = {"test.mlir:2:3", &execution};
    [[maybe_unused]] const void **next = pack + 2;
    (append(next, values), ...);
    callPacked(name, const_cast<void **>(pack + 1));
  }

  template <typename T>
  T receive(int64_t index) {
    T value{};
    call(program.edgeCalls[index], index, Slot{&value});
    return value;
  }
  template <typename T>
  void send(int64_t index, const T &value) {
    call(program.edgeCalls[program.inputs.size() + index], index, value);
  }

  template <typename T = float>
  T *allocBytes(int64_t bytes, const char *name = DISC_RAL_CALL_ALLOC_HOST,
                int64_t alignment = 0) {
    T *data = nullptr;
    call(name, bytes, alignment, Slot{&data});
    return data;
  }
  template <int Rank = 1, typename T = float>
  MemRef<T, Rank> alloc(const typename MemRef<T, Rank>::Shape &sizes,
                        const char *name = DISC_RAL_CALL_ALLOC_HOST) {
    auto view = MemRef<T, Rank>::dense(nullptr, sizes);
    view.allocated = view.aligned =
        allocBytes<T>(view.numElements() * sizeof(T), name);
    return view;
  }
  void dealloc(void *allocated) { call(DISC_RAL_CALL_DEALLOC, allocated); }
  void wait() { call(DISC_RAL_CALL_WAIT); }

  /// Runs `body` asynchronously after `tokens`, and returns its token.
  template <typename Body>
  int64_t async(std::initializer_list<int64_t> tokens, Body body) {
    int64_t token = 0;
    call(DISC_RAL_CALL_ASYNC_BEGIN, int64_t(tokens.size()), tokens.begin(),
         Slot{&token});
    body();
    call(DISC_RAL_CALL_ASYNC_END);
    return token;
  }
  void wait(std::initializer_list<int64_t> tokens) {
    call(DISC_RAL_CALL_WAIT_TOKENS, int64_t(tokens.size()), tokens.begin());
  }
  void setDevice(int32_t ordinal) { call(DISC_RAL_CALL_SET_DEVICE, ordinal); }

  template <typename... Ts>
  void launchClusters(Dim3 grid, Dim3 cluster, Ts... values) {
    void *array[] = {&values..., nullptr};
    void **parameters = array;
    int64_t one = 1;
    call(DISC_RAL_CALL_LAUNCH_CLUSTERS, 0, grid[0], grid[1], grid[2], one, one,
         one, cluster[0], cluster[1], cluster[2], 0, parameters);
  }
  template <typename... Ts>
  void launchWith(int32_t kernel, Dim3 grid, Dim3 block, int32_t sharedBytes,
                  Ts... values) {
    void *array[] = {&values..., nullptr};
    void **parameters = array;
    call(DISC_RAL_CALL_LAUNCH, kernel, grid[0], grid[1], grid[2], block[0],
         block[1], block[2], sharedBytes, parameters);
  }
  template <typename... Ts>
  void launch(int64_t blocks, Ts... values) {
    launchWith(0, {blocks, 1, 1}, {1, 1, 1}, 0, values...);
  }

  /// For the calls that take element size, rank and a descriptor's address.
  template <typename T, int Rank, typename... Ts>
  void callOnView(const char *name, const MemRef<T, Rank> &view, Ts... rest) {
    call(name, int64_t(sizeof(T)), int64_t(Rank), &view, rest...);
  }
  template <typename T, int Rank>
  void copy(const MemRef<T, Rank> &to, const MemRef<T, Rank> &from) {
    callOnView(DISC_RAL_CALL_COPY, to, &from);
  }
  template <typename T, int Rank>
  void fill(const MemRef<T, Rank> &to, T value) {
    callOnView(DISC_RAL_CALL_FILL, to, &value);
  }

  const Program &program;
  disc_ral_execution_t *execution;

private:
  template <typename T>
  static void append(const void **&next, const T &value) {
    *next++ = &value;
  }
  static void append(const void **&next, const Slot &slot) {
    *next++ = slot.address;
  }
  template <typename T, int Rank>
  static void append(const void **&next, const MemRef<T, Rank> &view) {
    *next++ = &view.allocated;
    *next++ = &view.aligned;
    *next++ = &view.offset;
    for (const auto *shape : {&view.sizes, &view.strides})
      for (const int64_t &field : *shape)
        *next++ = &field;
  }

  void callPacked(std::string_view name, void **args);
};

using Vector = MemRef<float, 1>;
using Matrix = MemRef<float, 2>;

inline Vector viewOf(std::vector<float> &data) {
  return Vector::dense(data.data(), {int64_t(data.size())});
}
std::vector<float> elementsOf(const Vector &view);

} // namespace disc_ral::test

#endif // DISC_RAL_TEST_UNIT_SUPPORT_PROGRAM_H
