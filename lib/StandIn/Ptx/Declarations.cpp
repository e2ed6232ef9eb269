//===- Declarations.cpp - Reads registers and variables, and places them --===//

#include "Parser.h"

#include <sys/mman.h>

using namespace ptx;

static constexpr uint64_t maxVariableBytes = uint64_t(1) << 36;
static constexpr uint64_t maxAlignment = 1 << 16;
/// Between the variables of a frame, so that an overrun reaches no other.
static constexpr uint64_t gapBytes = 64;

static uint64_t roundUp(uint64_t size, uint64_t step) {
  return (size + step - 1) / step * step;
}

Parser::Declarator Parser::parseDeclarator() {
  Declarator declarator;
  uint64_t width = 1;
  bool isPointer = false;
  while (peek().substr(0, 1) == ".") {
    std::string_view word = take().substr(1);
    if (word == "align") {
      uint64_t alignment = takeInteger();
      if (!alignment || alignment & (alignment - 1) || alignment > maxAlignment)
        fail(alignment, " is not an alignment");
      // After `.ptr`, it is about what the parameter points to.
      if (!isPointer)
        declarator.alignment = alignment;
    } else if (word == "v2" || word == "v4") {
      width = word[1] - '0';
    } else if (word == "attribute") {
      while (take() != ")")
        continue;
    } else if (std::optional<Type> type = Type::parse(word)) {
      declarator.type = *type;
      declarator.elementBytes = type->getBytes();
    } else if (word == "b128") {
      declarator.type.bits = 128;
      declarator.elementBytes = 16;
    } else if (!(isPointer |= word == "ptr")) {
      fail("the executor lacks the type '.", word, "'");
    }
  }
  if (declarator.elementBytes == 0)
    fail("'", peek(), "' has no type");
  declarator.elementBytes *= width;
  if (!declarator.alignment)
    declarator.alignment = declarator.elementBytes;
  return declarator;
}

Term Parser::parseRegister(Type type) {
  std::string_view name = take();
  if (consume("<")) {
    scope->ranges[name] = {type, takeInteger()};
    expect(">");
    return {};
  }
  Term term{Term::Register, false, uint32_t(function->registers.size())};
  function->registers.push_back(type);
  return scope->names[name] = term;
}

uint64_t Parser::parseConstant(Type type, unsigned depth) {
  if (depth > 2)
    fail("an initialiser is nested too deeply");
  auto parseInner = [&] {
    uint64_t inner = parseConstant(type, depth + 1);
    expect(")");
    return inner;
  };
  uint64_t value = 0;
  if (isAtNumber() || peek() == "-") {
    value = parseLiteral().convert(type);
    // A mask picks one byte of an address.
    if (value && consume("("))
      value = (parseInner() & value) >> __builtin_ctzll(value);
  } else if (consume("generic")) {
    expect("(");
    value = parseInner();
  } else {
    auto found = outermost.names.find(peek());
    if (found == outermost.names.end())
      fail("'", peek(), "' is not declared");
    take();
    const Term &term = found->second;
    if (term.kind == Term::Function)
      module.functions[term.index].isAddressTaken = true;
    value = term.kind == Term::Function ? functionWindow + term.index
                                        : module.variables[term.index].address;
  }
  while (consume("+") || peek() == "-")
    value += parseLiteral().value;
  return value;
}

/// `first` counts the parts that come before this one and have its size.
void Parser::parseInitialiser(const Declarator &declarator,
                              const std::vector<uint64_t> &extents, size_t axis,
                              uint64_t first, std::string &bytes) {
  if (first > module.text.size())
    fail("an initialiser leaves out too many elements");
  if (axis == extents.size()) {
    uint64_t value = parseConstant(declarator.type);
    bytes.resize((first + 1) * declarator.elementBytes);
    std::memcpy(&bytes[first * declarator.elementBytes], &value,
                std::min<size_t>(declarator.elementBytes, 8));
    return;
  }
  expect("{");
  for (uint64_t index = 0; !consume("}"); ++index) {
    if (index != 0)
      expect(",");
    if (index == extents[axis] && (axis != 0 || index != 0))
      fail("an initialiser has too many elements");
    parseInitialiser(declarator, extents, axis + 1,
                     first * extents[axis] + index, bytes);
  }
}

void Parser::allocate(Variable &variable, const std::string &bytes) {
  variable.size = std::max<uint64_t>(variable.size, bytes.size());
  size_t size = variable.size + 2 * variable.alignment + gapBytes;
  void *storage = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (storage == MAP_FAILED)
    fail("there is no memory for '", variable.name, "'");
  module.storage.emplace_back(storage,
                              [size](void *pages) { munmap(pages, size); });
  variable.address =
      alignExactly(reinterpret_cast<uintptr_t>(storage), variable.alignment);
  bytes.copy(reinterpret_cast<char *>(variable.address), bytes.size());
  module.memory[variable.address] = &variable;
}

Term Parser::parseVariable(Space space, const Declarator &declarator,
                           bool isKernelParameter) {
  Term term{Term::Variable, false, uint32_t(module.variables.size())};
  Variable &variable = module.variables.emplace_back(
      Variable{take(), space, declarator.elementBytes, declarator.alignment});
  std::vector<uint64_t> extents;
  while (consume("[")) {
    extents.push_back(peek() == "]" ? 0 : takeInteger());
    if (extents.size() > 16 ||
        __builtin_mul_overflow(variable.size, extents.back(), &variable.size) ||
        variable.size > maxVariableBytes)
      fail("'", variable.name, "' is too large");
    expect("]");
  }

  if (space == Space::Global || space == Space::Constant) {
    std::string bytes;
    if (consume("="))
      parseInitialiser(declarator, extents, 0, 0, bytes);
    allocate(variable, bytes);
  } else if (space == Space::Shared) {
    variable.isDynamic = variable.size == 0;
  } else if (!function) {
    fail("'", variable.name, "' is outside every function");
  } else if (isKernelParameter) {
    std::vector<Parameter> &all = function->signature.parameters;
    variable.address =
        roundUp(all.empty() ? 0 : all.back().offset + all.back().size,
                variable.alignment);
    all.push_back({variable.address, variable.size});
  } else {
    variable.isInFrame = true;
    function->frameAlignment =
        std::max(function->frameAlignment, 2 * variable.alignment);
    if (space == Space::Parameter) {
      variable.address = roundUp(scope->parameterBytes, variable.alignment);
      scope->parameterBytes = variable.address + variable.size;
      function->frameBytes =
          std::max(function->frameBytes, scope->parameterBytes);
    }
  }
  return scope->names[variable.name] = term;
}

bool Parser::parseDeclaration() {
  static const std::map<std::string_view, Space> spaces = {
      {".global", Space::Global},
      {".const", Space::Constant},
      {".shared", Space::Shared},
      {".local", Space::Local},
      {".param", Space::Parameter}};
  auto space = spaces.find(peek());
  if (space == spaces.end() && (!function || peek() != ".reg"))
    return false;
  take();
  Declarator declarator = parseDeclarator();
  do
    space == spaces.end() ? parseRegister(declarator.type)
                          : parseVariable(space->second, declarator);
  while (consume(","));
  expect(";");
  return true;
}

void Parser::layOutFrame(size_t firstVariable) {
  if (function->frameBytes)
    function->frame.push_back({0, function->frameBytes});
  for (size_t index = firstVariable; index < module.variables.size(); ++index) {
    Variable &variable = module.variables[index];
    if (variable.space != Space::Local)
      continue;
    variable.address =
        alignExactly(function->frameBytes + gapBytes, variable.alignment);
    function->frame.push_back({variable.address, variable.size});
    function->frameBytes = variable.address + variable.size;
    function->localBytes += variable.size;
  }
}
