"""Generates buffers, strided views of them, and race-free accesses."""

import math
import random
from dataclasses import dataclass

import scalars
from expressions import REALS, Expressions, Scope, Value
from oracle import Running, Thread, Wait, run
from scalars import I1, I32, INDEX, Function, Number, Type

ALIGNMENT = 16
SHARED = "#gpu.address_space<workgroup>"
ATOMICS = {
    **{op: op for op in ("addi", "muli", "andi", "ori", "xori")},
    **{"mins": "minsi", "maxs": "maxsi", "minu": "minui", "maxu": "maxui"},
}


@dataclass(frozen=True)
class View:
    name: str
    memref: str
    element: Type
    space: str
    shape: list[int]
    # In bytes.
    start: int
    strides: list[int]

    def at(self, indices: list[Value]) -> str:
        return f"{self.name}[{', '.join(map(str, indices))}]"

    def locate(self, thread: Thread, indices: list[Value]) -> slice:
        first = self.start
        for index, stride in zip(indices, self.strides, strict=True):
            first += thread.values[index.name] * stride
        return slice(first, first + self.element.size)

    def read(self, thread: Thread, indices: list[Value]) -> Number:
        cell = self.locate(thread, indices)
        return self.element.decode(thread.memory[self.space][cell])

    def write(self, thread: Thread, indices: list[Value], value: Number) -> None:
        cell = self.locate(thread, indices)
        thread.memory[self.space][cell] = self.element.encode(value)


def memref(shape: list[int], t: Type, *more: str) -> str:
    parts = ["".join(f"{size}x" for size in shape) + t.name, *filter(None, more)]
    return f"memref<{', '.join(parts)}>"


class Memory(Expressions):
    """All global buffers are views of `%arena`, whose bytes are the result."""

    def __init__(
        self, rng: random.Random, types: list[Type], threads: int, blocks: int
    ) -> None:
        super().__init__(rng, types)
        self.threads, self.total = threads, threads * blocks
        self.position, self.id = Value("%position", INDEX), Value("%id", INDEX)
        self.arena = bytearray()
        self.host: list[str] = []
        self.prologue: list[str] = []
        self.attributions: dict[str, list[str]] = {"workgroup": [], "private": []}
        self.sizes = {"workgroup": 0, "private": 0}
        self.dynamic_bytes = 0
        self.reused: dict[tuple[str, Type], View] = {}

    def place(self, t: Type, content: bytes, lines: list[str]) -> View:
        """Appends a dense buffer to the arena."""
        start, name = len(self.arena), f"%m{self.number()}"
        self.arena += content + self.rng.randbytes(-len(content) % ALIGNMENT)
        shape = [len(content) // t.size]
        lines += [
            f"{name}_start = arith.constant {start} : index",
            f"{name}_at = arith.addi %base, {name}_start : index",
            f"{name} = memref.view %arena[{name}_at][] : memref<?xi8> to "
            + memref(shape, t),
        ]
        return View(name, memref(shape, t), t, "global", shape, start, [t.size])

    def opaque(self, number: int) -> Value:
        """An index that the compiler cannot know."""
        cell = self.place(INDEX, INDEX.encode(number), self.host)
        result = self.fresh(INDEX)
        self.host.append(f"{result} = memref.load {cell.name}[%c0] : {cell.memref}")
        self.constants[result.name] = number
        return result

    def noise(self, t: Type) -> Number:
        if not t.is_float:
            return t.fit(self.rng.getrandbits(self.rng.choice([6, t.bits])))
        if self.rng.random() < 0.1:
            return t.fit(self.rng.choice(REALS))
        return t.fit(self.rng.uniform(-50, 50))

    def make_global(
        self, t: Type, shape: list[int], whole: bool = False, step: int = 0
    ) -> View:
        """A view of noise. If `whole`, of small whole numbers."""
        rng = self.rng
        lines = self.host if rng.random() < 0.6 else self.prologue
        step = step or rng.choice([1] * 9 + [2, 3, 5, -1, -2])
        strides = [step] if len(shape) == 1 else [abs(step) * shape[1] + 1, step]
        if len(shape) == 2 and rng.random() < 0.2:
            strides = [step, abs(step) * shape[0]]
        reaches = [(n - 1) * stride for n, stride in zip(shape, strides, strict=True)]
        offset = rng.choice([0, 0, 1, 3]) - sum(min(0, reach) for reach in reaches)
        count = offset + sum(max(0, reach) for reach in reaches) + 1
        cells = [
            t.encode(t.fit(rng.randrange(9)) if whole else self.noise(t))
            for _ in range(min(count, 47))
        ]
        content = (b"".join(cells) * math.ceil(count / 47))[: count * t.size]
        flat = self.place(t, content, lines)
        if (offset, strides) == (0, [1]):
            return flat

        numbers = [offset, *strides]
        dynamic = [rng.random() < 0.15 for _ in numbers]
        pairs = list(zip(numbers, dynamic, strict=True))
        first, *steps = (str(self.opaque(n) if hide else n) for n, hide in pairs)
        start, *layout = ("?" if hide else str(n) for n, hide in pairs)
        name = f"%m{self.number()}"
        kind = memref(shape, t, f"strided<[{', '.join(layout)}], offset: {start}>")
        if len(shape) == 1 and step > 0:
            op = f"subview {flat.name}[{first}] {shape} [{steps[0]}]"
        else:
            op = f"reinterpret_cast {flat.name} to offset: [{first}], sizes: {shape}, "
            op += f"strides: [{', '.join(steps)}]"
        lines.append(f"{name} = memref.{op} : {flat.memref} to {kind}")
        in_bytes = [stride * t.size for stride in strides]
        return View(
            name, kind, t, "global", shape, flat.start + offset * t.size, in_bytes
        )

    def make_local(self, space: str, t: Type, count: int) -> View:
        """Workgroup or private memory, which starts as zeros."""
        if self.rng.random() < 0.7 and (space, t) in self.reused:
            return self.reused[space, t]
        name, where = f"%m{self.number()}", f"#gpu.address_space<{space}>"
        step = self.rng.choice([1] * 6 + [2, 3, -1, -2])
        length = count * abs(step)
        kind = memref([length], t, where)
        if space == "workgroup" and self.rng.random() < 0.3:
            self.prologue += [
                f"{name}_all = gpu.dynamic_shared_memory : memref<?xi8, {SHARED}>",
                f"{name}_at = arith.constant {self.dynamic_bytes} : index",
                f"{name} = memref.view {name}_all[{name}_at][] : "
                f"memref<?xi8, {SHARED}> to {kind}",
            ]
            self.dynamic_bytes += -(-length * t.size // ALIGNMENT) * ALIGNMENT
        else:
            self.attributions[space].append(f"{name} : {kind}")
        if step != 1:
            first = 1 if step > 0 else length - 1
            strided = memref([count], t, f"strided<[{step}], offset: {first}>", where)
            op = f"subview {name}[{first}] [{count}] [{step}]"
            self.prologue.append(f"{name}_part = memref.{op} : {kind} to {strided}")
            name, kind = f"{name}_part", strided
        self.prologue.append(f"{name}_zero = arith.constant {t.literal(0)} : {t}")
        own = ["%position"] if space == "workgroup" else ["%c0", "%c1", "%c2"][:count]
        self.prologue += [
            f"memref.store {name}_zero, {name}[{i}] : {kind}" for i in own
        ]
        view = View(name, kind, t, space, [count], self.sizes[space], [t.size])
        self.sizes[space] += count * t.size
        self.reused[space, t] = view
        return view

    def load(self, view: View, *indices: Value) -> Value:
        at = list(indices)
        return self.load_as(f"memref.load {view.at(at)} : {view.memref}", view, at)

    def load_as(self, text: str, view: View, at: list[Value]) -> Value:
        """An op whose result is the element that `view` has now."""
        result = self.fresh(view.element)

        def step(thread: Thread) -> None:
            thread.values[result.name] = view.read(thread, at)

        self.emit(f"{result} = {text}", step)
        return result

    def store(self, value: Value, view: View, *indices: Value) -> None:
        at = list(indices)
        self.emit(
            f"memref.store {value}, {view.at(at)} : {view.memref}",
            lambda thread: view.write(thread, at, thread.values[value.name]),
        )

    def barrier(self) -> None:
        wait = Wait(self.number())

        def step(thread: Thread) -> Running:
            yield wait

        self.emit("gpu.barrier", step)

    def read_input(self, t: Type, uniform: bool) -> Value:
        if not uniform and self.rng.random() < 0.2:
            count = -(-self.total // 64) * 64
            return self.load(self.make_global(t, [count]), self.partner(self.id, count))
        shape = self.rng.choice([[131], [131], [64], [3, 70]])
        view = self.make_global(t, shape)
        indices = [self.index(size, uniform or size == 3) for size in shape]
        return self.load(view, *indices)

    def partner(self, own: Value, count: int) -> Value:
        """`own` with some bits flipped, which stays in range(count)."""
        own = self.convert(own, self.rng.choice([I32, INDEX]))
        distance = self.operand(own.type, True, 0.4)
        distance = self.binary("andi", distance, min(64, count & -count) - 1)
        return self.convert(self.binary("xori", own, distance), INDEX)

    def use_vector(self, t: Type) -> Value:
        """Loads a thread's own vector, computes on it, and takes one element."""
        size = self.rng.choice([2, 2, 3, 4])
        content = b"".join(t.encode(self.noise(t)) for _ in range(70))
        view, at = self.place(t, content, self.host), self.index(64)
        other, which = self.operand(t), self.index(size)
        ops = [item for item in scalars.binary_ops(t).items() if "num" not in item[0]]
        op, get = self.rng.choice(ops)
        result, kind = self.fresh(t), f"vector<{size}x{t}>"

        def step(thread: Thread) -> None:
            values = thread.values
            values[result.name] = values[at.name] + values[which.name]
            element = view.read(thread, [result])
            values[result.name] = t.fit(get(element, values[other.name]))

        self.emit(f"{result}_a = vector.load {view.at([at])} : {view.memref}, {kind}")
        self.emit(f"{result}_b = vector.broadcast {other} : {t} to {kind}")
        self.emit(f"{result}_c = arith.{op} {result}_a, {result}_b : {kind}")
        self.emit(
            f"{result} = vector.extract {result}_c[{which}] : {t} from {kind}", step
        )
        return result

    def record(self, value: Value) -> None:
        """Makes `value` show in a cell that is the thread's own."""
        t = value.type
        view = self.make_global(t, [self.total])
        if self.scope.depth != 0 and self.rng.random() < 0.5:
            op = "subf" if t.is_float else "subi"
            value = self.binary(op, value, self.load(view, self.id))
        self.store(self.without_nan(value), view, self.id)

    def use_private(self, t: Type) -> Value:
        view = self.make_local("private", t, 3)
        self.store(self.operand(t), view, self.index(3, self.rng.random() < 0.5))
        return self.load(view, self.index(3, self.rng.random() < 0.5))

    def update_some(self, view: View) -> None:
        """As in a tree, only the threads up to some bound change their cells."""
        predicate = self.rng.choice(["slt", "ult", "eq"])
        test = self.compare(
            predicate, Value("%tx", INDEX), self.operand(INDEX, True, 0.5)
        )
        self.store_if(test, self.some_constant(view.element), view, self.position)

    def store_if(self, test: Value, value: Value, view: View, at: Value) -> None:
        outer = self.scope
        self.emit(f"scf.if {test} {{")
        self.scope = inner = Scope([], [], outer.depth + 1)
        self.store(value, view, at)
        self.scope = outer
        self.emit(
            "}",
            lambda thread: (
                run(inner.steps, thread) if thread.values[test.name] else None
            ),
        )

    def exchange(self, t: Type) -> Value:
        view = self.make_local("workgroup", t, self.threads)
        to, kind = self.position, self.rng.random()
        if kind < 0.25:
            # The cell may be one that its owner has yet to clear.
            self.barrier()
            to = self.partner(to, self.threads)
        self.store(self.operand(t), view, to)
        self.barrier()
        if kind > 0.75:
            self.update_some(view)
            self.barrier()
        if 0.15 < kind < 0.4:
            result = self.load(view, self.partner(self.position, self.threads))
        else:
            result = self.load(view, self.index(self.threads))
        self.barrier()
        return result

    def summand(self, t: Type) -> Value:
        """A float whose sums are exact, and so the same in any order."""
        return self.convert(self.binary("andi", self.operand(I32), 15), t)

    def atomic(self, kind: str, value: Value, view: View, at: Value) -> Value:
        t, old = view.element, self.fresh(view.element)
        op = ATOMICS.get(kind, kind)
        get: Function = scalars.binary_ops(t).get(op, lambda _, new: new)

        def step(thread: Thread) -> None:
            thread.values[old.name] = before = view.read(thread, [at])
            view.write(thread, [at], t.fit(get(before, thread.values[value.name])))

        if kind != "assign" and self.rng.random() < 0.15:
            self.emit(
                f"{old} = memref.generic_atomic_rmw {view.at([at])} : {view.memref} {{"
            )
            self.emit(f"^bb0({old}_now: {t}):")
            self.emit(f"  {old}_new = arith.{op} {old}_now, {value} : {t}")
            self.emit(f"  memref.atomic_yield {old}_new : {t}")
            self.emit("}", step)
        else:
            text = f"{kind} {value}, {view.at([at])} : ({t}, {view.memref}) -> {t}"
            self.emit(f"{old} = memref.atomic_rmw {text}", step)
        return old

    def commuting_update(self, t: Type, exact_sums: bool) -> tuple[str, Value]:
        """A kind of atomic and its operand, such that their order cannot show."""
        if not t.is_float:
            return self.rng.choice(["addi", *ATOMICS]), self.operand(t)
        if exact_sums and t.bits >= 32 and self.rng.random() < 0.6:
            return "addf", self.summand(t)
        kind = self.rng.choice(["minimumf", "maximumf"])
        return kind, self.without_nan(self.operand(t))

    def count_globally(self, t: Type) -> Value:
        """The result is of type `t`, though no atomic takes an i1 or an index."""
        wanted, t = t, I32 if t in (I1, INDEX) else t
        choice = self.rng.random()
        if choice < 0.25:
            kind, value = self.commuting_update(t, True)
            kind = "assign" if self.rng.random() < 0.3 else kind
            view = self.make_global(t, [self.total], whole=True)
            return self.convert(self.atomic(kind, value, view, self.id), wanted)
        view = self.make_global(t, [5], whole=True)
        at = self.index(5, self.rng.random() < 0.4)
        if choice < 0.45 and not t.is_float:
            # Who draws which ticket is open, but their sum is not.
            ticket = self.atomic("addi", self.constant(t, 3), view, at)
            self.atomic("addi", ticket, self.make_global(t, [5]), at)
        else:
            self.atomic(*self.commuting_update(t, True), view, at)
        return self.operand(wanted)

    def count_in_block(self, t: Type) -> Value:
        wanted, t = t, I32 if t in (I1, INDEX) else t
        view = self.make_local("workgroup", t, self.threads)
        cells = min(self.threads, self.rng.choice([1, 4, 40]))
        # Other statements store any float here, and sums of those round.
        update = self.commuting_update(t, False)
        self.barrier()
        self.atomic(*update, view, self.index(cells))
        self.barrier()
        result = self.load(view, self.index(cells))
        self.barrier()
        return self.convert(result, wanted)
