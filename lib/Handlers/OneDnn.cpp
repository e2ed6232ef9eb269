//===- OneDnn.cpp - Matmul, convolution and pooling by oneDNN -------------===//

#include "Plans.h"

#include <clocale>
#include <map>
#include <memory>
#include <mutex>
#include <oneapi/dnnl/dnnl_threadpool.hpp>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

using namespace disc_ral;
using namespace disc_ral::vendor;
using Layout = dnnl::memory::desc;

/// In a namespace of its own, this code has a C library that did not start the
/// thread, and whose tables for `isspace` and its kin are null there until now.
static void prepareThread() {
  [[maybe_unused]] static thread_local locale_t once =
      uselocale(uselocale(nullptr));
}

namespace {
/// Lends oneDNN the context's threads.
class Pool : public dnnl::threadpool_interop::threadpool_iface {
public:
  explicit Pool(const Services &services) : services(services) {}

  int get_num_threads() const override { return services.threads; }
  bool get_in_parallel() const override { return isInside; }
  uint64_t get_flags() const override { return 0; }
  void wait() override {}

  void parallel_for(int count,
                    const std::function<void(int, int)> &body) override {
    auto job = [&](int index) {
      prepareThread();
      bool wasInside = std::exchange(isInside, true);
      body(index, count);
      isInside = wasInside;
    };
    auto call = [](void *data, int32_t index) noexcept {
      (*static_cast<decltype(job) *>(data))(index);
    };
    if (isInside || !services.runInParallel(services.pool, count, call, &job))
      for (int index = 0; index < count; ++index)
        job(index);
  }

private:
  static inline thread_local bool isInside = false;
  const Services &services;
};

/// A primitive for one shape.
struct Plan {
  dnnl::primitive_desc description;
  dnnl::primitive primitive;
};

class OneDnn {
public:
  explicit OneDnn(const Services &services)
      : services(services), pool(services) {
    prepareThread();
    engine = dnnl::engine(dnnl::engine::kind::cpu, 0);
  }

  void run(disc_ral_execution_t *execution, const Matmul &call);
  void run(disc_ral_execution_t *execution, const Convolution &call);
  void run(disc_ral_execution_t *execution, const Pooling &call);

  const Services &services;

private:
  using Describe = std::function<dnnl::primitive_desc(const Layout &weights)>;
  using Operands = std::unordered_map<int, dnnl::memory>;

  template <int Rank>
  void runProduct(disc_ral_execution_t *execution, const Product<Rank> &call,
                  Key key, const Describe &describe);
  std::shared_ptr<Plan>
  getPlan(const Key &key, const std::function<dnnl::primitive_desc()> &make);
  dnnl::primitive_desc reuseLayout(int64_t fingerprint, const Layout &plain,
                                   const Describe &describe);
  dnnl::memory pack(int64_t fingerprint, dnnl::memory plain, const Layout &to);
  void execute(disc_ral_execution_t *execution, const Plan &plan,
               Operands operands);

  Pool pool;
  dnnl::engine engine;
  Plans<Plan> plans;
  /// Guards `packed`.
  std::mutex mutex;
  /// By content, since an address may be another module's after an unload.
  std::multimap<int64_t, dnnl::memory> packed;
};
} // namespace

template <int Rank>
static Layout getLayout(const View<Rank> &view) {
  return {{view.sizes.begin(), view.sizes.end()},
          dnnl::memory::data_type::f32,
          dnnl::memory::dims(view.strides.begin(), view.strides.end())};
}

static dnnl::algorithm getActivation(std::string_view name) {
  if (name == "none")
    return dnnl::algorithm::undef;
  if (name == "relu")
    return dnnl::algorithm::eltwise_relu;
  if (name == "gelu")
    return dnnl::algorithm::eltwise_gelu_erf;
  if (name == "silu")
    return dnnl::algorithm::eltwise_swish;
  throw std::invalid_argument("unknown activation '" + std::string(name) + "'");
}

static dnnl::primitive_attr makeAttributes(const dnnl::post_ops &after) {
  dnnl::primitive_attr attributes;
  // So that several executions can share a primitive.
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  attributes.set_post_ops(after);
  return attributes;
}

template <int Rank>
static dnnl::primitive_attr makeAttributes(const Product<Rank> &call,
                                           dnnl::algorithm activation) {
  dnnl::post_ops after;
  if (call.hasAddend())
    after.append_binary(dnnl::algorithm::binary_add, getLayout(call.addend));
  if (activation != dnnl::algorithm::undef)
    after.append_eltwise(activation,
                         activation == dnnl::algorithm::eltwise_swish, 0);
  return makeAttributes(after);
}

std::shared_ptr<Plan>
OneDnn::getPlan(const Key &key,
                const std::function<dnnl::primitive_desc()> &make) {
  prepareThread();
  // A primitive divides its work when it is made. The setting is the thread's.
  dnnl_threadpool_interop_set_max_concurrency(services.threads);
  return plans.get(key, [&] {
    std::lock_guard lock(mutex);
    dnnl::primitive_desc description = make();
    return std::make_shared<Plan>(
        Plan{description, dnnl::primitive(description)});
  });
}

/// Keeps to a layout that the weights are packed in already, if the code that
/// oneDNN prefers takes it.
dnnl::primitive_desc OneDnn::reuseLayout(int64_t fingerprint,
                                         const Layout &plain,
                                         const Describe &describe) {
  dnnl::primitive_desc best = describe(
      {plain.get_dims(), plain.get_data_type(), dnnl::memory::format_tag::any});
  for (auto [it, end] = packed.equal_range(fingerprint); best && it != end;
       ++it) {
    if (it->second.get_desc().get_dims() != plain.get_dims())
      continue;
    dnnl::primitive_desc reusing = describe(it->second.get_desc());
    if (reusing &&
        std::string_view(reusing.impl_info_str()) == best.impl_info_str())
      return reusing;
  }
  return best;
}

dnnl::memory OneDnn::pack(int64_t fingerprint, dnnl::memory plain,
                          const Layout &to) {
  std::lock_guard lock(mutex);
  for (auto [it, end] = packed.equal_range(fingerprint); it != end; ++it)
    if (it->second.get_desc() == to)
      return it->second;
  dnnl::memory result(to, engine);
  dnnl::stream stream = dnnl::threadpool_interop::make_stream(engine, &pool);
  dnnl::reorder(plain, result).execute(stream, plain, result);
  packed.emplace(fingerprint, result);
#ifdef MADV_PAGEOUT
  // Nothing reads the mapped original again. This advice never loses data.
  uintptr_t page = sysconf(_SC_PAGESIZE);
  auto begin = reinterpret_cast<uintptr_t>(plain.get_data_handle());
  madvise(static_cast<char *>(plain.get_data_handle()) - begin % page,
          plain.get_desc().get_size() + begin % page, MADV_PAGEOUT);
#endif
  return result;
}

void OneDnn::execute(disc_ral_execution_t *execution, const Plan &plan,
                     Operands operands) {
  Layout scratch = plan.description.scratchpad_desc();
  Workspace workspace(services, execution, DISC_RAL_MEMORY_HOST,
                      scratch.get_size());
  operands[DNNL_ARG_SCRATCHPAD] = {scratch, engine, workspace.get()};
  plan.primitive.execute(dnnl::threadpool_interop::make_stream(engine, &pool),
                         operands);
}

template <int Rank>
void OneDnn::runProduct(disc_ral_execution_t *execution,
                        const Product<Rank> &call, Key key,
                        const Describe &describe) {
  key.insert(key.end(),
             {call.hasBias(), call.hasAddend(), call.fingerprint != 0});
  for (const View<Rank> *view : {&call.output, &call.input, &call.weights})
    append(key, *view);
  Layout plain = getLayout(call.weights);
  std::shared_ptr<Plan> plan = getPlan(key, [&] {
    dnnl::primitive_desc description =
        call.fingerprint ? reuseLayout(call.fingerprint, plain, describe)
                         : describe(plain);
    if (!description)
      throw std::runtime_error("oneDNN has no code for these sizes");
    return description;
  });

  const dnnl::primitive_desc &description = plan->description;
  dnnl::memory weights(plain, engine, call.weights.data());
  if (description.weights_desc(0) != plain)
    weights = pack(call.fingerprint, weights, description.weights_desc(0));
  Operands operands{
      {DNNL_ARG_SRC, {description.src_desc(0), engine, call.input.data()}},
      {DNNL_ARG_WEIGHTS, weights},
      {DNNL_ARG_DST, {description.dst_desc(0), engine, call.output.data()}}};
  if (call.hasBias())
    operands[DNNL_ARG_BIAS] = {description.weights_desc(1), engine,
                               call.bias.data()};
  if (call.hasAddend())
    operands[DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1] = {
        description.dst_desc(0), engine, call.addend.data()};
  execute(execution, *plan, std::move(operands));
}

void OneDnn::run(disc_ral_execution_t *execution, const Matmul &call) {
  // oneDNN would write nothing, so give it one term that is zero.
  if (call.input.sizes[2] == 0) {
    auto [batch, rows, columns] = call.output.sizes;
    std::vector<float> zeros(batch * std::max(rows, columns));
    Matmul padded = call;
    padded.input = {
        DISC_RAL_F32, zeros.data(), 0, {batch, rows, 1}, {rows, 1, 1}};
    padded.weights = {DISC_RAL_F32,
                      zeros.data(),
                      0,
                      {batch, 1, columns},
                      {columns, columns, 1}};
    padded.fingerprint = 0;
    return run(execution, padded);
  }
  dnnl::algorithm activation = getActivation(call.activation);
  runProduct(
      execution, call, {int64_t(activation)}, [&](const Layout &weights) {
        return dnnl::matmul::primitive_desc(
            engine, getLayout(call.input), weights,
            call.hasBias()
                ? getLayout(call.bias).reshape({1, 1, call.bias.sizes[0]})
                : Layout(),
            getLayout(call.output), makeAttributes(call, activation),
            /*allow_empty=*/true);
      });
}

void OneDnn::run(disc_ral_execution_t *execution, const Convolution &call) {
  dnnl::algorithm activation = getActivation(call.activation);
  const Window &h = call.height, &w = call.width;
  runProduct(execution, call, makeKey(int64_t(activation), h, w),
             [&](const Layout &weights) {
               return dnnl::convolution_forward::primitive_desc(
                   engine, dnnl::prop_kind::forward_inference,
                   dnnl::algorithm::convolution_direct, getLayout(call.input),
                   weights, call.hasBias() ? getLayout(call.bias) : Layout(),
                   getLayout(call.output), {h.stride, w.stride},
                   {h.dilation - 1, w.dilation - 1}, {h.padding, w.padding},
                   {h.padding, w.padding}, makeAttributes(call, activation),
                   /*allow_empty=*/true);
             });
}

void OneDnn::run(disc_ral_execution_t *execution, const Pooling &call) {
  const Window &h = call.height, &w = call.width;
  Key key = makeKey(call.isSum, h, w);
  append(key, call.input);
  Layout input = getLayout(call.input), output = getLayout(call.output);
  std::shared_ptr<Plan> plan = getPlan(key, [&] {
    dnnl::post_ops after;
    if (call.isSum)
      after.append_eltwise(dnnl::algorithm::eltwise_linear, h.size * w.size, 0);
    return dnnl::pooling_forward::primitive_desc(
        engine, dnnl::prop_kind::forward_inference,
        call.isSum ? dnnl::algorithm::pooling_avg_include_padding
                   : dnnl::algorithm::pooling_max,
        input, output, {h.stride, w.stride}, {h.size, w.size},
        {h.dilation - 1, w.dilation - 1}, {h.padding, w.padding},
        {h.padding, w.padding}, makeAttributes(after));
  });
  execute(execution, *plan,
          {{DNNL_ARG_SRC, {input, engine, call.input.data()}},
           {DNNL_ARG_DST, {output, engine, call.output.data()}}});
}

const Library *disc_ral_vendor_library() {
  static constexpr Handler handlers[] = {
      DISC_RAL_MATMUL(OneDnn, "ral_onednn_matmul", F32, F32),
      DISC_RAL_CONVOLUTION(OneDnn, "ral_onednn_conv", F32),
      DISC_RAL_POOLING(OneDnn, "ral_onednn_pool")};
  static constexpr Library library = describe<OneDnn>(handlers);
  return &library;
}
