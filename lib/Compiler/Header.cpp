//===- Header.cpp - A bundle's C header -----------------------------------===//

#include "HeaderNames.h"

#include "disc-ral-c/module.h"
#include "disc-ral/Dialect/Ral/IR/CallNames.h"
#include "disc-ral/Support/Symbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::disc_ral;
using llvm::formatv;

/// Escaped and in quotes, no name can end a comment or continue its line. It is
/// a C string too, without trigraphs.
static std::string quote(StringRef text) {
  std::string quoted = "\"";
  for (unsigned char letter : text) {
    if (llvm::isPrint(letter) && !StringRef("\"\\?").contains(letter))
      quoted += letter;
    else
      quoted += {'\\', char('0' + (letter >> 6)), char('0' + (letter >> 3 & 7)),
                 char('0' + (letter & 7))};
  }
  return quoted + "\"";
}

namespace {
/// An input or a result, as C has it.
struct Parameter {
  Parameter(Type type, const Twine &name);

  /// The expression for its `disc_ral_value_t`. `dot` leads to an array's
  /// field.
  std::string getValue(StringRef dot) const;

  Type type;
  std::string name;
  int64_t rank = DISC_RAL_SCALAR;
  /// Empty for a gap in the entry's signature.
  std::string scalar, declared;
  std::string element = "DISC_RAL_UNUSED";
};

/// One of the functions that an entry gets.
struct Form {
  llvm::StringLiteral suffix;
  bool enqueues, takesOutputs;
};
} // namespace

static constexpr Form kForms[] = {{"", false, false},
                                  {"_enqueue", true, false},
                                  {"_into", false, true},
                                  {"_enqueue_into", true, true}};

/// Whether `type` is a float that C lacks.
static bool isPassedAsBits(Type type) {
  return isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 32;
}

static std::string getCType(Type scalar, StringRef spelling) {
  if (isPointerType(scalar))
    return "void *";
  if (isa<ComplexType>(scalar))
    return formatv("disc_ral_{0}_t", spelling);
  unsigned bits = scalar.isIndex() ? 64 : scalar.getIntOrFloatBitWidth();
  if (scalar.isF32() || scalar.isF64() || bits == 1)
    return bits == 1 ? "bool" : bits == 32 ? "float" : "double";
  return formatv(
      "{0}int{1}_t",
      scalar.isUnsignedInteger() || isPassedAsBits(scalar) ? "u" : "", bits);
}

Parameter::Parameter(Type type, const Twine &name)
    : type(type), name(name.str()) {
  if (isa<NoneType>(type))
    return;
  Type item = getElementTypeOrSelf(type);
  std::string spelling = getTypeSpelling(item).value_or("");
  element = "DISC_RAL_" + StringRef(spelling).upper();
  declared = scalar = getCType(item, spelling);
  if (auto memref = dyn_cast<MemRefType>(type)) {
    rank = memref.getRank();
    declared = formatv("disc_ral_memref_{0}d_{1}_t", rank, spelling);
  }
}

std::string Parameter::getValue(StringRef dot) const {
  if (rank == DISC_RAL_SCALAR)
    return formatv(
        "disc_ral_typed_value({0}, DISC_RAL_SCALAR, {1}, NULL, NULL, NULL, 0)",
        element, declared.empty() ? "NULL" : "&" + name);
  std::string array = name + dot.str();
  return formatv(
      "disc_ral_typed_value({0}, {1}, {2}data, {3}, {2}owner, {2}memory)",
      element, rank, array,
      rank == 0 ? "NULL, NULL" : array + "sizes, " + array + "strides");
}

/// The expression for a `disc_ral_value_t` that has only a type.
static std::string getEmptyValue(StringRef element, int64_t rank) {
  return formatv(
      "disc_ral_typed_value({0}, {1}, NULL, NULL, NULL, NULL, 0)", element,
      rank == DISC_RAL_SCALAR ? "DISC_RAL_SCALAR" : std::to_string(rank));
}

/// Bundles share these types, so that one's result can be another's input.
static void emitStruct(raw_ostream &out, const Parameter &parameter) {
  out << formatv("#ifndef {0}_DEFINED\n#define {0}_DEFINED\n",
                 StringRef(parameter.declared).upper());
  if (parameter.rank == 0)
    out << formatv("typedef DISC_RAL_MEMREF_STRUCT_0D({0})", parameter.scalar);
  else
    out << formatv("typedef DISC_RAL_MEMREF_STRUCT({0}, {1})", parameter.scalar,
                   parameter.rank);
  out << " " << parameter.declared << ";\n#endif\n\n";
}

static void emitComment(raw_ostream &out, const EntryFacts &entry,
                        ArrayRef<Parameter> parameters) {
  out << "// Runs the entry " << quote(entry.name);
  if (std::string location = formatLocation(entry.loc); !location.empty())
    out << ", from " << quote(location);
  out << ".\n";
  for (auto [index, parameter] : llvm::enumerate(parameters)) {
    if (parameter.declared.empty())
      continue;
    std::string text;
    llvm::raw_string_ostream(text) << parameter.type;
    // A memory space can be any attribute.
    out << "//   " << parameter.name;
    if (StringRef own = entry.valueNames[index];
        !own.empty() && own != parameter.name)
      out << " (" << quote(own) << ")";
    out << ": " << (StringRef(text).contains('"') ? quote(text) : text);
    constexpr int32_t writes = DISC_RAL_ACCESS_KERNEL_WRITE |
                               DISC_RAL_ACCESS_HOST_WRITE |
                               DISC_RAL_ACCESS_COPY_WRITE;
    if (parameter.rank != DISC_RAL_SCALAR && index < entry.access.size())
      out << (entry.access[index] & writes ? ", which may be written"
                                           : ", which is only read");
    if (isPassedAsBits(getElementTypeOrSelf(parameter.type)))
      out << ", as its bits";
    out << "\n";
  }
}

static void emitList(raw_ostream &out, StringRef name,
                     ArrayRef<Parameter> parameters,
                     function_ref<std::string(const Parameter &)> getValue) {
  if (parameters.empty())
    return;
  out << "  disc_ral_value_t " << name << "[] = {\n";
  for (const Parameter &parameter : parameters)
    out << "      " << getValue(parameter) << ",\n";
  out << "  };\n";
}

/// Hands the result with that index to the caller.
static void emitResult(raw_ostream &out, const Parameter &result,
                       size_t index) {
  std::string value = formatv("disc_ral_out[{0}]", index);
  out << formatv("  if (!disc_ral_error && {0})", result.name);
  if (result.rank == DISC_RAL_SCALAR) {
    out << formatv("\n    memcpy({0}, {1}.data, sizeof *{0});\n", result.name,
                   value);
    return;
  }
  out << formatv(" {{\n    {0}->data = ({2} *){1}.data;\n", result.name, value,
                 result.scalar);
  if (result.rank > 0)
    for (const char *field : {"sizes", "strides"})
      out << formatv("    memcpy({0}->{2}, {1}.{2}, sizeof {0}->{2});\n",
                     result.name, value, field);
  out << formatv("    {0}->owner = disc_ral_execution_result(execution, {1});\n"
                 "    {0}->memory = {2}.memory;\n  }\n",
                 result.name, index, value);
}

/// The body's own names start with `disc_ral_`, so no parameter has one.
static void emitFunction(raw_ostream &out, StringRef function, const Form &form,
                         const EntryFacts &entry, size_t index,
                         ArrayRef<Parameter> all) {
  ArrayRef<Parameter> inputs = all.take_front(entry.type.getNumInputs()),
                      results = all.drop_front(inputs.size());
  auto isOutput = [&](const Parameter &result) {
    return form.takesOutputs && result.rank != DISC_RAL_SCALAR;
  };
  out << "static inline disc_ral_error_t *" << function
      << "(\n    disc_ral_execution_t *execution";
  for (const Parameter &parameter : all) {
    bool isResult = &parameter >= results.begin();
    if (!parameter.declared.empty())
      out << ",\n    " << (isResult && isOutput(parameter) ? "const " : "")
          << parameter.declared << (isPointerType(parameter.type) ? "" : " ")
          << (isResult ? "*" : "") << parameter.name;
  }
  out << ") {\n";

  emitList(out, "disc_ral_in", inputs,
           [](const Parameter &input) { return input.getValue("."); });
  emitList(out, "disc_ral_out", results, [](const Parameter &result) {
    return getEmptyValue(result.element, result.rank);
  });
  if (form.takesOutputs)
    emitList(out, "disc_ral_into", results, [&](const Parameter &result) {
      std::string none = getEmptyValue("DISC_RAL_UNUSED", DISC_RAL_SCALAR);
      return isOutput(result) ? result.name + " ? " + result.getValue("->") +
                                    "\n          : " + none
                              : none;
    });
  out << formatv(
      "  disc_ral_error_t *disc_ral_error = "
      "disc_ral_execution_call_with(\n      execution, {0}, {1}, "
      "{2}, {3}, {4}, {5}, {6}, {7});\n",
      quote(entry.name), index, inputs.empty() ? "NULL" : "disc_ral_in",
      inputs.size(), results.empty() ? "NULL" : "disc_ral_out", results.size(),
      form.takesOutputs ? "disc_ral_into" : "NULL", int(form.enqueues));
  for (auto [i, result] : llvm::enumerate(results))
    if (!result.declared.empty() && !isOutput(result))
      emitResult(out, result, i);
  out << "  return disc_ral_error;\n}\n\n";
}

std::string disc_ral::getHeaderName(StringRef name) {
  bool hides =
      StringRef(DISC_RAL_SYSTEM_HEADERS).contains(("/" + name + "/").str());
  return (name + (hides ? ".bundle.h" : ".h")).str();
}

std::string disc_ral::emitHeader(StringRef prefix, ArrayRef<EntryFacts> entries,
                                 const llvm::TargetMachine &machine,
                                 StringRef weights) {
  std::string text;
  llvm::raw_string_ostream out(text);
  out << formatv(
      R"(// Generated by disc-compile for {2}.
// Once it is edited, disc-compile refuses to replace it.
//
// Load the descriptor below with disc_ral_module_load_linked, or the shared
// library with disc_ral_module_load, and create an execution of that module.
// Each function here takes the execution, the entry's inputs, and where to put
// its results, or null to drop one. It returns an error to destroy, or null.
// An array that is a result lasts until the execution's next run, unless its
// `owner` is retained. disc-ral-c/typed.h describes the arrays.
//
// A function whose name ends in _enqueue returns with its GPU work queued. One
// that ends in _into writes each result to the array that you describe, which
// must have that result's shape. Null leaves a result to the runtime.
{3}
#ifndef {0}_DISC_RAL_BUNDLE_H
#define {0}_DISC_RAL_BUNDLE_H

#include "disc-ral-c/typed.h"

#ifdef __cplusplus
extern "C" {{
#endif

extern const disc_ral_module_descriptor_t {0}_{1};

)",
      prefix, DISC_RAL_MODULE_SYMBOL, machine.getTargetTriple().str(),
      weights.empty()
          ? ""
          : "//\n// The constants are in " + quote(weights) +
                ", which must be beside the program or the\n// library, or be "
                "named to disc_ral_module_load_with.\n");

  llvm::StringSet<> structs;
  FunctionNames names(prefix, entries);
  for (auto [index, entry] : llvm::enumerate(entries)) {
    SmallVector<Parameter> all;
    for (auto [type, name] :
         llvm::zip_equal(llvm::concat<const Type>(entry.type.getInputs(),
                                                  entry.type.getResults()),
                         getParameterNames(entry)))
      all.emplace_back(type, name);
    for (const Parameter &parameter : all)
      if (parameter.rank != DISC_RAL_SCALAR &&
          structs.insert(parameter.declared).second)
        emitStruct(out, parameter);
    emitComment(out, entry, all);
    bool returnsArrays =
        llvm::any_of(entry.type.getResults(), llvm::IsaPred<MemRefType>);
    for (const Form &form : kForms)
      if (returnsArrays || !form.takesOutputs)
        emitFunction(out, names.claim(index, form.suffix), form, entry, index,
                     all);
  }
  out << "#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
  return text;
}
