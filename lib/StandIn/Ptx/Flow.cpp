//===- Flow.cpp - What follows from a function's control flow -------------===//

#include "Program.h"

#include <algorithm>

using namespace ptx;

bool ptx::endsBlock(const Statement &statement) {
  std::string_view name = getMnemonic(statement);
  return name == "bra" || name == "brx" || name == "ret" || name == "exit" ||
         name == "trap";
}

static bool writesFirstOperand(const Statement &statement) {
  std::string_view name = getMnemonic(statement);
  return !statement.guard && !statement.operands.empty() &&
         statement.operands[0].kind != Term::Address && name != "bar" &&
         name != "barrier" && name != "brx" && name != "call" &&
         name != "nanosleep" && name != "stackrestore";
}

/// PTX has a register for each result. Those that live within one basic block
/// share slots, so that a warp's registers stay in the cache.
void ptx::assignRegisters(Routine &routine) {
  const Function &function = *routine.function;
  struct Life {
    size_t block = 0, last = 0;
    bool isLasting = false;
  };
  std::vector<Life> lives(function.registers.size());
  size_t block = 1;
  for (size_t at = 0; at < function.body.size(); ++at) {
    const Statement &statement = function.body[at];
    block += statement.hasLabel;
    bool isWritten = false;
    auto mention = [&](const Term &term) {
      if (term.kind != Term::Register)
        return;
      Life &life = lives[term.index];
      life.isLasting |= life.block ? life.block != block : !isWritten;
      life.block = block;
      life.last = at;
    };
    for (size_t index = statement.operands.size(); index-- > 0;) {
      isWritten = index == 0 && writesFirstOperand(statement);
      walk(statement.operands[index], mention);
    }
    block += endsBlock(statement);
  }
  for (const auto *terms : {&function.results, &function.parameters})
    for (const Term &term : *terms)
      if (term.kind == Term::Register)
        lives[term.index].isLasting = true;

  std::vector<uint32_t> &slots = routine.slots;
  slots.resize(lives.size());
  for (size_t index = 0; index < lives.size(); ++index) {
    if (function.registers[index].kind == Type::Predicate)
      slots[index] = routine.numFlags++;
    else if (lives[index].isLasting)
      slots[index] = routine.numValues++;
  }
  routine.numLasting = routine.numValues;

  std::vector<uint32_t> unused;
  for (size_t at = 0; at < function.body.size(); ++at) {
    std::vector<uint32_t> ended;
    walkTerms(function.body[at], [&](const Term &term) {
      if (term.kind != Term::Register || lives[term.index].isLasting ||
          function.registers[term.index].kind == Type::Predicate)
        return;
      uint32_t &slot = slots[term.index];
      if (!slot && unused.empty()) {
        slot = routine.numValues++;
      } else if (!slot) {
        slot = unused.back();
        unused.pop_back();
      }
      if (lives[term.index].last == at &&
          std::find(ended.begin(), ended.end(), slot) == ended.end())
        ended.push_back(slot);
    });
    unused.insert(unused.end(), ended.begin(), ended.end());
  }
}

/// Finds each statement's immediate post-dominator.
std::vector<uint32_t> ptx::findJoins(const Function &function) {
  const std::vector<Statement> &body = function.body;
  uint32_t end = body.size();
  std::vector<std::vector<uint32_t>> after(end + 1), before(end + 1);
  for (uint32_t at = 0; at < end; ++at) {
    std::vector<uint32_t> &next = after[at];
    if (body[at].guard || !endsBlock(body[at]))
      next.push_back(at + 1);
    walkTerms(body[at], [&](const Term &term) {
      if (term.kind == Term::Label)
        next.push_back(term.index);
    });
    if (next.empty() || (getMnemonic(body[at]) == "ret" && !function.isEntry))
      next.push_back(end);
    for (uint32_t successor : next)
      before[successor].push_back(at);
  }

  // Numbers the statements in post-order, going backwards from the end.
  constexpr uint32_t none = UINT32_MAX;
  std::vector<uint32_t> order, number(end + 1, none), stack = {end};
  for (number[end] = 0; !stack.empty();) {
    uint32_t at = stack.back();
    if (before[at].empty()) {
      number[at] = order.size();
      order.push_back(at);
      stack.pop_back();
      continue;
    }
    uint32_t predecessor = before[at].back();
    before[at].pop_back();
    if (number[predecessor] == none) {
      number[predecessor] = 0;
      stack.push_back(predecessor);
    }
  }

  std::vector<uint32_t> joins(end + 1, none);
  joins[end] = end;
  for (bool hasChanged = true; hasChanged;) {
    hasChanged = false;
    for (auto at = order.rbegin() + 1; at != order.rend(); ++at) {
      uint32_t join = none;
      for (uint32_t other : after[*at]) {
        if (joins[other] == none)
          continue;
        if (join == none)
          join = other;
        while (join != other) {
          uint32_t &lower = number[join] < number[other] ? join : other;
          lower = joins[lower];
        }
      }
      hasChanged |= joins[*at] != join;
      joins[*at] = join;
    }
  }
  for (uint32_t &join : joins)
    join = join >= end ? 0 : join;
  return joins;
}
