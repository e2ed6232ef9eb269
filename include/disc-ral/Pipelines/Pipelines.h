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
