//===- Parser.cpp - Reads functions and their statements ------------------===//

#include "Parser.h"

#include <charconv>

using namespace ptx;

static constexpr unsigned maxNesting = 8;

uint64_t Term::convert(Type type) const {
  if (kind == Integer || !type.isFloat() ||
      type.is(kind == Single ? f32Format : f64Format))
    return value;
  return type.format->encode(kind == Single ? as<float>(value)
                                            : as<double>(value));
}

Term Parser::parseLiteral() {
  bool isNegative = consume("-");
  std::string_view word = peek();
  Term term{Term::Integer};
  char letter = word.size() > 2 && word[0] == '0' ? word[1] | 32 : 0;
  const char *end = word.data() + word.size();
  if (letter == 'f' || letter == 'd') {
    term.kind = letter == 'f' ? Term::Single : Term::Double;
    if (std::from_chars(&word[2], end, term.value, 16).ptr != end)
      fail("'", word, "' is not a number");
  } else if (letter != 'x' && word.find_first_of(".eE") != word.npos) {
    double value = 0;
    if (std::from_chars(end - word.size(), end, value).ptr != end)
      fail("'", word, "' is not a number");
    term = {Term::Double, false, 0, bitsOf(value)};
  } else {
    term.value = isNegative ? -takeInteger() : takeInteger();
    return term;
  }
  take();
  term.value ^= uint64_t(isNegative) << (term.kind == Term::Single ? 31 : 63);
  return term;
}

Term Parser::parseTerm(unsigned depth) {
  if (depth > maxNesting)
    fail("an operand is nested too deeply");
  Term term;
  std::string_view open = peek();
  if (consume("[") || consume("{") || consume("(")) {
    term.kind = open == "[" ? Term::Address : Term::List;
    std::string_view close = open == "[" ? "]" : open == "{" ? "}" : ")";
    while (!consume(close)) {
      if (!term.items.empty())
        expect(",");
      term.items.push_back(parseTerm(depth + 1));
    }
  } else if (isAtNumber() || open == "-") {
    term = parseLiteral();
  } else {
    term.isNegated = consume("!");
    term.name = take();
    if (term.name == "WARP_SZ")
      term = {Term::Integer, false, 0, 32};
  }
  while (consume("+") || peek() == "-")
    term.value += parseLiteral().value;
  if (!consume("|"))
    return term;
  return {Term::Pair, false, 0, 0, {}, {term, parseTerm(depth + 1)}};
}

void Parser::resolve(Term &term, Scope *from) {
  if (term.kind != Term::Name)
    return;
  size_t digits = term.name.find_last_not_of("0123456789") + 1;
  for (; from; from = from->parent) {
    auto found = from->names.find(term.name);
    // A range's prefix may itself end with digits.
    for (size_t split = digits;
         found == from->names.end() && split < term.name.size(); ++split) {
      auto range = from->ranges.find(term.name.substr(0, split));
      uint64_t number = UINT64_MAX;
      std::from_chars(&term.name[split], &term.name.back() + 1, number);
      if (range == from->ranges.end() || number >= range->second.second)
        continue;
      Term made{Term::Register, false, uint32_t(function->registers.size())};
      function->registers.push_back(range->second.first);
      found = from->names.emplace(term.name, made).first;
    }
    if (found == from->names.end())
      continue;
    term.kind = found->second.kind;
    term.index = found->second.index;
    term.items = found->second.items;
    return;
  }
}

void Parser::parseLocation() {
  auto parsePosition = [&] {
    Position position;
    for (unsigned &number : position)
      number = takeInteger();
    return position;
  };
  Position own = parsePosition(), outermost = own;
  while (consume(",")) {
    if (take() == "inlined_at") {
      Position call = parsePosition();
      outermost = callers.emplace(call, call).first->second;
    } else {
      parseTerm();
    }
  }
  callers[own] = outermost;
  // The optimiser gives line 0 to code that it merges or moves.
  if (own[1] != 0)
    source = {own, outermost};
}

void Parser::parseLabel(std::string_view name) {
  if (consume(".callprototype") || consume(".calltargets")) {
    while (take() != ";")
      continue;
  } else if (consume(".branchtargets")) {
    Term &targets = scope->names[name] = {Term::List};
    do
      targets.items.push_back(parseTerm());
    while (consume(","));
    expect(";");
  } else {
    scope->names[name] = {Term::Label, false, uint32_t(function->body.size())};
    hasLabel = true;
  }
}

void Parser::parseStatement(std::optional<Term> guard,
                            std::string_view opcode) {
  Statement statement{opcode,    std::move(guard), {},
                      getLine(), source,           hasLabel};
  hasLabel = false;
  while (!consume(";")) {
    if (!statement.operands.empty())
      expect(",");
    statement.operands.push_back(parseTerm());
  }
  function->body.push_back(std::move(statement));
  statementScopes.push_back(scope);
}

void Parser::parseBody() {
  function->hasBody = true;
  for (Scope *around = scope->parent; scope != around;) {
    if (consume("{")) {
      scope = &scopes.emplace_back(Scope{scope, {}, {}, scope->parameterBytes});
    } else if (consume("}")) {
      scope = scope->parent;
    } else if (consume(".loc")) {
      parseLocation();
    } else if (consume(".pragma")) {
      while (take() != ";")
        continue;
    } else if (consume("@")) {
      Term guard;
      guard.isNegated = consume("!");
      guard.name = take();
      parseStatement(guard, take());
    } else if (!consume(";") && !parseDeclaration()) {
      std::string_view word = take();
      if (consume(":"))
        parseLabel(word);
      else
        parseStatement(std::nullopt, word);
    }
  }
  // Control may run off the end.
  function->body.push_back({"ret", {}, {}, getLine(), source, hasLabel});
  for (size_t index = 0; index < statementScopes.size(); ++index)
    walkTerms(function->body[index], [&](Term &term) {
      resolve(term, statementScopes[index]);
      if (term.kind == Term::Function &&
          getMnemonic(function->body[index]) != "call")
        module.functions[term.index].isAddressTaken = true;
    });
}

std::vector<Term> Parser::parseParameters() {
  std::vector<Term> terms;
  if (!consume("("))
    return terms;
  while (!consume(")")) {
    if (!terms.empty())
      expect(",");
    if (!function->isEntry && consume(".reg")) {
      terms.push_back(parseRegister(parseDeclarator().type));
      continue;
    }
    expect(".param");
    terms.push_back(
        parseVariable(Space::Parameter, parseDeclarator(), function->isEntry));
  }
  return terms;
}

Dim3 Parser::parseSizes() {
  Dim3 sizes = {uint32_t(takeInteger()), 1, 1};
  for (size_t axis = 1; axis < 3 && consume(","); ++axis)
    sizes[axis] = takeInteger();
  return sizes;
}

void Parser::parseTuning() {
  Signature &signature = function->signature;
  while (peek() != "{" && peek() != ";") {
    if (consume(".reqntid")) {
      signature.requiredBlock = parseSizes();
    } else if (consume(".reqnctapercluster")) {
      signature.requiredCluster = parseSizes();
    } else if (consume(".maxntid")) {
      Dim3 block = parseSizes();
      signature.maxThreads = size_t(block[0]) * block[1] * block[2];
    } else if (take() == ".pragma") {
      while (take() != ";")
        continue;
    }
  }
}

void Parser::parseFunction(bool isEntry) {
  Function read;
  read.isEntry = isEntry;
  function = &read;
  scope = &scopes.emplace_back(Scope{&outermost});
  size_t firstVariable = module.variables.size();
  read.results = parseParameters();
  read.name = take();
  auto [named, isNew] = outermost.names.emplace(
      read.name,
      Term{Term::Function, false, uint32_t(module.functions.size())});
  if (named->second.kind != Term::Function)
    fail("'", read.name, "' is declared twice");
  Function &slot = isNew ? module.functions.emplace_back()
                         : module.functions[named->second.index];
  read.parameters = parseParameters();
  parseTuning();
  if (take() == "{")
    parseBody();
  layOutFrame(firstVariable);
  read.isAddressTaken = slot.isAddressTaken;
  if (!slot.hasBody)
    slot = std::move(read);
  if (slot.isEntry && slot.hasBody)
    module.entries[slot.name] = &slot;

  scope = &outermost;
  scopes.clear();
  statementScopes.clear();
  function = nullptr;
  source = {};
  hasLabel = false;
}

void Parser::parseModule() {
  expect(".version");
  take();
  expect(".target");
  std::string_view target = peek();
  if (target.substr(0, 3) != "sm_" || target.size() < 5)
    fail("'", target, "' is not an architecture");
  const char *end = &target.back() + 1;
  if (std::from_chars(&target[3], end, module.target.arch).ptr != end)
    module.target.suffix = target.back();
  do
    take();
  while (consume(","));

  while (!peek().empty()) {
    if (consume(".address_size")) {
      expect("64");
    } else if (consume(".file")) {
      unsigned number = takeInteger();
      module.files[number] = takeString();
      while (consume(","))
        take();
    } else if (consume(".section")) {
      while (take() != "}")
        continue;
    } else if (consume(".pragma")) {
      while (take() != ";")
        continue;
    } else if (consume(".entry")) {
      parseFunction(/*isEntry=*/true);
    } else if (consume(".func")) {
      parseFunction(/*isEntry=*/false);
    } else if (!consume(".visible") && !consume(".extern") &&
               !consume(".weak") && !consume(".common") &&
               !parseDeclaration()) {
      fail("the executor lacks the directive '", peek(), "'");
    }
  }
}

std::shared_ptr<Module> ptx::parse(std::string text) {
  auto module = std::make_shared<Module>();
  module->text = std::move(text);
  Parser(*module).parseModule();
  return module;
}

Target ptx::getTarget(const Module &module) { return module.target; }
