//===- Handlers.cpp - Serves dispatches with Python functions -------------===//

#include "Core/Execution.h"
#include "Module.h"

#include <cstring>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace disc_ral;
using namespace disc_ral::python;
using runtime::Block;
using runtime::Execution;
using runtime::Ref;
using runtime::View;
using Type = std::pair<int32_t, int32_t>;

namespace {
struct Handler {
  nb::weakref function;
  /// Its arrays are where the kernels run.
  bool isForGpu;
  std::vector<Type> operands, results;
};

/// One call of a handler. The arrays that it gets stay valid however long
/// Python keeps them, as a traceback does.
class Dispatch {
public:
  Dispatch(const Handler &handler, Execution &execution, Call &call,
           void **args)
      : handler(handler), execution(execution), call(call), args(args + 1),
        memory(handler.isForGpu && disc_ral_execution_device(&execution) ==
                                       DISC_RAL_DEVICE_CUDA
                   ? DISC_RAL_MEMORY_DEVICE
                   : DISC_RAL_MEMORY_HOST) {}

  void run();

private:
  /// The operands' part of one allocation that cannot be kept alive.
  struct Loan {
    const void *allocated;
    runtime::ByteRange range;
    nb::object copy;
  };
  struct Operand {
    View view() const {
      int64_t rank = shape.size() / 2;
      return {data, int64_t(disc_ral_element_bytes(element)), rank,
              shape.data(), shape.data() + rank};
    }
    size_t position;
    int32_t element;
    void *allocated;
    char *data;
    /// Sizes, then strides.
    std::vector<int64_t> shape;
  };

  Operand takeArray(size_t position, Type type);
  nb::object makeOperand(const Operand &operand);
  nb::object lend(const Operand &operand);
  void storeResult(Type type, const Buffer &buffer);

  const Handler &handler;
  Execution &execution;
  Call &call;
  void **args;
  int32_t memory;
  std::vector<Operand> arrays;
  std::vector<Loan> loans;
};
} // namespace

/// What MLIR puts in the `allocated` field of a global's descriptor.
static constexpr uintptr_t globalMarker = 0xdeadbeef;

/// Has the kernel OR a zero into the word, which fails where a store would
/// fault, as it does in a constant.
static bool isWritable(const void *address) {
  auto *word = reinterpret_cast<uint32_t *>(
      reinterpret_cast<uintptr_t>(address) & ~uintptr_t(3));
  uint32_t unused = 0;
  return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, nullptr, word,
                 FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_LT, 0)) >= 0;
}

Dispatch::Operand Dispatch::takeArray(size_t position, Type type) {
  auto [element, rank] = type;
  Operand operand{position,
                  element,
                  *static_cast<void **>(args[0]),
                  runtime::offsetPointer(*static_cast<void **>(args[1]),
                                         *static_cast<int64_t *>(args[2]) *
                                             disc_ral_element_bytes(element)),
                  {}};
  args += 3;
  for (int32_t field = 0; field < 2 * rank; ++field)
    operand.shape.push_back(*static_cast<int64_t *>(*args++));
  return operand;
}

/// For the stack, or a library's memory. Operands that alias share one copy.
nb::object Dispatch::lend(const Operand &operand) {
  auto loan = std::find_if(loans.begin(), loans.end(), [&](const Loan &other) {
    return other.allocated == operand.allocated;
  });
  View view = operand.view();
  if (loan == loans.end()) {
    runtime::ByteRange range = view.range();
    for (const Operand &other : arrays) {
      if (other.allocated != operand.allocated || other.view().isEmpty())
        continue;
      range.begin = std::min(range.begin, other.view().range().begin);
      range.end = std::max(range.end, other.view().range().end);
    }
    loan = loans.insert(
        loans.end(),
        {operand.allocated, range,
         nb::bytearray(reinterpret_cast<char *>(range.begin), range.size())});
  }
  view.data = PyByteArray_AS_STRING(loan->copy.ptr()) +
              (reinterpret_cast<uintptr_t>(view.data) - loan->range.begin);
  return makeArray(view, operand.element, !isWritable(operand.data),
                   loan->copy);
}

nb::object Dispatch::makeOperand(const Operand &operand) {
  View view = operand.view();
  auto share = [&](bool readOnly, nb::object owner) {
    return makeArrayIn(memory,
                       nb::cast<python::Module &>(call.module).getOrdinal(),
                       view, operand.element, readOnly, std::move(owner));
  };
  if (Ref<Block> block = execution.findAllocation(operand.allocated))
    return share(false, makeOwner(std::move(block)));
  for (size_t input = 0; input < call.count; ++input) {
    const disc_ral_value_t &value = call.values[input];
    if (value.sizes && value.data == operand.allocated)
      return share(isReadOnly(call.arguments[input]),
                   ownerOf(call.arguments[input]));
  }
  if (memory != DISC_RAL_MEMORY_HOST || view.isEmpty())
    return share(false, nb::borrow(call.module));
  if (reinterpret_cast<uintptr_t>(operand.allocated) == globalMarker)
    return share(!isWritable(operand.data), nb::borrow(call.module));
  return lend(operand);
}

void Dispatch::storeResult(Type type, const Buffer &buffer) {
  auto [element, rank] = type;
  View source = buffer.view();
  void *slot = *args++;
  if (rank == DISC_RAL_SCALAR) {
    std::memcpy(slot, source.data, source.elementBytes);
    return;
  }
  auto *head = static_cast<disc_ral_memref_head_t *>(slot);
  auto *sizes = reinterpret_cast<int64_t *>(head + 1);
  std::copy_n(source.sizes, rank, sizes);
  int64_t count = runtime::computeDenseStrides(rank, sizes, sizes + rank);
  void *data = execution.allocate(memory, count * source.elementBytes, 0);
  *head = {data, data, 0};
  View copy = View::ofDescriptor(slot, source.elementBytes, rank);
  InRuntime stay;
  if (memory == DISC_RAL_MEMORY_HOST)
    return runtime::copyOnHost(copy, source);
  execution.getStream().copy(copy, source);
}

void Dispatch::run() {
  nb::list operands;
  for (auto [element, rank] : handler.operands) {
    if (rank != DISC_RAL_SCALAR) {
      arrays.push_back(takeArray(operands.size(), {element, rank}));
      operands.append(nb::none());
    } else {
      operands.append(makeScalar(element, *args++));
    }
  }
  for (const Operand &operand : arrays)
    operands[operand.position] = makeOperand(operand);

  // Python knows nothing of our stream's order, so it is drained on both sides.
  auto drain = [&] {
    if (memory == DISC_RAL_MEMORY_HOST)
      return;
    InRuntime stay;
    execution.getStream().wait();
  };
  drain();
  uintptr_t stream = 0;
  if (memory != DISC_RAL_MEMORY_HOST)
    stream = reinterpret_cast<uintptr_t>(execution.getStream().lendHandle());
  nb::object results = handler.function()(operands, stream, call.module);

  for (const Loan &loan : loans) {
    auto *original = reinterpret_cast<char *>(loan.range.begin);
    const char *copy = PyByteArray_AS_STRING(loan.copy.ptr());
    if (std::memcmp(original, copy, loan.range.size()) != 0)
      std::memcpy(original, copy, loan.range.size());
  }
  for (size_t index = 0; index < handler.results.size(); ++index)
    storeResult(handler.results[index],
                nb::cast<const Buffer &>(results[index]));
  drain();
}

static int32_t serve(disc_ral_execution_t *context, void *handler,
                     void **args) {
  Execution &execution = Execution::from(context);
  Call *call = Call::current;
  if (!call)
    return disc_ral_execution_fail(
        context, "a Python handler was called from another thread");
  InPython inPython;
  return execution.guard([&] {
    try {
      Dispatch(*static_cast<Handler *>(handler), execution, *call, args).run();
    } catch (nb::python_error &error) {
      call->exception = std::make_unique<nb::python_error>(std::move(error));
      runtime::throwError(DISC_RAL_ERROR_FAILED, "a Python handler raised");
    }
  });
}

void python::registerHandler(disc_ral_context_t *context,
                             const std::string &name, nb::handle function,
                             bool onDevice, std::vector<Type> operands,
                             std::vector<Type> results) {
  auto *handler = new Handler{nb::weakref(function), onDevice,
                              std::move(operands), std::move(results)};
  check("LoadError", disc_ral_context_register_handler(
                         context, name.c_str(), serve, handler, [](void *held) {
                           nb::gil_scoped_acquire gil;
                           delete static_cast<Handler *>(held);
                         }));
}
