//===- Assemble.cpp - From PTX to a cubin, and on to SASS -----------------===//

#include "Binaries.h"
#include "disc-ral/Support/Programs.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// A kernel with more assembles, but no GPU launches it.
static constexpr int64_t kMaxStackBytes = 512 << 10;
static constexpr int64_t kRegistersPerMultiprocessor = 65536;

/// Reads what `ptxas -v` said about `kernel`. It leaves out what is zero.
static void readFigures(StringRef log, CodeReport &kernel) {
  StringRef heading = "Compiling entry function '";
  StringRef own = log.split((heading + kernel.symbol + "'").str())
                      .second.split(heading)
                      .first;
  if (own.empty())
    return;
  for (auto [name, pattern] :
       {std::pair("registers", "Used ([0-9]+) registers"),
        {"spill_store_bytes", "([0-9]+) bytes spill stores"},
        {"spill_load_bytes", "([0-9]+) bytes spill loads"},
        {"stack_bytes", "([0-9]+) bytes stack frame"},
        {"shared_bytes", "([0-9]+) bytes smem"}}) {
    SmallVector<StringRef> groups;
    int64_t &figure = kernel.figures[name];
    if (llvm::Regex(pattern).match(own, &groups))
      groups[1].getAsInteger(10, figure);
  }
}

static LogicalResult showSass(const PtxJob &job, const CudaToolkit &toolkit,
                              StringRef cubin, StageObserver &observer) {
  StageObserver::Demand demand = observer.getDemand(Stage::Sass);
  if (demand == StageObserver::Demand::None)
    return success();
  gpu::GPUModuleOp module = job.module;
  std::optional<std::string> nvdisasm = toolkit.findDisassembler();
  if (!nvdisasm && demand == StageObserver::Demand::IfPossible)
    return success();
  if (!nvdisasm)
    return emitError(UnknownLoc::get(module.getContext()))
           << "the stage 'sass' needs nvdisasm, which is neither in '"
           << toolkit.root
           << "/bin' nor on the PATH; it is cuda-nvdisasm on conda-forge, and "
              "nvidia-cuda-nvdisasm on PyPI";
  FailureOr<std::string> text =
      runProgram(module.getLoc(), {*nvdisasm, "--print-code", cubin},
                 "disassemble '" + module.getName() + "'");
  return failed(text) ? failure()
                      : observer.onSass(job.getUnit(), *text + "\n");
}

/// ptxas may spill a little to fit one more block on a multiprocessor, for
/// which a schedule's kernel seldom has the shared memory. This tells it to aim
/// lower, unless that has been done or cannot help.
static bool allowMoreRegisters(PtxJob &job, const CodeReport &kernel) {
  // Up to the kernel's body.
  StringRef head = StringRef(job.ptx)
                       .split((".entry " + Twine(kernel.symbol) + "(").str())
                       .second.split('{')
                       .first;
  StringRef rest = head.split("\n.maxntid ").second;
  int64_t threads = 0, registers = kernel.figures.lookup("registers");
  if (kernel.figures.lookup("spill_store_bytes") == 0 ||
      rest.contains(".minnctapersm") || rest.consumeInteger(10, threads))
    return false;
  int64_t blocks = kRegistersPerMultiprocessor / (threads * registers) - 1;
  if (blocks < 1)
    return false;
  // On the same line, so that the others keep their numbers.
  job.ptx.insert(rest.data() + rest.find('\n') - job.ptx.data(),
                 " .minnctapersm " + std::to_string(blocks));
  return true;
}

LogicalResult disc_ral::assemble(PtxJob &job, const CudaToolkit &toolkit,
                                 StageObserver *observer,
                                 SmallVectorImpl<Attribute> &objects) {
  Location loc = job.module.getLoc();
  StringRef arch = job.target.getChip();
  TemporaryFolder folder;
  if (failed(folder.create(loc)))
    return failure();
  std::string input = folder / "kernels.ptx", output = folder / "kernels.cubin";
  // With source lines, the cubin would hold a copy of the whole PTX.
  if (failed(writeFile(loc, input, blankDirectives(job.ptx))))
    return failure();

  // Always verbose, since a cubin records the flags that made it.
  SmallVector<StringRef> command{toolkit.ptxas, "-v", "-arch", arch,
                                 input,         "-o", output};
  if (job.target.getO() < 2)
    command.push_back(job.target.getO() == 0 ? "-O0" : "-O1");
  FailureOr<std::string> log = runProgram(
      loc, command, "assemble '" + job.module.getName() + "' for " + arch);
  if (failed(log))
    return failure();
  for (CodeReport &kernel : job.kernels) {
    readFigures(*log, kernel);
    if (int64_t bytes = kernel.figures.lookup("stack_bytes");
        bytes > kMaxStackBytes)
      return emitError(kernel.loc)
             << "the kernel needs " << bytes
             << " bytes of private memory, over the limit of "
             << kMaxStackBytes;
  }
  if (job.isScheduled &&
      llvm::count_if(job.kernels, [&](const CodeReport &kernel) {
        return allowMoreRegisters(job, kernel);
      }))
    return assemble(job, toolkit, observer, objects);
  recordStackFrames(job.records, *log);

  auto cubin = llvm::MemoryBuffer::getFile(output);
  if (!cubin)
    return emitError(loc) << "'" << toolkit.ptxas << "' wrote no cubin";
  MLIRContext *context = loc.getContext();
  objects.push_back(
      gpu::ObjectAttr::get(job.target, gpu::CompilationTarget::Binary,
                           StringAttr::get(context, (*cubin)->getBuffer())));
  objects.push_back(gpu::ObjectAttr::get(job.target,
                                         gpu::CompilationTarget::Assembly,
                                         StringAttr::get(context, job.ptx)));
  return observer ? showSass(job, toolkit, output, *observer) : success();
}
