//===- Steps.h - The steps after MLIR -------------------------------------===//

#ifndef DISC_RAL_LIB_COMPILER_STEPS_H
#define DISC_RAL_LIB_COMPILER_STEPS_H

#include "disc-ral/Compiler/Compiler.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"

namespace mlir::disc_ral {

class WeightsFile;

/// The descriptor of `module`, whose identifier is the bundle's prefix.
llvm::GlobalVariable *getDescriptor(llvm::Module &module);

/// Defines `disc_ral_call` in `module`, through the head of the execution.
void defineCallFunction(llvm::Module &module);

/// Defines a function like `disc_ral_call`, for one name of the table. It calls
/// `handler`, which is given the slot's user data if `hasData`.
llvm::Function *defineLinkedCall(llvm::Module &module,
                                 llvm::FunctionCallee handler, bool hasData);

/// Defines the helpers that LLVM may call and that libgcc lacks.
void defineMissingHelpers(llvm::Module &module);

/// Turns off x86's conversions to bf16, which flush subnormals, if `function`
/// has a bf16: in a linked handler, or on its way to or from other code.
void keepBFloatSubnormals(llvm::Function &function,
                          const llvm::TargetMachine &machine);

/// Rewrites what the target's code generator would fail on or get wrong.
void avoidBackendFaults(llvm::Module &module,
                        const llvm::TargetMachine &machine);

/// Makes each definition but the descriptor internal, under `prefix`.
void hideDefinitions(llvm::Module &module, StringRef prefix);

/// Runs the passes that `build` returns.
void runPasses(
    llvm::Module &module, llvm::TargetMachine &machine,
    function_ref<llvm::ModulePassManager(llvm::PassBuilder &)> build);

/// Gathers LLVM's errors for as long as it lasts. By default, LLVM prints one
/// and exits.
class LLVMErrors {
public:
  explicit LLVMErrors(llvm::LLVMContext &context);
  ~LLVMErrors();
  std::string text;

private:
  llvm::LLVMContext &context;
};

/// Optimizes the linked `module`, and returns its object file.
FailureOr<std::string> emitObject(Location loc, llvm::Module &module,
                                  llvm::TargetMachine &machine,
                                  const CompileOptions &options);

/// An entry, as the header tells of it.
struct EntryFacts {
  std::string name;
  FunctionType type;
  Location loc;
  /// DISC_RAL_ACCESS bits per input, on any device.
  SmallVector<int32_t> access;
  /// Of the inputs and then the results; empty for a value without one.
  SmallVector<std::string> valueNames;
};

/// The file name of the header of the bundle called `name`.
std::string getHeaderName(StringRef name);

/// That of its weights.
inline std::string getWeightsName(StringRef name) {
  return (name + ".weights").str();
}

/// The bundle's C header. `weights` is that file's name, or empty.
std::string emitHeader(StringRef prefix, ArrayRef<EntryFacts> entries,
                       const llvm::TargetMachine &machine, StringRef weights);

/// Makes a shared library of an object.
class SystemLinker {
public:
  /// Reports at `loc` if there is none for `triple`.
  static FailureOr<SystemLinker> find(Location loc, const llvm::Triple &triple);

  /// `module` is what the object was made from.
  LogicalResult link(Location loc, const llvm::Module &module, StringRef object,
                     StringRef output) const;

  std::string path;
  bool isLld = false;
};

/// Puts a bundle's files in `folder`, all or none, in place of nothing but a
/// bundle's. `link` makes the shared library from the object's path.
LogicalResult writeBundle(
    Location loc, StringRef name, StringRef folder, StringRef header,
    StringRef object, const WeightsFile &weights,
    function_ref<LogicalResult(StringRef object, StringRef library)> link);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_COMPILER_STEPS_H
