//===- DumpFilter.cpp - One function, through every stage -----------------===//

#include "DumpFilter.h"

#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Support/HostTarget.h"
#include "disc-ral/Support/Symbols.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Regex.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Larger globals are shown as declarations.
static constexpr uint64_t kMaxGlobalBytes = 1024;

static StringRef getKey(Unit unit) { return unit.isHost() ? "" : unit.name; }

static StringRef getKey(Operation *op) {
  auto kernels = dyn_cast<gpu::GPUModuleOp>(op->getParentOp());
  return kernels ? kernels.getName() : "";
}

static StringRef getSymbol(Operation *op) {
  auto symbol = dyn_cast<SymbolOpInterface>(op);
  return symbol ? symbol.getName() : "";
}

/// The ops of the module and of its `gpu.module`s.
static SmallVector<Operation *> getSymbolOps(ModuleOp module) {
  SmallVector<Operation *> ops;
  for (Operation &op : *module.getBody()) {
    if (auto kernels = dyn_cast<gpu::GPUModuleOp>(op))
      llvm::append_range(ops, llvm::make_pointer_range(*kernels.getBody()));
    else
      ops.push_back(&op);
  }
  return ops;
}

bool DumpFilter::isRoot(Operation *op) const {
  StringRef key = getKey(op), symbol = getSymbol(op);
  if (auto found = units.find(key);
      found != units.end() && found->second.selected.contains(symbol))
    return true;
  if (!isa<FunctionOpInterface>(op))
    return isa<gpu::BinaryOp>(op) && (symbol == name || units.contains(symbol));
  EntryAttr entry = getEntry(op);
  return symbol == name || (entry && entry.getName() == name) ||
         rootLocations.contains(op->getLoc()) ||
         (!key.empty() && (key == name || (key + "::" + symbol).str() == name));
}

OwningOpRef<ModuleOp> DumpFilter::filter(ModuleOp module) {
  SetVector<Operation *> chosen;
  for (Operation *op : getSymbolOps(module))
    if (isRoot(op))
      chosen.insert(op);
  if (chosen.empty())
    return nullptr;
  if (units.empty())
    for (Operation *op : chosen)
      if (!isa<UnknownLoc>(op->getLoc()))
        rootLocations.insert(op->getLoc());

  SymbolTableCollection symbols;
  DenseMap<Operation *, KernelOp> records;
  for (auto record : module.getOps<KernelOp>())
    records[symbols.lookupSymbolIn(module, record.getKernel())] = record;
  for (size_t i = 0; i < chosen.size(); ++i) {
    Operation *user = chosen[i];
    auto add = [&](Operation *used) {
      if (used && !isa<gpu::GPUModuleOp>(used))
        chosen.insert(used);
    };
    user->walk([&](Operation *op) {
      op->getAttrDictionary().walk<WalkOrder::PreOrder>(
          [&](SymbolRefAttr reference) {
            add(symbols.lookupSymbolIn(user->getParentOp(), reference));
            add(symbols.lookupSymbolIn(user->getParentOp(),
                                       reference.getRootReference()));
            return WalkResult::skip();
          });
    });
    if (KernelOp record = records.lookup(user); record && record.getRuns())
      for (auto run : record.getRuns()->getAsRange<FlatSymbolRefAttr>())
        add(symbols.lookupSymbolIn(module, run));
    units[getKey(user)].selected.insert(getSymbol(user));
  }

  OwningOpRef<ModuleOp> part = module.cloneWithoutRegions();
  Block &body = part->getBodyRegion().emplaceBlock();
  DenseMap<Operation *, Block *> blocks{{module, &body}};
  for (Operation *op : getSymbolOps(module)) {
    if (!chosen.contains(op))
      continue;
    Block *&block = blocks[op->getParentOp()];
    if (!block) {
      body.push_back(op->getParentOp()->cloneWithoutRegions());
      block = &body.back().getRegion(0).emplaceBlock();
    }
    block->push_back(op->clone());
  }
  return part;
}

LogicalResult DumpFilter::reportUnknown(ModuleOp module) const {
  SmallVector<StringRef> names;
  for (Operation *op : getSymbolOps(module))
    if (isa<FunctionOpInterface>(op))
      names.push_back(getSymbol(op));
  return emitError(UnknownLoc::get(module.getContext()))
         << "there is no function or kernel '" << name << "' to dump"
         << suggest(name, names);
}

/// Our own helpers, libdevice, and the C++ library.
static bool isLibrary(StringRef symbol) {
  return llvm::any_of(
      ArrayRef<StringRef>{"disc_ral_call", "disc_ral_pack", "disc_ral_linked",
                          "__nv_", "__internal_", "__clang_", "_ZSt", "_ZNSt",
                          "_ZNKSt"},
      [&](StringRef start) { return symbol.starts_with(start); });
}

std::unique_ptr<llvm::Module> DumpFilter::filter(Unit unit,
                                                 const llvm::Module &module) {
  auto found = units.find(getKey(unit));
  if (found == units.end())
    return nullptr;
  Symbols &own = found->second;
  std::string prefix = module.getModuleIdentifier() + ".";
  auto getPlainName = [&](const llvm::Function &function) {
    StringRef symbol = function.getName();
    symbol.consume_front(prefix);
    return symbol;
  };
  // PTX has fewer names than MLIR.
  if (!unit.isHost())
    for (const std::string &symbol :
         llvm::to_vector_of<std::string>(own.selected.keys()))
      own.selected.insert("kernel_" + toIdentifier(symbol));

  SetVector<const llvm::Function *> chosen;
  for (const llvm::StringSet<> *names : {&own.selected, &own.callers})
    if (chosen.empty())
      for (const llvm::Function &function : module)
        if (!function.isDeclaration() &&
            names->contains(getPlainName(function)) &&
            !isLibrary(getPlainName(function)))
          chosen.insert(&function);
  SetVector<const llvm::Function *> callers = chosen;
  for (size_t i = 0; i < callers.size(); ++i)
    for (const llvm::User *user : callers[i]->users())
      if (const auto *call = dyn_cast<llvm::CallBase>(user);
          call && callers.insert(call->getFunction()))
        own.callers.insert(getPlainName(*call->getFunction()));
  for (size_t i = 0; i < chosen.size(); ++i)
    for (const llvm::Instruction &instruction : llvm::instructions(chosen[i]))
      for (const llvm::Value *operand : instruction.operand_values())
        if (const auto *callee = dyn_cast<llvm::Function>(operand))
          chosen.insert(callee);
  chosen.remove_if([&](const llvm::Function *f) {
    return f->isDeclaration() || isLibrary(getPlainName(*f));
  });

  own.shown.clear();
  for (const llvm::Function *function : chosen)
    own.shown.insert(function->getName());
  if (chosen.empty())
    return nullptr;
  llvm::ValueToValueMapTy mapping;
  std::unique_ptr<llvm::Module> part =
      llvm::CloneModule(module, mapping, [&](const llvm::GlobalValue *value) {
        if (const auto *global = dyn_cast<llvm::GlobalVariable>(value))
          return !global->getName().contains("disc_ral_") &&
                 isa<llvm::ConstantData>(global->getInitializer()) &&
                 module.getDataLayout().getTypeAllocSize(
                     global->getValueType()) <= kMaxGlobalBytes;
        return own.shown.contains(value->getName());
      });
  for (llvm::GlobalValue *value :
       llvm::to_vector(llvm::make_pointer_range(part->global_values()))) {
    value->removeDeadConstantUsers();
    if (value->use_empty() && !own.shown.contains(value->getName()))
      value->eraseFromParent();
  }
  return part;
}

bool DumpFilter::shows(Unit unit, StringRef symbol) const {
  auto found = units.find(getKey(unit));
  return found != units.end() && found->second.shown.contains(symbol);
}

std::string DumpFilter::filterPtx(Unit unit, StringRef text) const {
  llvm::Regex heading(
      "^(\\.[a-z]+ )*\\.(entry|func) +(\\([^)]*\\) )?([^( ]+)\\(");
  std::string kept;
  bool isInside = false;
  int64_t depth = 0;
  for (StringRef line : llvm::split(text, '\n')) {
    // A file's name may have braces.
    if (line.starts_with("\t.file"))
      continue;
    if (SmallVector<StringRef> groups;
        depth == 0 && heading.match(line, &groups))
      isInside = shows(unit, groups.back());
    if (isInside)
      (kept += line) += '\n';
    depth += int64_t(line.count('{')) - int64_t(line.count('}'));
    isInside &= depth > 0 || !line.starts_with("}");
  }
  return kept;
}

std::string DumpFilter::filterIsa(Unit unit, StringRef text) const {
  if (!unit.isHost())
    return filterPtx(unit, text);
  std::string kept;
  bool isInside = false;
  for (StringRef line : llvm::split(text, '\n')) {
    if (StringRef symbol = line.split("-- Begin function ").second;
        !symbol.empty())
      isInside = shows(unit, symbol);
    if (isInside)
      (kept += line) += '\n';
    isInside &= !line.ends_with("-- End function");
  }
  return kept;
}

std::string DumpFilter::filterSass(Unit unit, StringRef text) const {
  std::string kept;
  bool isInside = false;
  for (StringRef line : llvm::split(text, '\n')) {
    if (line.starts_with("//-----"))
      isInside = shows(unit, line.split(" .text.").second.split(' ').first);
    if (isInside)
      (kept += line) += '\n';
  }
  return kept;
}
