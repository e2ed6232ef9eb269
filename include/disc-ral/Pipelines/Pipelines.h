//===- Pipelines.h - The named pass pipelines -----------------------------===//

#ifndef DISC_RAL_PIPELINES_PIPELINES_H
#define DISC_RAL_PIPELINES_PIPELINES_H

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassOptions.h"

namespace mlir::disc_ral {

class StageObserver;

struct LowerToLLVMPipelineOptions
    : PassPipelineOptions<LowerToLLVMPipelineOptions> {
  ListOption<std::string> devices{
      *this, "devices",
      llvm::cl::desc("Any of cpu and cuda; by default cpu, or cuda if the "
                     "kernels are precompiled")};
  ListOption<std::string> cudaArchs{
      *this, "cuda-arch",
      llvm::cl::desc("The CUDA architectures; by default sm_80")};
  Option<std::string> cudaToolkit{*this, "cuda-toolkit",
                                  llvm::cl::desc("The CUDA toolkit's folder")};
  Option<std::string> triple{
      *this, "triple",
      llvm::cl::desc("The host's triple; by default, this machine's")};
  Option<std::string> cpu{
      *this, "cpu",
      llvm::cl::desc("The host's CPU; by default this machine's, unless a "
                     "triple is given")};
  Option<std::string> features{
      *this, "features",
      llvm::cl::desc("The host's features, such as +avx2,-fma")};
  ListOption<std::string> levels{
      *this, "levels",
      llvm::cl::desc(
          "Later CPUs, for each of which the kernels are compiled again")};
  ListOption<std::string> vendorLibraries{
      *this, "vendor-libraries",
      llvm::cl::desc("For ops on tensors: none, or any of onednn, cublas and "
                     "cudnn")};
  Option<bool> checked{
      *this, "checked",
      llvm::cl::desc(
          "Report bad accesses, races and divergent barriers in CPU kernels"),
      llvm::cl::init(false)};
  Option<bool> barePointers{
      *this, "kernel-bare-ptr-calling-convention",
      llvm::cl::desc("Pass each memref to a precompiled kernel as one pointer"),
      llvm::cl::init(false)};
  Option<bool> standalone{
      *this, "standalone",
      llvm::cl::desc(
          "Make each entry without inputs callable as it is, by mlir-runner"),
      llvm::cl::init(false)};
  Option<unsigned> optLevel{
      *this, "opt-level",
      llvm::cl::desc(
          "From 0 to 3; below 2, kernels in binaries are not optimized fully"),
      llvm::cl::init(3)};
  Option<bool> debugInfo{
      *this, "debug-info",
      llvm::cl::desc("Add line tables to host code and CPU kernels"),
      llvm::cl::init(false)};
  ListOption<std::string> installedLibraries{
      *this, "installed-libraries",
      llvm::cl::desc(
          "The vendor libraries that may be chosen where none is named")};
  ListOption<std::string> linkedHandlers{
      *this, "linked-handlers",
      llvm::cl::desc(
          "The call names of linked handlers that take no user data")};
  ListOption<std::string> linkedHandlersWithData{
      *this, "linked-handlers-with-data",
      llvm::cl::desc("The call names of linked handlers that take user data")};
  Option<std::string> weightsFile{
      *this, "weights-file",
      llvm::cl::desc("The name of a file for large constants; by default they "
                     "stay in the code")};
  Option<std::string> weightsFolder{
      *this, "weights-folder", llvm::cl::desc("Where that file is written")};
  /// Sees the stages of CUDA kernels. It must outlast the pipeline.
  StageObserver *observer = nullptr;

  /// The triple to compile for; empty stands for this very machine.
  std::string getTriple() const;
};

/// A part of the pipeline after which the module is worth a look.
struct Phase {
  std::string name;
  std::function<void(OpPassManager &pm,
                     const LowerToLLVMPipelineOptions &options)>
      build;
};

/// After this phase, every kernel is in a `gpu.module`, as it was written.
constexpr llvm::StringLiteral kOutlinePhase = "outline";
/// After this one, the entries have their signatures and their devices.
constexpr llvm::StringLiteral kPlacePhase = "place-buffers";
/// Each back end has a phase of its name with this ending.
constexpr llvm::StringLiteral kKernelsPhaseEnding = "-kernels";
/// After this one, only the lowering to LLVM is left.
constexpr llvm::StringLiteral kBundlePhase = "bundle";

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
