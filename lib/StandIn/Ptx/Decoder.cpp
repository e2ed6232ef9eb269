//===- Decoder.cpp - Reads a statement's modifiers and operands -----------===//

#include "Decoder.h"

#include <algorithm>

using namespace ptx;

Decoder::Decoder(Linker &linker, const Routine &routine,
                 Instruction &instruction)
    : linker(linker), routine(routine), instruction(instruction) {
  std::string_view rest = instruction.statement->opcode;
  for (size_t dot; (dot = rest.find('.')) != rest.npos;) {
    rest.remove_prefix(dot + 1);
    modifiers.push_back(rest.substr(0, rest.find('.')));
  }
}

int Decoder::takeOneOf(std::initializer_list<std::string_view> choices) {
  auto found = std::find_first_of(modifiers.begin(), modifiers.end(),
                                  choices.begin(), choices.end());
  if (found == modifiers.end())
    return -1;
  int index =
      std::find(choices.begin(), choices.end(), *found) - choices.begin();
  modifiers.erase(found);
  return index;
}

bool Decoder::take(std::string_view modifier) {
  return takeOneOf({modifier}) == 0;
}

void Decoder::ignore(std::initializer_list<std::string_view> choices) {
  while (takeOneOf(choices) >= 0)
    continue;
}

void Decoder::ignoreHints() {
  ignore({"weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "sc",
          "cta", "cluster", "gpu", "sys", "nc", "ca", "cg", "cs", "lu", "cv",
          "wb", "wt"});
  while (!takePrefixed("L1::").empty() || !takePrefixed("L2::").empty())
    continue;
}

std::string_view Decoder::takePrefixed(std::string_view prefix) {
  for (std::string_view modifier : modifiers) {
    if (modifier.substr(0, prefix.size()) == prefix) {
      take(modifier);
      return modifier;
    }
  }
  return {};
}

Type Decoder::peekType() const {
  for (std::string_view modifier : modifiers)
    if (std::optional<Type> type = Type::parse(modifier))
      return *type;
  throw Unsupported();
}

Type Decoder::takeType() {
  Type type = peekType();
  modifiers.erase(
      std::find_if(modifiers.begin(), modifiers.end(), Type::parse));
  return type;
}

std::optional<Rounding> Decoder::takeRounding() {
  int index = takeOneOf({"rn", "rz", "rm", "rp", "rna"});
  return index < 0 ? std::nullopt : std::optional(Rounding(index));
}

Space Decoder::takeSpace() {
  if (takeOneOf({"shared::cta", "shared::cluster"}) >= 0)
    return Space::Shared;
  if (takeOneOf({"param::entry", "param::func"}) >= 0)
    return Space::Parameter;
  return Space(1 + takeOneOf({"global", "const", "shared", "local", "param"}));
}

const Term &Decoder::operator[](size_t index) const {
  require(index < size());
  return instruction.statement->operands[index];
}

std::vector<Term> Decoder::itemsOf(size_t index) const {
  const Term &term = (*this)[index];
  if (term.kind == Term::List || term.kind == Term::Pair)
    return term.items;
  return {term};
}

const Variable *Decoder::findVariable(const Term &term) const {
  return term.kind == Term::Variable
             ? &linker.program.module->variables[term.index]
             : nullptr;
}

Value Decoder::source(const Term &term, Type type) {
  switch (term.kind) {
  case Term::Register:
    require(!term.value);
    return result(term);
  case Term::Integer:
  case Term::Single:
  case Term::Double:
    return linker.getConstant(term.convert(type));
  case Term::Function:
    return linker.getConstant(functionWindow + term.index);
  case Term::Variable: {
    Address at = address(term, findVariable(term)->space);
    require(!findVariable(term)->isInFrame);
    return linker.getConstant(at.offset);
  }
  case Term::List:
    require(term.items.size() == 1);
    return source(term.items[0], type);
  default:
    std::optional<Value> special = linker.getSpecial(term.name);
    require(special.has_value());
    return *special;
  }
}

Value Decoder::result(const Term &term) const {
  if (term.kind == Term::Pair ||
      (term.kind == Term::List && term.items.size() == 1))
    return result(term.items[0]);
  if (term.name == "_")
    return sink;
  require(term.kind == Term::Register &&
          routine.function->registers[term.index].kind != Type::Predicate);
  return {Value::Frame, routine.slots[term.index]};
}

std::vector<Value> Decoder::sources(size_t index, Type type) {
  std::vector<Value> values;
  for (const Term &term : itemsOf(index))
    values.push_back(source(term, type));
  return values;
}

std::vector<Value> Decoder::results(size_t index) const {
  std::vector<Value> values;
  for (const Term &term : itemsOf(index))
    values.push_back(result(term));
  return values;
}

Flag Decoder::flag(const Term &term) const {
  if (term.kind == Term::Integer)
    return term.value ? always : Flag();
  Flag found = resultFlag(term);
  found.inversion = term.isNegated ? allLanes : 0;
  return found;
}

Flag Decoder::resultFlag(const Term &term) const {
  if (term.kind == Term::Pair)
    return resultFlag(term.items[0]);
  if (term.name == "_")
    return flagSink;
  require(term.kind == Term::Register &&
          routine.function->registers[term.index].kind == Type::Predicate);
  return {routine.slots[term.index]};
}

Flag Decoder::secondResultFlag() const {
  const Term &term = (*this)[0];
  return term.kind == Term::Pair ? resultFlag(term.items[1]) : flagSink;
}

uint64_t Decoder::integer(size_t index) const {
  require((*this)[index].kind == Term::Integer);
  return (*this)[index].value;
}

Address Decoder::address(const Term &term, Space space) {
  if (term.kind == Term::Address) {
    require(term.items.size() == 1);
    return address(term.items[0], space);
  }
  if (term.kind == Term::Register)
    return {result(term), term.value,
            lowBits(routine.function->registers[term.index].bits)};
  const Variable *variable = findVariable(term);
  if (!variable)
    return {source(term)};

  Address at{variable->isInFrame ? framePointer : linker.getConstant(0),
             variable->address + term.value};
  bool isOwn =
      variable->space == Space::Local || variable->space == Space::Parameter;
  if (variable->space == Space::Shared)
    at.offset += linker.getSharedAddress(*variable);
  else if (isOwn && !variable->isInFrame)
    at.offset += kernelParameters;
  if (space == Space::Generic)
    at.offset += variable->space == Space::Shared ? sharedWindow
                 : isOwn                          ? localWindow
                                                  : 0;
  return at;
}
