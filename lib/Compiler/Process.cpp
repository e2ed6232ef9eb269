//===- Process.cpp - What a compiler's main needs -------------------------===//

#include "disc-ral/Compiler/Process.h"

#include "IndexedFolder.h"
#include "disc-ral/Dialect/Ral/IR/Names.h"
#include "disc-ral/Support/Source.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/thread.h"

#include <csignal>
#include <link.h>
#include <list>
#include <sys/mman.h>
#include <unistd.h>

using namespace mlir;

/// MLIR's parser and walks recurse as deep as the input nests.
static constexpr unsigned kStackBytes = 512u << 20;

/// What a signal handler needs, which can reach it no other way.
static const char *const *restartArguments;
static StringRef standardInput;

void disc_ral::restartAfterCrash(const char *const *arguments) {
  restartArguments = arguments;
}

/// The heap may be damaged, so the search for the cause is a new process's.
[[noreturn]] static void leaveAfterCrash() {
  if (restartArguments && !standardInput.empty()) {
    int copy = memfd_create("stdin", 0);
    if (write(copy, standardInput.data(), standardInput.size()) !=
            ssize_t(standardInput.size()) ||
        lseek(copy, 0, SEEK_SET) != 0 || dup2(copy, STDIN_FILENO) < 0)
      _exit(1);
  }
  if (restartArguments)
    execv("/proc/self/exe", const_cast<char *const *>(restartArguments));
  _exit(1);
}

static void exitOnCrash() {
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) {
    llvm::errs() << "error: the compiler ran out of memory\n";
    _exit(1);
  });
  llvm::install_out_of_memory_new_handler();
  llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
    llvm::errs() << "error: LLVM cannot compile this program: " << reason
                 << "\n";
    leaveAfterCrash();
  });
  // LLVM gives the handler a stack of its own on the thread that installs it.
  llvm::sys::AddSignalHandler(
      [](void *) {
        llvm::errs() << "error: the compiler crashed; this is a fault in it, "
                        "or in the input's depth\n";
        llvm::sys::PrintStackTrace(llvm::errs(), /*Depth=*/16);
        leaveAfterCrash();
      },
      nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

static llvm::json::Value toJson(const Diagnostic &diagnostic) {
  constexpr const char *severities[] = {"note", "warning", "error", "remark"};
  llvm::json::Object object{
      {"severity", severities[static_cast<int>(diagnostic.getSeverity())]},
      {"message", disc_ral::toText(diagnostic.str())},
      {"file", nullptr},
      {"line", nullptr},
      {"column", nullptr}};
  if (auto position =
          diagnostic.getLocation()->findInstanceOf<FileLineColLoc>()) {
    object["file"] = disc_ral::toText(position.getFilename().getValue());
    object["line"] = position.getLine();
    object["column"] = position.getColumn();
  }
  llvm::json::Array notes;
  for (const Diagnostic &note : diagnostic.getNotes())
    notes.push_back(toJson(note));
  object["notes"] = std::move(notes);
  return object;
}

/// MLIR forgets what text calls an argument, so that becomes an attribute.
static OwningOpRef<ModuleOp>
parseWithNames(const std::shared_ptr<llvm::SourceMgr> &sources,
               MLIRContext *context) {
  const llvm::MemoryBuffer &file =
      *sources->getMemoryBuffer(sources->getMainFileID());
  if (isBytecode(file))
    return parseSourceFile<ModuleOp>(sources, context);
  Block parsed;
  AsmParserState state;
  if (failed(parseAsmSourceFile(*sources, &parsed, context, &state)))
    return nullptr;
  OwningOpRef<ModuleOp> module =
      detail::constructContainerOpForParserIfNecessary<ModuleOp>(
          &parsed, context,
          FileLineColLoc::get(context, file.getBufferIdentifier(), 0, 0));
  if (!module)
    return nullptr;
  for (auto function : module->getOps<FunctionOpInterface>()) {
    if (!isa<func::FuncOp>(*function) || function.isExternal() ||
        !function.isPublic())
      continue;
    const AsmParserState::BlockDefinition *block =
        state.getBlockDef(&function.front());
    disc_ral::nameArguments(function, [&](BlockArgument argument) {
      if (!block || argument.getArgNumber() >= block->arguments.size())
        return StringRef();
      SMRange range = block->arguments[argument.getArgNumber()].loc;
      const char *start = range.Start.getPointer();
      return StringRef(start, range.End.getPointer() - start).ltrim('%');
    });
  }
  return module;
}

static LogicalResult parseAndRun(StringRef tool, StringRef path,
                                 function_ref<LogicalResult(ModuleOp)> action,
                                 std::list<llvm::raw_fd_ostream> &records) {
  auto sources = std::make_shared<llvm::SourceMgr>();
  DialectRegistry registry;
  disc_ral::registerCompilerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  SourceMgrDiagnosticHandler located(*sources, &context);
  // What is about no line of the file is said in the tool's name.
  ScopedDiagnosticHandler unlocated(&context, [&](Diagnostic &diagnostic) {
    auto position = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
    if ((position && position.getLine() != 0) || !diagnostic.getNotes().empty())
      return failure();
    llvm::errs() << (position ? position.getFilename().getValue() : tool)
                 << (diagnostic.getSeverity() == DiagnosticSeverity::Error
                         ? ": error: "
                         : ": warning: ")
                 << diagnostic << "\n";
    return success();
  });

  ScopedDiagnosticHandler recorded(&context, [&](Diagnostic &diagnostic) {
    for (raw_ostream &stream : records) {
      stream << toJson(diagnostic) << "\n";
      stream.flush();
    }
    return failure();
  });

  std::unique_ptr<llvm::MemoryBuffer> file =
      disc_ral::readSource(context, path);
  if (!file)
    return failure();
  StringRef text = file->getBuffer();
  if (path == "-")
    standardInput = text;
  sources->AddNewSourceBuffer(std::move(file), {});
  OwningOpRef<ModuleOp> module = parseWithNames(sources, &context);
  if (std::string newer = disc_ral::describeNewerBytecode(text);
      !module && !newer.empty())
    emitError(FileLineColLoc::get(&context, path, 0, 0), newer);
  return module ? action(*module) : failure();
}

int disc_ral::runOnFile(StringRef tool, StringRef path,
                        function_ref<LogicalResult(ModuleOp)> action,
                        ArrayRef<std::string> diagnosticsFiles) {
  bool ok = true;
  auto check = [&](StringRef file, std::error_code error) {
    if (error)
      llvm::errs() << tool << ": error: cannot write '" << file
                   << "': " << error.message() << "\n";
    ok &= !error;
  };
  std::list<llvm::raw_fd_ostream> records;
  for (StringRef file : diagnosticsFiles) {
    std::error_code error;
    records.emplace_back(file, error);
    check(file, error);
  }
  if (ok)
    llvm::thread(std::optional(kStackBytes), [&] {
      exitOnCrash();
      ok = succeeded(parseAndRun(tool, path, action, records));
    }).join();
  for (auto [file, stream] : llvm::zip_equal(diagnosticsFiles, records)) {
    check(file, stream.error());
    stream.clear_error();
  }
  return ok ? 0 : 1;
}

std::vector<std::string> disc_ral::getLoadedFiles() {
  std::vector<std::string> files{
      llvm::sys::fs::getMainExecutable(nullptr, nullptr)};
  dl_iterate_phdr(
      [](dl_phdr_info *object, size_t, void *files) {
        if (StringRef(object->dlpi_name).contains('/'))
          static_cast<std::vector<std::string> *>(files)->push_back(
              object->dlpi_name);
        return 0;
      },
      &files);
  return files;
}
