"""JAX has an MLIR and an LLVM of its own, and arrays that never change. It runs in
other processes, since it does not survive the forks of other tests."""

import sys

import pytest
from support import ARRAYS, DOCS, HERE, run, run_python

SCRIPT = """
import sys, {}, {}, numpy, pytest
import jax.numpy as jnp
from jax.interpreters import mlir
from jaxlib.mlir import ir

program = disc_ral.compile(sys.argv[1])
x = jax.jit(lambda n: n * jnp.arange(3.0))(2.0)
y = program.main(x, jnp.float32(3))
assert y.tolist() == [0, 6, 12]
assert program.same(x).ctypes.data == x.unsafe_buffer_pointer()
assert jnp.from_dlpack(y).unsafe_buffer_pointer() == y.ctypes.data

with pytest.raises(ValueError, match="argument 0 .*of 'mark' is read-only"):
    program.mark(x, y, False)
assert x.tolist() == [0, 2, 4]

with mlir.make_ir_context() as context:
    module = ir.Module.parse(sys.argv[2])
    assert disc_ral.compile(module).main(5) == 5
"""


@pytest.mark.parametrize("order", [("jax", "disc_ral"), ("disc_ral", "jax")])
def test_beside_jax(order):
    source = "func.func @main(%x: i32) -> i32 { return %x : i32 }"
    run_python(SCRIPT.format(*order), ARRAYS, source, JAX_PLATFORMS="cpu")


def test_entries_as_its_functions():
    command = sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"
    run(*command, HERE / "jax_cases.py", JAX_PLATFORMS="cpu")


def test_builders_with_its_bindings():
    run(sys.executable, HERE / "dialect_cases.py", "jaxlib.mlir", JAX_PLATFORMS="cpu")


def test_the_manual_shows_the_example_of_builders():
    example = (DOCS / "examples" / "builders.py").read_text()
    assert example[example.index("ral = ") :] in (DOCS / "python.md").read_text()
