"""Generates accesses whose width or direction differs from their buffer's.

A GPU faults on an access that is not aligned to its own width, so these show whether a
buffer is declared with the alignment that its accesses end up needing.
"""

from collectives import Collectives
from expressions import Value
from memory import View, memref
from oracle import Thread
from scalars import I1, I8, INDEX, INTEGERS, Type

# The elements that are accessed together.
RUN = 4


class Layouts(Collectives):
    def declare(self, space: str, t: Type, count: int) -> View:
        """A buffer of the kernel's own, which holds nothing yet."""
        name = f"%m{self.number()}"
        if space == "private" and self.rng.random() < 0.5:
            kind = memref([count], t)
            self.prologue.append(f"{name} = memref.alloca() : {kind}")
        else:
            kind = memref([count], t, f"#gpu.address_space<{space}>")
            self.attributions[space].append(f"{name} : {kind}")
        view = View(name, kind, t, space, [count], self.sizes[space], [t.size])
        self.sizes[space] += count * t.size
        return view

    def view_bytes(self, raw: View, t: Type, skipped: int) -> View:
        """The bytes of `raw` from `skipped` on, as elements of type `t`."""
        name, count = f"%m{self.number()}", (raw.shape[0] - skipped) // t.size
        kind = raw.memref.replace(f"{raw.shape[0]}xi8", f"{count}x{t}")
        self.prologue += [
            f"{name}_at = arith.constant {skipped} : index",
            f"{name} = memref.view {raw.name}[{name}_at][] : {raw.memref} to {kind}",
        ]
        return View(name, kind, t, raw.space, [count], raw.start + skipped, [t.size])

    def clear(self, view: View, each: int) -> None:
        """At the kernel's start, every thread zeroes `each` elements of its own."""
        name, t = view.name, view.element
        own = "%position" if view.space == "workgroup" else "%c0"
        self.prologue.append(f"{name}_zero = arith.constant {t.literal(0)} : {t}")
        for i in range(each):
            place = f"affine_map<(p) -> (p * {each} + {i})>({own})"
            self.prologue += [
                f"{name}_{i} = affine.apply {place}",
                f"memref.store {name}_zero, {name}[{name}_{i}] : {view.memref}",
            ]

    def make_pair(self, space: str, t: Type, each: int) -> tuple[View, View]:
        """Two views of one buffer of zeros, for writing and for reading."""
        count = each * (self.threads if space == "workgroup" else 1)
        if self.rng.random() < 0.5:
            written = read = self.declare(space, t, count)
        else:
            skipped = t.size * self.rng.choice([0, 0, 1, 4])
            raw = self.declare(space, I8, skipped + count * t.size)
            written = read = self.view_bytes(raw, t, skipped)
            other = INTEGERS[self.rng.choice([8, 16, 32, 64])]
            fits = skipped % other.size == 0 and count * t.size >= RUN * other.size
            if fits and not t.is_float:
                read = self.view_bytes(raw, other, skipped)
        self.clear(written, each)
        return written, read

    def store_run(self, view: View, first: Value, count: int) -> None:
        """Stores to adjacent elements, one by one or as a vector."""
        t = view.element
        values = [self.operand(t) for _ in range(count)]
        places = [self.binary("addi", first, i) for i in range(count)]
        if count == 1 or self.rng.random() < 0.6:
            for value, at in zip(values, places, strict=True):
                self.store(value, view, at)
            return

        def step(thread: Thread) -> None:
            for value, at in zip(values, places, strict=True):
                view.write(thread, [at], thread.values[value.name])

        name, kind = self.fresh(t), f"vector<{count}x{t}>"
        elements = ", ".join(map(str, values))
        self.emit(f"{name} = vector.from_elements {elements} : {kind}")
        self.emit(
            f"vector.store {name}, {view.at([first])} : {view.memref}, {kind}", step
        )

    def load_run(self, view: View) -> Value:
        """Loads adjacent elements, one by one or as a vector, and mixes them."""
        t, runs = view.element, view.shape[0] // RUN
        if self.rng.random() < 0.5:
            first = self.constant(INDEX, RUN * self.rng.randrange(runs))
        elif self.rng.random() < 0.7:
            first = self.binary("muli", self.index(runs), RUN)
        else:
            first = self.index(view.shape[0] - RUN + 1)
        places = [self.binary("addi", first, i) for i in range(RUN)]
        if self.rng.random() < 0.6:
            terms = [self.load(view, at) for at in places]
        else:
            name, kind = self.fresh(t), f"vector<{RUN}x{t}>"
            self.emit(
                f"{name} = vector.load {view.at([first])} : {view.memref}, {kind}"
            )
            terms = [
                self.load_as(
                    f"vector.extract {name}[{i}] : {t} from {kind}", view, [at]
                )
                for i, at in enumerate(places)
            ]
        total = terms[0]
        for term in terms[1:]:
            total = self.binary("subf" if t.is_float else "subi", term, total)
        return total

    def use_packed(self, wanted: Type, space: str) -> Value:
        """Accesses runs in a buffer that follows one of an odd size."""
        t, is_shared = I8 if wanted == I1 else wanted, space == "workgroup"
        odd = self.declare(space, self.rng.choice([I8, t]), self.rng.choice([3, 5, 7]))
        each = RUN * self.rng.choice([1, 2, 3])
        if is_shared:
            each = self.rng.choice([1, 2, RUN]) if RUN <= self.threads <= 128 else 1
            each = RUN if self.threads < RUN else each
        written, read = self.make_pair(space, t, each)

        # With an index that is not known, the odd buffer cannot be optimised away.
        spot = self.opaque(self.rng.randrange(3))
        if is_shared:
            # The first thread may have exited by now, so it starts with a zero.
            zero = f"{odd.element.literal(0)} : {odd.element}"
            self.prologue += [
                f"{odd.name}_first = arith.cmpi eq, %position, %c0 : index",
                f"{odd.name}_zero = arith.constant {zero}",
                f"scf.if {odd.name}_first {{",
                f"  memref.store {odd.name}_zero, {odd.at([spot])} : {odd.memref}",
                "}",
            ]
            is_first = self.compare("eq", self.position, self.constant(INDEX, 0))
            self.store_if(is_first, self.some_constant(odd.element), odd, spot)
            self.store_run(written, self.binary("muli", self.position, each), each)
            self.barrier()
        else:
            self.store(self.operand(odd.element), odd, spot)
            self.store_run(written, self.index(each - 1), 2)
        total = self.convert(self.load_run(read), t)
        more = self.convert(self.load(odd, spot), t)
        if is_shared:
            self.barrier()
        total = self.binary("addf" if t.is_float else "addi", total, more)
        return self.convert(total, wanted)

    def use_reversed(self, t: Type) -> Value:
        """Stores through a negative stride, at an index that cannot be 0 or 1."""
        view = self.make_global(t, [self.total + 2], step=-self.rng.randint(1, 3))
        at = self.binary("addi", self.id, self.opaque(2))
        is_late = self.compare("ugt", at, self.constant(INDEX, 1))
        self.store_if(is_late, self.without_nan(self.operand(t)), view, at)
        return self.load(view, at)
