//===- Plain.cpp - Runs a call on a GPU without a library -----------------===//

#include "Plain.h"
#include "PlainKernels.h"
#include "Plans.h"

#include <cstdlib>

using namespace disc_ral;
using namespace disc_ral::vendor;

/// The fatbin of PlainKernels.cu.
extern "C" const unsigned long long discRalPlainKernels[];

bool vendor::hasRelu(std::string_view activation) {
  if (activation != "relu" && activation != "none")
    throw std::invalid_argument("there is no activation '" +
                                std::string(activation) + "' on CUDA");
  return activation == "relu";
}

/// Lets a user make sure that no product takes the slow way.
template <int Rank>
static void checkAllowed(const Product<Rank> &call) {
  const char *setting = std::getenv("DISC_RAL_REQUIRE_LIBRARIES");
  if (!setting || std::string_view(setting) != "1" ||
      call.input.numElements() == 0)
    return;
  auto describe = [](const View<Rank> &view) {
    std::string text;
    for (int64_t size : view.sizes)
      text += std::to_string(size) + "x";
    return text + (view.element == DISC_RAL_F16    ? DISC_RAL_TYPE_F16
                   : view.element == DISC_RAL_BF16 ? DISC_RAL_TYPE_BF16
                                                   : DISC_RAL_TYPE_F32);
  };
  throw std::runtime_error("the library refuses " + describe(call.input) +
                           " with the weights " + describe(call.weights) +
                           ", and DISC_RAL_REQUIRE_LIBRARIES is set");
}

template <typename Job>
static void launch(const Plain &plain, const char *kernel, int64_t items,
                   Job job) {
  // The execution has the failure already.
  if (plain.services.launch(plain.execution, discRalPlainKernels, kernel, items,
                            &job))
    throw std::runtime_error("a launch failed");
}

template <int Rank>
static plain::Element getElement(const View<Rank> &view) {
  return view.element == DISC_RAL_F16    ? plain::Element::F16
         : view.element == DISC_RAL_BF16 ? plain::Element::BF16
                                         : plain::Element::F32;
}

template <typename Call>
static plain::Epilogue getEpilogue(const Call &call, int channelAxis) {
  return {getElement(call.output),
          call.output.data(),
          call.hasBias() ? call.bias.data() : nullptr,
          call.hasAddend() ? call.addend.data() : nullptr,
          call.output.numElements(),
          call.output.sizes[channelAxis],
          hasRelu(call.activation)};
}

template <typename Call>
static plain::Slide getSlide(const Call &call, plain::Epilogue epilogue) {
  auto along = [&](int axis, const Window &window) -> plain::Axis {
    return {call.input.sizes[axis], call.output.sizes[axis], window.size,
            window.stride,          window.dilation,         window.padding};
  };
  return {epilogue,
          call.input.data(),
          nullptr,
          call.input.sizes[1],
          along(2, call.height),
          along(3, call.width),
          false};
}

void Plain::run(const Matmul &call) const {
  checkAllowed(call);
  auto describe = [](const View<3> &view) -> plain::Matrices {
    return {view.data(), view.strides[0], view.strides[1], view.strides[2]};
  };
  launch(*this, "multiply", call.output.numElements(),
         plain::Multiply{getEpilogue(call, 2), getElement(call.input),
                         describe(call.input), describe(call.weights),
                         call.output.sizes[1], call.input.sizes[2],
                         call.output.strides[0], call.output.strides[1]});
}

void Plain::run(const Convolution &call) const {
  checkAllowed(call);
  plain::Slide job = getSlide(call, getEpilogue(call, 1));
  job.weights = call.weights.data();
  // An empty filter may have no address, and has nothing to add.
  if (call.weights.numElements() == 0)
    job.height.taps = 0;
  launch(*this, "slide", job.epilogue.count, job);
}

void Plain::run(const Pooling &call) const {
  plain::Slide job = getSlide(
      call, {getElement(call.output), call.output.data(), nullptr, nullptr,
             call.output.numElements(), call.output.sizes[1], false});
  job.takesMaximum = !call.isSum;
  launch(*this, "slide", job.epilogue.count, job);
}

static void launchFinish(const Plain &plain, const Convolution &call,
                         plain::Finish job) {
  auto isAligned = [](const auto &view) {
    return view.sizes[0] == 0 || alignmentOf(view) == plain::packBytes;
  };
  int64_t width = plain::packBytes / call.output.getElementBytes();
  bool inPacks = job.epilogue.channels % width == 0 && isAligned(call.output) &&
                 isAligned(call.bias) && isAligned(call.addend);
  launch(plain, inPacks ? "finishPacks" : "finish",
         job.epilogue.count / (inPacks ? width : 1), job);
}

void Plain::start(const Convolution &call) const {
  plain::Epilogue epilogue = getEpilogue(call, 1);
  epilogue.hasRelu = false;
  launchFinish(*this, call, {epilogue, /*hasSums=*/false});
}

void Plain::finish(const Convolution &call) const {
  plain::Epilogue epilogue = getEpilogue(call, 1);
  if (epilogue.bias || epilogue.addend || epilogue.hasRelu)
    launchFinish(*this, call, {epilogue, /*hasSums=*/true});
}
