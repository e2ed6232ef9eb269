"""Programs that grow in one respect. Each `main` returns one i32."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

THREADS = 64
BUFFER = f"memref<{THREADS}xi32>"
SHARED = f"memref<{THREADS}xi32, #gpu.address_space<workgroup>>"
CONSTANTS = f"""\
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %threads = arith.constant {THREADS} : index
"""


@dataclass(frozen=True)
class Program:
    """`text` is in pieces, so that a large one is never in memory."""

    text: Iterable[str]
    result: int


def wrap(value: int) -> int:
    return (value + 2**31) % 2**32 - 2**31


def launch(body: str, attributes: str = "") -> str:
    """A kernel in which `body` makes %new from %old, the thread's element."""
    return f"""\
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%t, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {attributes} {{
    %old = memref.load %data[%t] : {BUFFER}
{body}
    memref.store %new, %data[%t] : {BUFFER}
    gpu.terminator
  }}
"""


def main(body: str) -> str:
    """Element `i` of %data starts as `i`, and element 0 is the result."""
    return f"""\
func.func @main() -> i32 {{
{CONSTANTS}
  %data = memref.alloc() : {BUFFER}
  scf.for %i = %c0 to %threads step %c1 {{
    %value = arith.index_cast %i : index to i32
    memref.store %value, %data[%i] : {BUFFER}
  }}
{body}
  %result = memref.load %data[%c0] : {BUFFER}
  return %result : i32
}}
"""


def add_in_kernel(number: int) -> str:
    return launch(
        f"%k = arith.constant {number} : i32\n%new = arith.addi %old, %k : i32"
    )


def kernels(count: int) -> Program:
    return Program(
        [main("".join(map(add_in_kernel, range(count))))], wrap(sum(range(count)))
    )


def functions(count: int) -> Program:
    others = (
        f"func.func @f{n}(%data: {BUFFER}) {{\n"
        f"{CONSTANTS}{add_in_kernel(n)}return\n}}\n"
        for n in range(count)
    )
    call = f"func.call @f{count - 1}(%data) : ({BUFFER}) -> ()"
    return Program([*others, main(call)], count - 1)


def ops(count: int) -> Program:
    """Ten ops at a time: arithmetic, a select, a load and a store."""
    lines, value, steps = ["%v0 = arith.addi %old, %old : i32"], 0, count // 10
    for n in range(steps):
        lines.append(f"""\
    %k{n} = arith.constant {2 * n + 3} : i32
    %i{n} = arith.constant {n} : index
    %a{n} = arith.addi %v{n}, %k{n} : i32
    %b{n} = arith.muli %a{n}, %k{n} : i32
    memref.store %b{n}, %rows[%i{n}, %t] : memref<{steps}x{THREADS}xi32>
    %l{n} = memref.load %data[%t] : {BUFFER}
    %x{n} = arith.xori %b{n}, %l{n} : i32
    %p{n} = arith.cmpi slt, %x{n}, %v{n} : i32
    %s{n} = arith.select %p{n}, %x{n}, %a{n} : i32
    %v{n + 1} = arith.subi %s{n}, %v{n} : i32""")
        added = wrap(value + 2 * n + 3)
        product = wrap(added * (2 * n + 3))
        value = wrap((product if product < value else added) - value)
    lines.append(f"%new = arith.addi %v{steps}, %old : i32")
    rows = f"%rows = memref.alloc() : memref<{steps}x{THREADS}xi32>\n"
    return Program([main(rows + launch("\n".join(lines)))], value)


def barriers(count: int) -> Program:
    """Each thread adds its neighbour's value, between two barriers."""
    lines = [
        "%next = arith.addi %t, %c1 : index",
        "%other = arith.remui %next, %threads : index",
        "%v0 = arith.addi %old, %old : i32",
    ]
    values = [2 * thread for thread in range(THREADS)]
    for n in range(count // 2):
        lines.append(f"""\
    memref.store %v{n}, %shared[%t] : {SHARED}
    gpu.barrier
    %l{n} = memref.load %shared[%other] : {SHARED}
    %x{n} = arith.xori %l{n}, %old : i32
    %v{n + 1} = arith.addi %v{n}, %x{n} : i32
    gpu.barrier""")
        values = [
            wrap(value + (values[(thread + 1) % THREADS] ^ thread))
            for thread, value in enumerate(values)
        ]
    lines.append(f"%new = arith.addi %v{count // 2}, %old : i32")
    kernel = launch("\n".join(lines), f"workgroup(%shared : {SHARED})")
    return Program([main(kernel)], values[0])


def weights(count: int, kibibytes: int) -> Program:
    """One kernel is launched on each weight, whose elements are its number."""
    memref = f"memref<{256 * kibibytes}xi32>"
    add = launch(
        f"%w = memref.load %weight[%t] : {memref}\n%new = arith.addi %old, %w : i32"
    )

    def text() -> Iterator[str]:
        yield f"func.func private @add(%data: {BUFFER}, %weight: {memref}) {{\n"
        yield f"{CONSTANTS}{add}return\n}}\n"
        lines = []
        for n in range(count):
            yield f'memref.global "private" constant @w{n} : {memref}'
            yield f" = dense_resource<w{n}>\n"
            lines.append(f"""\
  %w{n} = memref.get_global @w{n} : {memref}
  func.call @add(%data, %w{n}) : ({BUFFER}, {memref}) -> ()""")
        yield main("\n".join(lines))
        yield "{-# dialect_resources: {builtin: {"
        for n in range(count):
            yield f'{"," if n else ""}\nw{n}: "0x04000000'
            yield from [(n + 1).to_bytes(4, "little").hex() * 256] * kibibytes
            yield '"'
        yield "}} #-}\n"

    return Program(text(), sum(range(count + 1)))


def float_chain(count: int) -> Program:
    """Sums and products in turn, each of which gives its operand back."""
    lines = [
        "%zero = arith.sitofp %old : i32 to f32",
        "%one = math.exp %zero : f32",
        "%v0 = arith.addf %one, %one : f32",
    ]
    for n in range(count):
        op = "mulf %one" if n % 2 else "addf %zero"
        lines.append(f"%v{n + 1} = arith.{op}, %v{n} : f32")
    lines.append(f"%new = arith.fptosi %v{count} : f32 to i32")
    return Program([main(launch("\n".join(lines)))], 2)


def beside_main(entry: str) -> Program:
    """`main` cannot have other arguments and results, so another entry has."""
    return Program([entry, main("")], 0)


def arguments(count: int) -> Program:
    names = ", ".join(f"%a{n}: i32" for n in range(count))
    lines = ["%v0 = arith.constant 1 : i32"]
    for n in range(count):
        op = "xori" if n % 2 else "addi"
        lines.append(f"%v{n + 1} = arith.{op} %v{n}, %a{n} : i32")
    body = "\n".join([*lines, f"return %v{count} : i32"])
    return beside_main(f"func.func @wide({names}) -> i32 {{\n{body}\n}}\n")


def results(count: int) -> Program:
    types = ", ".join(["i32"] * count)
    lines = [f"%v{n + 1} = arith.addi %v{n}, %v0 : i32" for n in range(count)]
    names = ", ".join(f"%v{n + 1}" for n in range(count))
    body = "\n".join([*lines, f"return {names} : {types}"])
    return beside_main(f"func.func @wide(%v0: i32) -> ({types}) {{\n{body}\n}}\n")


def nested_loops(depth: int) -> Program:
    """Each has one turn, which only the run can tell."""
    head = f"""\
  %second = memref.load %data[%c1] : {BUFFER}
  %turns = arith.index_cast %second : i32 to index
"""
    loops = "".join(
        f"scf.for %i{n} = %c0 to %turns step %c1 {{\n" for n in range(depth)
    )
    inner = f"""\
  %old = memref.load %data[%i{depth - 1}] : {BUFFER}
  %new = arith.addi %old, %second : i32
  memref.store %new, %data[%i{depth - 1}] : {BUFFER}
"""
    # The kernel hides the buffer's values from the compiler.
    return Program([main(add_in_kernel(0) + head + loops + inner + "}" * depth)], 1)


# What grows, how to make it, and the smaller of the two sizes.
GROWTHS: dict[str, tuple[Callable[[int], Program], int]] = {
    "kernels in one function": (kernels, 100),
    "functions with a kernel": (functions, 100),
    "ops in a kernel": (ops, 1000),
    "float ops in a chain": (float_chain, 2000),
    "arguments of an entry": (arguments, 600),
    "results of an entry": (results, 600),
    "nested host loops": (nested_loops, 25),
    "barriers in a kernel": (barriers, 100),
    "weights of 64 KiB": (lambda count: weights(count, 64), 100),
    "MiB in 16 weights": (lambda size: weights(16, 64 * size), 30),
}
