//===- Linker.cpp - Decodes a kernel and all that it calls ----------------===//

#include "Decoder.h"

#include <algorithm>

using namespace ptx;

Value Linker::getConstant(uint64_t value) {
  auto [found, isNew] = constants.emplace(
      value, Value{Value::Constant, uint32_t(program.constants.size())});
  if (isNew)
    program.constants.emplace_back().fill(value);
  return found->second;
}

using Special = std::function<uint64_t(const Warp &, unsigned)>;

static Special findSpecial(std::string_view name) {
  // NOLINTNEXTLINE(bugprone-macro-parentheses): an initialiser.
#define SPECIAL(type, name, value)                                             \
  {                                                                            \
    name, [](const Warp &w, unsigned lane) -> type { return value; }           \
  }
  static const std::map<std::string_view, Dim3 (*)(const Warp &, unsigned)>
      vectors = {SPECIAL(Dim3, "%tid", w.getThread(lane)),
                 SPECIAL(Dim3, "%ntid", w.worker.launch.block),
                 SPECIAL(Dim3, "%ctaid", w.block.id),
                 SPECIAL(Dim3, "%nctaid", w.worker.launch.grid),
                 SPECIAL(Dim3, "%clusterid", w.block.cluster.id),
                 SPECIAL(Dim3, "%nclusterid", countClusters(w.worker.launch)),
                 SPECIAL(Dim3, "%cluster_nctaid", w.worker.launch.cluster),
                 SPECIAL(Dim3, "%cluster_ctaid",
                         unflatten(w.block.rank, w.worker.launch.cluster))};
  static const std::map<std::string_view, uint64_t (*)(const Warp &, unsigned)>
      scalars = {
          SPECIAL(uint64_t, "%laneid", lane),
          SPECIAL(uint64_t, "%warpid", w.index),
          SPECIAL(uint64_t, "%nwarpid", 64),
          SPECIAL(uint64_t, "%smid", 0),
          SPECIAL(uint64_t, "%nsmid", 1),
          SPECIAL(uint64_t, "%lanemask_eq", uint64_t(1) << lane),
          SPECIAL(uint64_t, "%lanemask_lt", lowBits(lane)),
          SPECIAL(uint64_t, "%lanemask_le", lowBits(lane + 1)),
          SPECIAL(uint64_t, "%lanemask_gt", ~lowBits(lane + 1)),
          SPECIAL(uint64_t, "%lanemask_ge", ~lowBits(lane)),
          SPECIAL(uint64_t, "%cluster_ctarank", w.block.rank),
          SPECIAL(uint64_t, "%cluster_nctarank", w.block.cluster.blocks.size()),
          SPECIAL(uint64_t, "%dynamic_smem_size",
                  w.worker.launch.dynamicShared),
          SPECIAL(uint64_t, "%total_smem_size", w.block.shared.size())};
#undef SPECIAL
  if (auto found = scalars.find(name); found != scalars.end())
    return found->second;
  size_t dot = name.find('.');
  auto found = vectors.find(name.substr(0, dot));
  unsigned axis = name.empty() ? 3 : name.back() - 'x';
  if (found == vectors.end() || dot + 2 != name.size() || axis > 2)
    return nullptr;
  return [get = found->second, axis](const Warp &warp, unsigned lane) {
    return get(warp, lane)[axis];
  };
}

/// Shared memory that a block has beside its own, for cooperative groups.
static const Variable reserved{"%reserved_smem_offset_1", Space::Shared, 1024,
                               16};

std::optional<Value> Linker::getSpecial(std::string_view name) {
  if (name == reserved.name)
    return getConstant(getSharedAddress(reserved));
  if (auto found = specials.find(name); found != specials.end())
    return found->second;
  Special special = findSpecial(name);
  if (!special)
    return std::nullopt;
  program.specials.push_back(special);
  return specials[name] = {Value::Special,
                           uint32_t(program.specials.size() - 1)};
}

uint64_t Linker::getSharedAddress(const Variable &variable) {
  uint64_t &index = shared[&variable];
  if (!index && variable.isDynamic) {
    index = 1;
  } else if (!index) {
    index = program.shared.size();
    require(index < 1 << (sharedRankShift - sharedVariableShift));
    program.shared.push_back(
        {variable.name, variable.alignment, variable.size});
  }
  return index << sharedVariableShift | program.shared[index].getOffset();
}

/// The entry, and the functions that it may call.
static std::vector<const Function *> findReachable(const Module &module,
                                                   const Function &entry) {
  std::vector<const Function *> found = {&entry};
  auto add = [&](const Function &function) {
    if (function.hasBody && !function.isEntry &&
        std::find(found.begin(), found.end(), &function) == found.end())
      found.push_back(&function);
  };
  for (size_t index = 0; index < found.size(); ++index) {
    for (const Statement &statement : found[index]->body) {
      if (getMnemonic(statement) != "call")
        continue;
      for (const Term &term : statement.operands) {
        if (term.kind == Term::Function)
          add(module.functions[term.index]);
        else if (term.kind == Term::Register)
          for (const Function &function : module.functions)
            if (function.isAddressTaken)
              add(function);
      }
    }
  }
  return found;
}

static Handler decode(Decoder &d) {
  const Statement &statement = *d.instruction.statement;
  if (statement.guard)
    d.instruction.guard = d.flag(*statement.guard);
  std::string_view name = getMnemonic(statement);
  bool isFloat = getFloatDecoders().count(name) && d.peekType().isFloat();
  for (const Decoders *table :
       {isFloat ? &getFloatDecoders() : &getIntegerDecoders(),
        &getBitDecoders(), &getComparisonDecoders(), &getConversionDecoders(),
        &getMemoryDecoders(), &getAsyncDecoders(), &getAtomicDecoders(),
        &getControlDecoders(), &getSyncDecoders(), &getMatrixDecoders()}) {
    if (auto found = table->find(name); found != table->end()) {
      Handler handler = found->second(d);
      require(d.isDone());
      return handler;
    }
  }
  throw Unsupported();
}

/// An instruction that the executor lacks is an error only if it runs.
static Handler refuse(const Module &module, const Statement &statement) {
  std::string_view opcode = statement.opcode;
  std::string_view text(module.text);
  text.remove_prefix(
      std::min<size_t>(opcode.data() - text.data(), text.size()));
  std::string words;
  std::istringstream whole{std::string(text.substr(0, text.find(';')))};
  for (std::string word; whole >> word;)
    words += (words.empty() ? "" : " ") + word;
  return [words](Warp &, Mask lanes) {
    fail(Fault::Instruction, firstLane(lanes),
         "the executor lacks the instruction '", words, "'");
  };
}

std::optional<Kernel> ptx::link(const std::shared_ptr<Module> &module,
                                const std::string &name) {
  auto entry = module->entries.find(name);
  if (entry == module->entries.end())
    return std::nullopt;
  auto program = std::make_shared<Program>();
  program->module = module;
  SharedVariable &dynamic = program->shared[1];
  dynamic.name = "the dynamic shared memory";
  Kernel kernel{entry->second->signature, program};
  std::vector<const Function *> functions =
      findReachable(*module, *entry->second);
  for (const Function *function : functions) {
    Routine &routine = program->routines[function];
    routine = {function, uint32_t(program->code.size())};
    assignRegisters(routine);
    std::vector<uint32_t> joins = findJoins(*function);
    for (const Statement &statement : function->body) {
      uint32_t join = joins[program->code.size() - routine.start];
      Instruction &made = program->code.emplace_back();
      made.statement = &statement;
      made.join = join ? routine.start + join : 0;
      walkTerms(statement, [&](const Term &term) {
        kernel.signature.prints |= term.name == "vprintf";
        kernel.signature.allocates |= term.name == "malloc";
        if (term.kind == Term::Variable &&
            module->variables[term.index].isDynamic)
          dynamic.alignment = std::max(dynamic.alignment,
                                       module->variables[term.index].alignment);
      });
    }
  }
  program->entry = &program->routines[entry->second];

  Linker linker{*program};
  for (const Function *function : functions) {
    const Routine &routine = program->routines[function];
    for (size_t index = 0; index < function->body.size(); ++index) {
      Instruction &instruction = program->code[routine.start + index];
      try {
        Decoder decoder(linker, routine, instruction);
        instruction.run = decode(decoder);
      } catch (const Unsupported &) {
        instruction.kind = Instruction::Plain;
        instruction.run = refuse(*module, function->body[index]);
      }
    }
  }

  // Storage keeps each address's place within 16 bytes, for wide accesses.
  uint64_t end = 0;
  auto place = [&](SharedVariable &variable) {
    variable.storage = end + ((variable.alignment - end) & 15);
    end = variable.storage + variable.size;
  };
  size_t &bytes = kernel.signature.staticShared;
  for (size_t index = 2; index < program->shared.size(); ++index) {
    SharedVariable &variable = program->shared[index];
    place(variable);
    if (variable.name != reserved.name)
      bytes += (-bytes & (variable.alignment - 1)) + variable.size;
  }
  place(program->shared[1]);
  return kernel;
}
