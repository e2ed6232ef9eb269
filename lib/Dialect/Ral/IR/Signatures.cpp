//===- Signatures.cpp - The table of the built-in calls -------------------===//

#include "disc-ral/Dialect/Ral/IR/Signatures.h"

#include "disc-ral-c/module.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"

using namespace mlir;
using namespace mlir::disc_ral;

using P = Parameter;
using R = Returned;

// clang-format off
static constexpr Signature kBuiltins[] = {
  {"alloc_host",      DISC_RAL_CALL_ALLOC_HOST,      R::NewBuffer,    {P::Shape, P::Number}},
  {"alloc_device",    DISC_RAL_CALL_ALLOC_DEVICE,    R::NewBuffer,    {P::Shape, P::Number}},
  {"alloc_managed",   DISC_RAL_CALL_ALLOC_MANAGED,   R::NewBuffer,    {P::Shape, P::Number}},
  {"expect_result",   DISC_RAL_CALL_EXPECT_RESULT,   R::Nothing,      {P::Entry, P::Number, P::Number, P::Indices}},
  {"expect_copy",     DISC_RAL_CALL_EXPECT_COPY,     R::Nothing,      {P::Entry, P::Number, P::Number, P::Indices}},
  {"dealloc",         DISC_RAL_CALL_DEALLOC,         R::Nothing,      {P::Allocation}},
  {"launch",          DISC_RAL_CALL_LAUNCH,          R::Nothing,      {P::Kernel,
                                                                       P::Size, P::Size, P::Size,
                                                                       P::Size, P::Size, P::Size,
                                                                       P::Int32, P::KernelOperands}},
  {"launch_clusters", DISC_RAL_CALL_LAUNCH_CLUSTERS, R::Nothing,      {P::Kernel,
                                                                       P::Size, P::Size, P::Size,
                                                                       P::Size, P::Size, P::Size,
                                                                       P::Size, P::Size, P::Size,
                                                                       P::Int32, P::KernelOperands}},
  {"async_begin",     DISC_RAL_CALL_ASYNC_BEGIN,     R::Token,        {P::Tokens}},
  {"async_end",       DISC_RAL_CALL_ASYNC_END,       R::Nothing,      {}},
  {"wait_tokens",     DISC_RAL_CALL_WAIT_TOKENS,     R::Nothing,      {P::Tokens}},
  {"set_device",      DISC_RAL_CALL_SET_DEVICE,      R::Nothing,      {P::Int32}},
  {"wait",            DISC_RAL_CALL_WAIT,            R::Nothing,      {}},
  {"copy_host",       DISC_RAL_CALL_COPY_HOST,       R::Nothing,      {P::View, P::SecondView}},
  {"copy",            DISC_RAL_CALL_COPY,            R::Nothing,      {P::View, P::SecondView}},
  {"take",            DISC_RAL_CALL_TAKE,            R::DenseBuffer,  {P::Number, P::View, P::Allocations}},
  {"fill",            DISC_RAL_CALL_FILL,            R::Nothing,      {P::View, P::Element}},
  {"host_register",   DISC_RAL_CALL_HOST_REGISTER,   R::Nothing,      {P::View}},
  {"host_unregister", DISC_RAL_CALL_HOST_UNREGISTER, R::Nothing,      {P::View}},
  {"get_global",      DISC_RAL_CALL_GET_GLOBAL,      R::GlobalBuffer, {P::Memory, P::Global}},
  {"tensor_map",      DISC_RAL_CALL_TENSOR_MAP,      R::TensorMap,    {P::Number, P::Number, P::Number,
                                                                       P::Number, P::Number,
                                                                       P::View, P::Indices}},
  {"assert_failed",   DISC_RAL_CALL_ASSERT_FAILED,   R::Nothing,      {P::Assertion, P::Text}},
  {"printf",          DISC_RAL_CALL_PRINTF,          R::Nothing,      {P::Text, P::Printed}},
};
// clang-format on

static constexpr Signature kHandlers[] = {
    {"", "", R::HandlerResults, {P::HandlerOperands}},
    {"", "", R::HandlerResults, {P::HandlerOperands, P::Text}}};

/// The types that a call name has for `parameter`.
static constexpr std::string_view spell(Parameter parameter) {
  switch (parameter) {
  case P::End:
  case P::Memory:
  case P::Assertion:
  case P::HandlerOperands:
    break;
  case P::Kernel:
  case P::Global:
  case P::Entry:
  case P::Int32:
    return "_i32";
  case P::Number:
  case P::Size:
  case P::Shape:
    return "_i64";
  case P::Text:
  case P::Allocation:
  case P::SecondView:
  case P::Element:
  case P::KernelOperands:
    return "_pvoid";
  case P::View:
    return "_i64_i64_pvoid";
  case P::Tokens:
  case P::Allocations:
  case P::Indices:
    return "_i64_pvoid";
  case P::Printed:
    return "_pvoid_pvoid";
  }
  return "";
}

static constexpr bool agreeWithTheirNames() {
  constexpr std::string_view context = "___pvoid";
  for (const Signature &builtin : kBuiltins) {
    std::string_view rest = builtin.callName;
    rest.remove_prefix(rest.find(context) + context.size());
    for (Parameter parameter : builtin.parameters) {
      std::string_view types = spell(parameter);
      if (rest.substr(0, types.size()) != types)
        return false;
      rest.remove_prefix(types.size());
    }
    if (rest != (builtin.returned == R::Nothing ? "___void"
                 : builtin.returned == R::Token ? "___i64"
                                                : "___pvoid"))
      return false;
  }
  return true;
}
static_assert(agreeWithTheirNames(),
              "a signature does not pass the types that its call name has");

ArrayRef<Parameter> Signature::getParameters() const {
  return {parameters, llvm::find(parameters, P::End)};
}

size_t Signature::getNumFixedOperands() const {
  return llvm::count_if(getParameters(), [](Parameter parameter) {
    return !isConstant(parameter) && !isVariadic(parameter);
  });
}

const Signature *disc_ral::findBuiltin(StringRef callee) {
  for (const Signature &builtin : kBuiltins)
    if (callee == StringRef(builtin.callee))
      return &builtin;
  return nullptr;
}

const Signature &disc_ral::getBuiltin(StringRef callName) {
  for (const Signature &builtin : kBuiltins)
    if (callName == StringRef(builtin.callName))
      return builtin;
  llvm::reportFatalInternalError("a built-in call is not in the table");
}

const Signature &disc_ral::getHandlerSignature(bool hasConfig) {
  return kHandlers[hasConfig];
}
