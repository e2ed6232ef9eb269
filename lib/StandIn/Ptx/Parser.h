//===- Parser.h - Reads a module --------------------------------*- C++ -*-===//

#ifndef DISC_RAL_STANDIN_PTX_PARSER_H
#define DISC_RAL_STANDIN_PTX_PARSER_H

#include "Lexer.h"
#include "Syntax.h"

#include <unordered_map>

namespace ptx {

class Parser : Lexer {
public:
  explicit Parser(Module &module) : Lexer(module.text), module(module) {}
  void parseModule();

private:
  struct Scope {
    Scope *parent = nullptr;
    std::unordered_map<std::string_view, Term> names = {};
    /// What `.reg .b32 %r<9>` declares, by its prefix.
    std::map<std::string_view, std::pair<Type, uint64_t>> ranges = {};
    uint64_t parameterBytes = 0;
  };

  struct Declarator {
    Type type;
    uint64_t elementBytes = 0, alignment = 0;
  };

  // Parser.cpp
  void parseFunction(bool isEntry);
  std::vector<Term> parseParameters();
  void parseTuning();
  Dim3 parseSizes();
  void parseBody();
  void parseLabel(std::string_view name);
  void parseStatement(std::optional<Term> guard, std::string_view opcode);
  void parseLocation();
  Term parseTerm(unsigned depth = 0);
  Term parseLiteral();
  void resolve(Term &term, Scope *from);

  // Declarations.cpp
  Declarator parseDeclarator();
  Term parseRegister(Type type);
  Term parseVariable(Space space, const Declarator &declarator,
                     bool isKernelParameter = false);
  /// Parses a whole declaration, if one is next.
  bool parseDeclaration();
  void parseInitialiser(const Declarator &declarator,
                        const std::vector<uint64_t> &extents, size_t axis,
                        uint64_t first, std::string &bytes);
  uint64_t parseConstant(Type type, unsigned depth = 0);
  void allocate(Variable &variable, const std::string &bytes);
  void layOutFrame(size_t firstVariable);

  Module &module;
  Scope outermost;
  /// The rest is about the function that is being read.
  std::deque<Scope> scopes;
  Scope *scope = &outermost;
  Function *function = nullptr;
  std::vector<Scope *> statementScopes;
  SourceLine source;
  /// For each position, where its code was last inlined in the end.
  std::map<Position, Position> callers;
  bool hasLabel = false;
};

} // namespace ptx

#endif // DISC_RAL_STANDIN_PTX_PARSER_H
