//===- HeaderNames.cpp - The identifiers in a bundle's C header -----------===//

#include "HeaderNames.h"

#include "disc-ral-c/module.h"
#include "disc-ral/Support/Symbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Whether C, C++ or our own headers may have `name` already.
static bool isReserved(StringRef name) {
  // What the headers that ours includes may define.
  static const llvm::Regex standard(
      "^((U?INT(MAX|PTR|(_LEAST|_FAST)?[0-9]+)|PTRDIFF|R?SIZE|SIG_ATOMIC|WCHAR|"
      "WINT)_(MIN|MAX|WIDTH|C)|(sig|str)[a-z]+_([lr]|np)|explicit_bzero|"
      "memset_explicit|va_list|_[A-Z][A-Z0-9_]*)$");
  return standard.match(name) || name.ends_with("_DISC_RAL_BUNDLE_H") ||
         name.starts_with_insensitive("disc_ral_") || name.ends_with("_t") ||
         name.ends_with("_" DISC_RAL_MODULE_SYMBOL) ||
         llvm::is_contained({"and_eq", "co_await", "co_return", "co_yield",
                             "const_cast", "contract_assert", "dynamic_cast",
                             "not_eq", "or_eq", "reinterpret_cast",
                             "static_assert", "static_cast", "thread_local",
                             "typeof_unqual", "xor_eq"},
                            name);
}

/// The same for a parameter, which unlike a function may be a single word.
static bool isReservedWord(StringRef name) {
  static const llvm::StringSet<> words(
      llvm::from_range,
      llvm::split(
          // The keywords of C, C++ and their GNU dialects.
          "alignas alignof and asm auto bitand bitor bool break case catch "
          "char "
          "class compl concept const consteval constexpr constinit continue "
          "decltype default delete do double else enum explicit export extern "
          "false float for friend goto if inline int long mutable namespace "
          "new "
          "noexcept not nullptr operator or private protected public register "
          "requires restrict return short signed sizeof static struct switch "
          "template this throw true try typedef typeid typename typeof union "
          "unsigned using virtual void volatile while xor "
          // Macros that compilers and the standard headers have.
          "I L_tmpnam P_tmpdir complex errno i386 imaginary linux "
          "math_errhandling mips noreturn sparc stderr stdin stdout unix "
          // What the function itself uses.
          "execution memcpy",
          ' '));
  // POSIX lets its headers define the fields of these structures as macros.
  static const llvm::Regex fields(
      "^((sa|si|sigev|sched|ifa|ifc|ifr|s6)_.*|st_[acm]time|h_addr|h_errno|"
      "d_fileno)$");
  // Any header may have a macro in capitals.
  return isReserved(name) || words.contains(name) || fields.match(name) ||
         (name.size() > 1 && llvm::none_of(name, llvm::isLower));
}

/// Takes `base`, or if that is taken, `base` with a number.
static std::string claimUnused(llvm::StringSet<> &taken,
                               const std::string &base) {
  std::string name = base;
  for (unsigned number = 2; !taken.insert(name).second; ++number)
    name = base + "_" + std::to_string(number);
  return name;
}

/// Makes each of `wanted` safe and different from the others. One that is safe
/// as it stands has the first claim.
static SmallVector<std::string>
claimAll(llvm::StringSet<> &taken, ArrayRef<std::string> wanted,
         function_ref<std::string(StringRef)> makeSafe) {
  SmallVector<std::string> names(wanted.size());
  for (bool isPlain : {true, false})
    for (auto [own, name] : llvm::zip_equal(wanted, names))
      if (std::string safe = makeSafe(own);
          !own.empty() && (safe == own) == isPlain)
        name = claimUnused(taken, safe);
  return names;
}

static std::string getFunctionName(StringRef wanted) {
  std::string name = toIdentifier(wanted);
  return isReserved(name) ? name + "_" : name;
}

FunctionNames::FunctionNames(StringRef prefix, ArrayRef<EntryFacts> entries) {
  SmallVector<std::string> wanted;
  for (const EntryFacts &entry : entries)
    wanted.push_back((prefix + "_" + entry.name).str());
  plain = claimAll(taken, wanted, getFunctionName);
}

std::string FunctionNames::claim(size_t index, StringRef suffix) {
  return suffix.empty()
             ? plain[index]
             : claimUnused(taken, getFunctionName(plain[index] + suffix.str()));
}

static std::string getParameterName(StringRef wanted) {
  std::string name;
  for (char letter : wanted)
    if (llvm::isAlnum(letter) || !StringRef(name).ends_with("_"))
      name += llvm::isAlnum(letter) ? letter : '_';
  // What starts with an underscore may be the compiler's.
  if (name.empty() || !llvm::isAlpha(name[0]))
    name.insert(0, "v");
  return isReservedWord(name) ? name + "_" : name;
}

SmallVector<std::string> disc_ral::getParameterNames(const EntryFacts &entry) {
  llvm::StringSet<> taken;
  SmallVector<std::string> names =
      claimAll(taken, entry.valueNames, getParameterName);
  size_t numInputs = entry.type.getNumInputs();
  for (auto [index, name] : llvm::enumerate(names))
    if (name.empty())
      name = claimUnused(taken,
                         index < numInputs
                             ? "input" + std::to_string(index)
                             : "result" + std::to_string(index - numInputs));
  return names;
}
