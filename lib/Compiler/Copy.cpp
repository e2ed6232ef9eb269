//===- Copy.cpp - Compiling a module that others share --------------------===//
//
// Loading a dialect is not safe while another thread uses the context, so each
// compilation gets its own context, and the module by way of bytecode.
//
//===----------------------------------------------------------------------===//

#include "disc-ral/Compiler/Compiler.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

#include <mutex>

using namespace mlir;
using namespace mlir::disc_ral;

static Location copyLocation(Location loc, MLIRContext *context) {
  auto position = loc->findInstanceOf<FileLineColLoc>();
  if (!position)
    return UnknownLoc::get(context);
  return FileLineColLoc::get(context, position.getFilename().getValue(),
                             position.getLine(), position.getColumn());
}

static void forward(const Diagnostic &diagnostic, MLIRContext *context) {
  InFlightDiagnostic copy = context->getDiagEngine().emit(
      copyLocation(diagnostic.getLocation(), context),
      diagnostic.getSeverity());
  copy << diagnostic.str();
  for (const Diagnostic &note : diagnostic.getNotes())
    copy.attachNote(copyLocation(note.getLocation(), context)) << note.str();
}

LogicalResult disc_ral::compileCopy(ModuleOp module,
                                    const CompileOptions &options,
                                    StringRef folder,
                                    std::vector<std::string> *dependencies) {
  // The shared context may have its own locks turned off.
  static std::recursive_mutex mutex;
  std::string bytecode;
  DialectRegistry registry;
  registerCompilerDialects(registry);
  {
    std::lock_guard lock(mutex);
    module.getContext()->getDialectRegistry().appendTo(registry);
    llvm::raw_string_ostream stream(bytecode);
    if (failed(writeBytecodeToFile(module, stream)))
      return failure();
  }

  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    std::lock_guard lock(mutex);
    forward(diagnostic, module.getContext());
  });
  // A copy of its own has the alignment that resources ask for.
  auto buffer = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      bytecode.size(), "", llvm::Align(4096));
  llvm::copy(std::exchange(bytecode, {}), buffer->getBufferStart());
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(buffer), {});
  OwningOpRef<ModuleOp> copy = parseSourceFile<ModuleOp>(sources, &context);
  return copy ? compileBundle(*copy, options, folder, dependencies) : failure();
}
