//===- Pipelines.h - The named pass pipelines -----------------------------===//

#ifndef DISC_RAL_PIPELINES_PIPELINES_H
#define DISC_RAL_PIPELINES_PIPELINES_H

#include "disc-ral/Options.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassOptions.h"

namespace mlir::disc_ral {

class StageObserver;

struct LowerToLLVMPipelineOptions
    : PassPipelineOptions<LowerToLLVMPipelineOptions> {
  template <disc_ral_options::Kind K>
  using OptionOf = std::conditional_t<
      K == disc_ral_options::Kind::List || K == disc_ral_options::Kind::Paths,
      ListOption<std::string>, Option<disc_ral_options::Value<K>>>;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DISC_RAL_PIPELINE_OPTION(NAME, FIELD, KIND, FLAG, VALUE, EFFECT, RUN,  \
                                 KEYWORD, HELP)                                \
  OptionOf<disc_ral_options::Kind::KIND> FIELD{*this, NAME,                    \
                                               llvm::cl::desc(HELP)};
// NOLINTEND(bugprone-macro-parentheses)
#include "disc-ral/Options.def"

  Option<bool> standalone{
      *this, "standalone",
      llvm::cl::desc(
          "Make each entry without inputs callable as it is, by mlir-runner"),
      llvm::cl::init(false)};
  /// Sees the stages of CUDA kernels. It must outlast the pipeline.
  StageObserver *observer = nullptr;

  /// The triple to compile for; empty stands for this very machine.
  std::string getTriple() const;
};

/// A part of the pipeline after which the module is worth a look.
struct Phase {
  llvm::StringLiteral name;
  void (*build)(OpPassManager &pm, const LowerToLLVMPipelineOptions &options);
};

/// After this phase, every kernel is in a `gpu.module`, as it was written.
constexpr llvm::StringLiteral kOutlinePhase = "outline";
/// After this one, the entries have their signatures and their devices.
constexpr llvm::StringLiteral kPlacePhase = "place-buffers";
constexpr llvm::StringLiteral kCpuPhase = "cpu-kernels";
constexpr llvm::StringLiteral kCudaPhase = "cuda-kernels";

/// The phases of `disc-lower-to-llvm`, in order.
ArrayRef<Phase> getPhases();

/// Adds `disc-lower-to-llvm`: from host code and kernels on memrefs to a module
/// in the LLVM dialect.
void buildLowerToLLVMPipeline(OpPassManager &pm,
                              const LowerToLLVMPipelineOptions &options);

/// Makes the `disc_ral` dialect available.
void registerDialect(DialectRegistry &registry);

/// Makes every pass and pipeline available by name.
void registerPassesAndPipelines();

} // namespace mlir::disc_ral

#endif // DISC_RAL_PIPELINES_PIPELINES_H
