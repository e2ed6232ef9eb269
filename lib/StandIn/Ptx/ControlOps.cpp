//===- ControlOps.cpp - Branches, calls and the ends of threads -----------===//

#include "Access.h"
#include "Decoder.h"

using namespace ptx;

static uint32_t getTarget(const Decoder &d, const Term &label) {
  require(label.kind == Term::Label);
  return d.routine.start + label.index;
}

/// Sends the lanes that agree with the first on `choice` on, by `go`. The rest
/// become another path, which runs the instruction again.
template <typename Go>
static void diverge(Warp &warp, Value choice, uint64_t mask, const Go &go) {
  const Lanes &values = warp[choice];
  Mask lanes = warp.path->lanes, others = 0;
  uint64_t chosen = values[firstLane(lanes)] & mask;
  forEachLane(lanes, [&](unsigned lane) {
    others |= Mask((values[lane] & mask) != chosen) << lane;
  });
  if (others)
    warp.split(*warp.path, others);
  go(chosen);
}

static Handler decodeBra(Decoder &d) {
  d.ignore({"uni"});
  d.instruction.kind = Instruction::Branch;
  return [target = getTarget(d, d[0])](Warp &warp, Mask) {
    warp.path->pc = target;
  };
}

static Handler decodeBrx(Decoder &d) {
  d.ignore({"idx", "uni"});
  d.instruction.kind = Instruction::Branch;
  std::vector<uint32_t> targets;
  for (const Term &label : d.itemsOf(1))
    targets.push_back(getTarget(d, label));
  return [=, choice = d.source(0)](Warp &warp, Mask lanes) {
    diverge(warp, choice, UINT32_MAX, [&](uint64_t index) {
      if (index >= targets.size())
        fail(Fault::Instruction, firstLane(lanes), "there is no target ",
             index);
      warp.path->pc = targets[index];
    });
  };
}

namespace {
/// Where one side of a call has an argument or a result.
struct Slot {
  /// Of a `.param` variable, which is at `offset` in the frame. Zero for a
  /// register or a constant.
  uint64_t size = 0, offset = 0;
  Value value = sink;
};
} // namespace

static Slot findSlot(const Module &module, const Routine &routine,
                     const Term &term) {
  if (term.kind == Term::Register)
    return {0, 0, {Value::Frame, routine.slots[term.index]}};
  const Variable &variable = module.variables[term.index];
  return {variable.size, variable.address};
}

static std::vector<Slot> findSlots(const Module &module, const Routine &routine,
                                   const std::vector<Term> &terms) {
  std::vector<Slot> slots;
  slots.reserve(terms.size());
  for (const Term &term : terms)
    slots.push_back(findSlot(module, routine, term));
  return slots;
}

static std::vector<Slot> decodeSlots(Decoder &d, const Term &list) {
  std::vector<Slot> slots;
  for (const Term &term : list.items) {
    const Variable *variable = d.findVariable(term);
    slots.push_back(variable && variable->space == Space::Parameter &&
                            variable->isInFrame
                        ? Slot{variable->size, variable->address}
                        : Slot{0, 0, d.source(term)});
  }
  return slots;
}

static std::pair<char *, size_t> view(Warp &warp, unsigned lane,
                                      const Slot &slot) {
  if (!slot.size)
    return {reinterpret_cast<char *>(&warp[slot.value][lane]), 8};
  return {&warp.stacks[lane].bytes[warp[framePointer][lane] + slot.offset],
          slot.size};
}

/// Takes values from one frame, has `switchFrame` leave it, and puts them in
/// the other.
template <typename SwitchFrame>
static void pass(Warp &warp, const std::vector<Slot> &from,
                 const std::vector<Slot> &to, const SwitchFrame &switchFrame) {
  Mask lanes = warp.path->lanes;
  if (from.size() != to.size())
    fail(Fault::Instruction, firstLane(lanes), "the call passes ", from.size(),
         " values where ", to.size(), " are taken");
  std::vector<std::string> values;
  forEachLane(lanes, [&](unsigned lane) {
    for (const Slot &slot : from) {
      auto [bytes, size] = view(warp, lane, slot);
      values.emplace_back(bytes, size);
    }
  });
  switchFrame();
  auto value = values.begin();
  forEachLane(lanes, [&](unsigned lane) {
    for (const Slot &slot : to) {
      auto [bytes, size] = view(warp, lane, slot);
      value++->copy(bytes, size);
    }
  });
}

static void callSystem(Warp &warp, SystemCall call,
                       const std::vector<Slot> &arguments,
                       const std::vector<Slot> &results) {
  forEachLane(warp.path->lanes, [&](unsigned lane) {
    std::array<uint64_t, 8> words = {};
    for (size_t index = 0; index < std::min(arguments.size(), words.size());
         ++index) {
      auto [bytes, size] = view(warp, lane, arguments[index]);
      std::memcpy(&words[index], bytes, std::min<size_t>(size, 8));
    }
    uint64_t result = call(warp, lane, words.data());
    for (const Slot &slot : results) {
      auto [bytes, size] = view(warp, lane, slot);
      std::memcpy(bytes, &result, std::min<size_t>(size, 8));
    }
  });
  warp.hasStored = true;
  ++warp.path->pc;
}

static Handler decodeCall(Decoder &d) {
  d.ignore({"uni"});
  d.instruction.kind = Instruction::Control;
  size_t at = d[0].kind == Term::List;
  std::vector<Slot> results, arguments;
  if (at)
    results = decodeSlots(d, d[0]);
  if (at + 1 < d.size())
    arguments = decodeSlots(d, d[at + 1]);
  return [=, callee = d.source(at)](Warp &warp, Mask lanes) {
    const Program &program = warp.worker.program;
    const Module &module = *program.module;
    diverge(warp, callee, UINT64_MAX, [&](uint64_t address) {
      if (address - functionWindow >= module.functions.size())
        fail(Fault::Instruction, firstLane(lanes), "there is no function at ",
             hex(address));
      const Function &function = module.functions[address - functionWindow];
      auto found = program.routines.find(&function);
      if (found == program.routines.end()) {
        SystemCall call = findSystemCall(function.name);
        if (!call)
          fail(Fault::Instruction, firstLane(lanes),
               "the executor lacks the function '", function.name, "'");
        return callSystem(warp, call, arguments, results);
      }
      const Routine &routine = found->second;
      pass(warp, arguments, findSlots(module, routine, function.parameters),
           [&] { warp.enter(routine, warp.path->pc + 1); });
    });
  };
}

static Handler decodeRet(Decoder &d) {
  d.ignore({"uni"});
  d.instruction.kind = Instruction::Control;
  if (d.routine.function->isEntry)
    return [](Warp &warp, Mask) { warp.retire(); };
  const Module &module = *d.linker.program.module;
  return [&module,
          results = findSlots(module, d.routine, d.routine.function->results)](
             Warp &warp, Mask) {
    const std::vector<Frame> &frames = warp.path->frames;
    const Term &wanted = warp.worker.program.code[frames.back().returnTo - 1]
                             .statement->operands[0];
    if (wanted.items.empty())
      return warp.leave();
    pass(warp, results,
         findSlots(module, *frames[frames.size() - 2].routine, wanted.items),
         [&] { warp.leave(); });
  };
}

static Handler decodeExit(Decoder &d) {
  d.instruction.kind = Instruction::Control;
  return [](Warp &warp, Mask lanes) {
    warp.exited |= lanes;
    warp.retire();
  };
}

static Handler decodeTrap(Decoder &) {
  return [](Warp &, Mask lanes) {
    fail(Fault::Other, firstLane(lanes), "it traps");
  };
}

const Decoders &ptx::getControlDecoders() {
  static const Decoders decoders = {{"bra", decodeBra},   {"brkpt", decodeTrap},
                                    {"brx", decodeBrx},   {"call", decodeCall},
                                    {"exit", decodeExit}, {"ret", decodeRet},
                                    {"trap", decodeTrap}};
  return decoders;
}
