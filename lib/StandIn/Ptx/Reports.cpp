//===- Reports.cpp - Says where a kernel went wrong -----------------------===//

#include "Warp.h"

using namespace ptx;

std::string ptx::describe(const Dim3 &position) {
  return join("(", position[0], ", ", position[1], ", ", position[2], ")");
}

std::string ptx::describe(const Module &module, const Statement &statement) {
  std::string text = join("'", statement.opcode, "' on line ",
                          statement.ptxLine, " of the PTX");
  auto locate = [&](const Position &position) {
    auto [file, line, column] = position;
    return line && module.files.count(file)
               ? join(module.files.at(file), ":", line, ":", column)
               : "";
  };
  std::string own = locate(statement.source.own),
              outermost = locate(statement.source.outermost);
  if (own.empty())
    return text;
  return join(
      own,
      outermost.empty() || outermost == own ? "" : ", inlined at " + outermost,
      " (", text, ")");
}

void Warp::report(const Path &at, const LaneFault &fault) const {
  const Program &program = worker.program;
  std::string message =
      join("kernel '", program.entry->function->name, "', block ",
           describe(block.id), ", thread ", describe(getThread(fault.lane)),
           ": ", fault.message, "\n  at ",
           describe(*program.module, *getInstruction(at).statement));
  constexpr size_t maxCallers = 8;
  size_t depth = at.frames.size();
  for (size_t up = 1; up < depth && up <= maxCallers; ++up)
    message +=
        "\n  called at " +
        describe(*program.module,
                 *program.code[at.frames[depth - up].returnTo - 1].statement);
  throw Fault{fault.kind, message};
}

static bool isBarrier(const Instruction &op) {
  std::string_view opcode = op.statement->opcode;
  return opcode.substr(0, 3) == "bar" && opcode != "bar.warp.sync";
}

void Cluster::reportStuck() const {
  // Those at a barrier come first, since that is the likelier fault.
  std::deque<std::pair<const Warp *, const Path *>> places;
  for (bool wanted : {true, false})
    for (const Block &block : blocks)
      for (const Warp &warp : block.warps)
        for (const Path &path : warp.paths)
          if (isBarrier(warp.getInstruction(path)) == wanted)
            places.emplace_back(&warp, &path);

  for (auto [warp, path] : places) {
    if (path->state == Path::Ready)
      continue;
    unsigned lane = firstLane(path->lanes);
    const Instruction &op = warp->getInstruction(*path);
    const char *what = isBarrier(op) ? "a barrier" : "an instruction";
    for (auto [otherWarp, other] : places) {
      bool isAwaited = path->state == Path::AtBarrier
                           ? other->state != Path::AtBarrier ||
                                 other->barrier != path->barrier
                           : otherWarp == warp && other != path &&
                                 (op.kind == Instruction::Aligned ||
                                  (other->lanes & warp->members[lane]));
      if (isAwaited)
        warp->report(
            *path,
            {Fault::Other, lane,
             join("it waits at ", what, " that thread ",
                  describe(otherWarp->getThread(firstLane(other->lanes))),
                  " never reaches; that one is at ",
                  describe(*worker.program.module,
                           *otherWarp->getInstruction(*other).statement))});
    }
    warp->report(*path, {Fault::Other, lane,
                         path->state == Path::AtBarrier
                             ? "it waits at a barrier for more threads than "
                               "are left"
                             : "the lanes in its mask have other masks"});
  }
  auto [warp, path] = places.front();
  warp->report(*path, {Fault::Other, firstLane(path->lanes),
                       "it loops for ever, since no thread that can run "
                       "changes what it reads"});
}
