//===- Lines.cpp - The source lines of PTX --------------------------------===//

#include "Binaries.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace mlir::disc_ral;

static FileLineColLoc getPosition(Location loc, FileLineColLoc otherwise) {
  auto found = loc->findInstanceOf<FileLineColLoc>();
  return found ? found : otherwise;
}

static LLVM::DIFileAttr getFile(FileLineColLoc position) {
  return LLVM::DIFileAttr::get(position.getContext(), position.getFilename(),
                               "");
}

static void addLines(LLVM::LLVMFuncOp function, FileLineColLoc start,
                     LLVM::DICompileUnitAttr unit) {
  MLIRContext *context = function.getContext();
  LLVM::DIFileAttr file = getFile(start);
  auto scope = LLVM::DISubprogramAttr::get(
      context, DistinctAttr::create(UnitAttr::get(context)), unit, file,
      function.getNameAttr(), function.getNameAttr(), file, start.getLine(),
      start.getLine(),
      LLVM::DISubprogramFlags::Definition | LLVM::DISubprogramFlags::Optimized,
      LLVM::DISubroutineTypeAttr::get(context, llvm::dwarf::DW_CC_normal, {}),
      /*retainedNodes=*/{}, /*annotations=*/{});
  function->setLoc(FusedLoc::get(context, {start}, scope));
  function.getBody().walk([&](Operation *op) {
    // The input's own variables are in scopes that are gone.
    if (isa<LLVM::DbgValueOp, LLVM::DbgDeclareOp, LLVM::DbgLabelOp>(op))
      return op->erase();
    FileLineColLoc position = getPosition(op->getLoc(), start);
    if (position.getFilename() == start.getFilename())
      return op->setLoc(position);
    op->setLoc(FusedLoc::get(
        context, {position},
        LLVM::DILexicalBlockFileAttr::get(scope, getFile(position), 0)));
  });
}

/// Inlined code of libdevice, which has no lines, gets the line of its call.
void disc_ral::addSourceLines(gpu::GPUModuleOp module) {
  MLIRContext *context = module.getContext();
  FileLineColLoc start = getPosition(
      module.getLoc(), FileLineColLoc::get(context, "<unknown>", 0, 0));
  auto unit = LLVM::DICompileUnitAttr::get(
      DistinctAttr::create(UnitAttr::get(context)), llvm::dwarf::DW_LANG_C,
      getFile(start), StringAttr::get(context, "DISC RAL"),
      /*isOptimized=*/true, LLVM::DIEmissionKind::DebugDirectivesOnly);
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (!function.isExternal())
      addLines(function, getPosition(function.getLoc(), start), unit);
}

std::string disc_ral::tidyDirectives(StringRef ptx) {
  std::string kept;
  for (StringRef line : llvm::split(ptx.rtrim('\n'), '\n')) {
    if (line.starts_with("$L__tmp") || line.starts_with("$L__func_") ||
        line == "\t.section\t.debug_macinfo\t{\t}")
      continue;
    // For ptxas, an escaped quote ends the string too.
    bool namesFile = line.starts_with("\t.file\t");
    while (namesFile && line.contains('\\')) {
      size_t end = line.find('\\') + 1;
      kept += line.take_front(end);
      kept += line[end] == '"' ? "042" : line.substr(end, 1);
      line = line.drop_front(end + 1);
    }
    (kept += line) += '\n';
  }
  return kept;
}

std::string disc_ral::blankDirectives(StringRef ptx) {
  std::string kept;
  for (StringRef line : llvm::split(ptx, '\n')) {
    if (!line.starts_with("\t.loc\t") && !line.starts_with("\t.file\t"))
      kept += line;
    kept += '\n';
  }
  return kept;
}

Location disc_ral::findBlamed(const llvm::Module &code, StringRef reason,
                              Location whole) {
  // What LLVM names first is the culprit, and the rest are its operands.
  size_t first = StringRef::npos;
  for (const llvm::Function &function : code) {
    for (const llvm::Instruction &op : llvm::instructions(function)) {
      llvm::DILocation *at = op.getDebugLoc();
      if (!at)
        continue;
      std::string name = (at->getFilename() + ":" + Twine(at->getLine()) + ":" +
                          Twine(at->getColumn()))
                             .str();
      size_t found = reason.find(name);
      if (const auto *call = dyn_cast<llvm::IntrinsicInst>(&op);
          call && reason.rtrim().ends_with(
                      llvm::Intrinsic::getBaseName(call->getIntrinsicID())))
        found = 0;
      if (found >= first)
        continue;
      first = found;
      whole = FileLineColLoc::get(whole.getContext(), at->getFilename(),
                                  at->getLine(), at->getColumn());
    }
  }
  return whole;
}
