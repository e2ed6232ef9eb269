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


# What grows, how to make it, and the smaller of the two sizes.
GROWTHS: dict[str, tuple[Callable[[int], Program], int]] = {
    "kernels in one function": (kernels, 100),
    "functions with a kernel": (functions, 100),
    "ops in a kernel": (ops, 1000),
    "barriers in a kernel": (barriers, 100),
    "weights of 64 KiB": (lambda count: weights(count, 64), 100),
    "MiB in 16 weights": (lambda size: weights(16, 64 * size), 30),
}
