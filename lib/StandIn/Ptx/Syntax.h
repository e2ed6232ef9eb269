//===- Syntax.h - A parsed module -------------------------------*- C++ -*-===//

#ifndef DISC_RAL_STANDIN_PTX_SYNTAX_H
#define DISC_RAL_STANDIN_PTX_SYNTAX_H

#include "Executor.h"
#include "Types.h"

#include <deque>

namespace ptx {

enum class Space { Generic, Global, Constant, Shared, Local, Parameter };

/// The first address from `start` on that has `alignment`, and no more.
inline uint64_t alignExactly(uint64_t start, uint64_t alignment) {
  return start + ((alignment - start) & (2 * alignment - 1));
}

/// An operand, or a part of one.
struct Term {
  enum Kind {
    /// Declared nowhere, as special registers and `_` are.
    Name,
    /// For these, `index` is into the function's or the module's list.
    Register,
    Variable,
    Function,
    /// `index` is that of its statement.
    Label,
    /// For these, `value` has the bits.
    Integer,
    Single,
    Double,
    /// `[items[0]]`
    Address,
    /// In braces or parentheses, or a list of branch targets.
    List,
    /// `items[0]|items[1]`
    Pair,
  };

  /// A literal's bits as a `type`.
  uint64_t convert(Type type) const;

  Kind kind = Name;
  bool isNegated = false;
  uint32_t index = 0;
  /// Of a symbol, what is added to it.
  uint64_t value = 0;
  std::string_view name = {};
  std::vector<Term> items = {};
};

/// The number of a file, a line and a column.
using Position = std::array<unsigned, 3>;

struct SourceLine {
  /// `outermost` differs if the code was inlined, and is then the first call.
  Position own = {}, outermost = {};
};

struct Statement {
  std::string_view opcode;
  std::optional<Term> guard;
  std::vector<Term> operands;
  unsigned ptxLine = 0;
  SourceLine source;
  bool hasLabel = false;
};

struct Variable {
  std::string_view name;
  Space space = Space::Global;
  uint64_t size = 0, alignment = 1;
  /// Whether it is the shared array that a launch gives its size.
  bool isDynamic = false;
  /// Whether `address` counts from the start of its function's frame. If not,
  /// a parameter's counts from the kernel's first. A shared variable has none
  /// until it is linked into a kernel.
  bool isInFrame = false;
  uint64_t address = 0;
};

struct Function {
  std::string_view name;
  bool isEntry = false, hasBody = false, isAddressTaken = false;
  std::vector<Term> results, parameters;
  std::vector<Type> registers;
  std::vector<Statement> body;
  Signature signature;

  /// A frame holds the `.param` variables, and then the `.local` ones.
  std::vector<Extent> frame;
  uint64_t frameBytes = 0, frameAlignment = 16, localBytes = 0;
};

/// A function's address is this plus its index.
inline constexpr uint64_t functionWindow = uint64_t(0x59) << 56;

struct Module {
  std::string text;
  Target target;
  std::map<unsigned, std::string> files;
  std::deque<Variable> variables;
  std::deque<Function> functions;
  std::map<std::string_view, const Function *> entries;
  /// The global and constant variables, by their addresses.
  std::map<uint64_t, const Variable *> memory;
  std::vector<std::shared_ptr<void>> storage;
};

/// Calls `visit` on `term` and on all that is in it.
template <typename T, typename Visit>
void walk(T &term, const Visit &visit) {
  visit(term);
  for (T &item : term.items)
    walk(item, visit);
}

template <typename S, typename Visit>
void walkTerms(S &statement, const Visit &visit) {
  if (statement.guard)
    visit(*statement.guard);
  for (auto &operand : statement.operands)
    walk(operand, visit);
}

/// An opcode without its modifiers.
inline std::string_view getMnemonic(const Statement &statement) {
  return statement.opcode.substr(0, statement.opcode.find('.'));
}

} // namespace ptx

#endif // DISC_RAL_STANDIN_PTX_SYNTAX_H
