//===- Names.cpp - The names of an entry's inputs and results -------------===//

#include "disc-ral/Dialect/Ral/IR/Names.h"

#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::disc_ral;

static StringAttr getName(ArrayAttr names, size_t list, size_t index) {
  if (!names || index >= cast<ArrayAttr>(names[list]).size())
    return nullptr;
  auto name = cast<StringAttr>(cast<ArrayAttr>(names[list])[index]);
  return name.empty() ? nullptr : name;
}

StringAttr disc_ral::getInputName(ArrayAttr names, size_t index) {
  return getName(names, 0, index);
}

StringAttr disc_ral::getResultName(ArrayAttr names, size_t index) {
  return getName(names, 1, index);
}

static bool isMadeUp(StringRef name) {
  return llvm::all_of(name, llvm::isDigit) ||
         (name.consume_front("arg") && !name.empty() &&
          llvm::all_of(name, llvm::isDigit));
}

void disc_ral::nameArguments(FunctionOpInterface function,
                             function_ref<StringRef(BlockArgument)> suggest) {
  llvm::SmallDenseMap<Attribute, unsigned> claims;
  SmallVector<std::pair<unsigned, StringAttr>> wanted;
  for (BlockArgument argument : function.getArguments()) {
    unsigned index = argument.getArgNumber();
    if (Attribute own = function.getArgAttr(index, kNameAttr)) {
      ++claims[own];
    } else if (StringRef name = suggest(argument);
               !isMadeUp(name) && !name.contains('\0') &&
               !isa<ContextType>(argument.getType())) {
      wanted.emplace_back(index, StringAttr::get(function.getContext(), name));
      ++claims[wanted.back().second];
    }
  }
  if (wanted.empty())
    return;
  // All at once, since each change makes the whole list anew.
  SmallVector<DictionaryAttr> all;
  function.getAllArgAttrs(all);
  for (auto [index, name] : wanted) {
    NamedAttrList attributes(all[index]);
    if (claims[name] == 1)
      attributes.set(kNameAttr, name);
    all[index] = attributes.getDictionary(function.getContext());
  }
  function.setAllArgAttrs(all);
}

/// `kind` is "input" or "result".
static LogicalResult verifyList(Operation *function, ArrayAttr names,
                                StringRef kind) {
  llvm::SmallDenseMap<Attribute, size_t> first;
  for (auto [index, attribute] : llvm::enumerate(names)) {
    auto name = dyn_cast<StringAttr>(attribute);
    if (!name || name.getValue().contains('\0'))
      return emitError(function->getLoc())
             << "the name of " << kind << " " << index
             << " must be a string without a NUL, but is " << attribute;
    auto [found, added] = first.try_emplace(name, index);
    if (!added && !name.empty())
      return emitError(function->getLoc())
             << kind << "s " << found->second << " and " << index
             << " are both called " << attribute;
  }
  return success();
}

LogicalResult disc_ral::verifyNames(Operation *entry, Attribute names) {
  auto lists = dyn_cast<ArrayAttr>(names);
  if (!lists || lists.size() != 2 ||
      !llvm::all_of(lists, llvm::IsaPred<ArrayAttr>))
    return entry->emitError() << "'" << kNamesAttr << "' must be an array of "
                              << "the inputs' names and one of the results'";
  return success(
      succeeded(verifyList(entry, cast<ArrayAttr>(lists[0]), "input")) &&
      succeeded(verifyList(entry, cast<ArrayAttr>(lists[1]), "result")));
}

FailureOr<ArrayAttr> disc_ral::takeNames(FunctionOpInterface function) {
  nameArguments(function, [](BlockArgument argument) {
    auto named = dyn_cast<NameLoc>(argument.getLoc());
    return named ? named.getName().getValue() : "";
  });
  if (!function.getArgAttrsAttr() && !function.getResAttrsAttr())
    return ArrayAttr();

  Builder b(function);
  bool hasNames = false;
  auto take = [&](MutableArrayRef<DictionaryAttr> all, TypeRange types) {
    SmallVector<Attribute> names;
    for (auto [dictionary, type] : llvm::zip_equal(all, types)) {
      NamedAttrList attributes(dictionary);
      Attribute name = attributes.erase(kNameAttr);
      dictionary = attributes.getDictionary(b.getContext());
      hasNames |= bool(name);
      if (!isa<ContextType>(type))
        names.push_back(name ? name : b.getStringAttr(""));
    }
    return b.getArrayAttr(names);
  };
  SmallVector<DictionaryAttr> arguments, results;
  function.getAllArgAttrs(arguments);
  function.getAllResultAttrs(results);
  ArrayAttr names =
      b.getArrayAttr({take(arguments, function.getArgumentTypes()),
                      take(results, function.getResultTypes())});
  if (failed(verifyNames(function, names)))
    return failure();
  function.setAllArgAttrs(arguments);
  function.setAllResultAttrs(results);
  return hasNames ? names : nullptr;
}
