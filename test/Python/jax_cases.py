"""Entries as functions of JAX. Run by test_jax.py."""

import gc

import disc_ral
import jax
import jax.numpy as jnp
import manual
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import DOCS, FUNCTIONS, RESULTS, floats, run_python


def like_first(x, *rest):
    return x.shape


@pytest.fixture(scope="module")
def functions():
    return disc_ral.compile(FUNCTIONS, device="cpu")


def test_under_jit_vmap_and_scan(functions):
    square, x = functions.square.as_jax_function(like_first), floats(3, 2)
    assert square(x=x[1]).tolist() == [4, 9] and square(x[0, :0]).shape == (0,)
    assert jax.jit(lambda x: square(x + 1) - 1)(x[1]).tolist() == [8, 15]
    assert_array_equal(jax.jit(jax.vmap(square, 1, 1))(x), x**2)
    last, _ = jax.lax.scan(lambda c, _: (square(c), None), x[1], length=2)
    assert last.tolist() == [16, 81]
    assert "custom_call @disc_ral" in jax.jit(square).lower(x[0]).as_text()


def test_it_computes_in_xlas_buffer():
    where = disc_ral.compile(RESULTS).where.as_jax_function()
    with jax.enable_x64():
        y, addresses = jax.jit(where)(jnp.zeros(1, jnp.int64))
        assert addresses.tolist() == [y.unsafe_buffer_pointer()]


@pytest.mark.parametrize("transform", [lambda f: f, jax.jit])
def test_a_written_argument_is_returned_and_never_changed(functions, transform):
    saxpy = transform(functions.saxpy.as_jax_function())
    x, y = jnp.arange(3.0), jnp.ones(3)
    assert saxpy(2.0, x, y).tolist() == [1, 3, 5] and y.tolist() == [1] * 3
    batched = jax.vmap(saxpy, (0, None, None))(jnp.arange(2), x, y)
    assert batched.tolist() == [[1, 1, 1], [1, 2, 3]]
    reverse = functions.reverse.as_jax_function()

    def into_itself(x):
        x = x + 1
        return reverse(x, x)

    assert transform(into_itself)(jnp.arange(2)).tolist() == [2, 1]


def test_a_donated_argument_is_written_in_place(functions):
    saxpy = jax.jit(functions.saxpy.as_jax_function(), donate_argnums=2)
    y = jnp.ones(3) + 1
    address = y.unsafe_buffer_pointer()
    assert saxpy(2.0, jnp.ones(3), y).unsafe_buffer_pointer() == address


def test_scalars_are_static_or_traced(functions):
    numbers = functions.numbers.as_jax_function()
    assert np.array(numbers((3 << 32) + 4, 2.5, True)).tolist() == [7, -2.5]
    assert np.array(jax.jit(numbers)(-4, 2.5, False)).tolist() == [-5, 2.5]
    with jax.enable_x64():
        assert np.array(jax.jit(numbers)(3 << 32, 2.5, True)).tolist() == [3, -2.5]
    with pytest.raises(TypeError, match=r"argument 0 \('n'\) .* scalar of float32"):
        jax.jit(numbers)(1.5, 2.5, True)
    with pytest.raises(ValueError, match="outside"):
        numbers(1 << 70, 2.5, True)


def test_mistakes(functions):
    with pytest.raises(TypeError, match=r"result 0 \('y'\) .* pass result_shapes"):
        functions.square.as_jax_function()
    square = functions.square.as_jax_function(like_first)
    with pytest.raises(TypeError, match="argument 0 .* got an array of int32"):
        jax.jit(square)(jnp.arange(3))
    with pytest.raises(ValueError, match=r"argument 0 .* shape \(3, 1\)"):
        square(floats(3, 1))
    with pytest.raises(TypeError, match="int64 only with jax_enable_x64"):
        functions.wide.as_jax_function()(np.int64([1]))
    with pytest.raises(ValueError, match="cannot be differentiated"):
        jax.grad(lambda x: square(x).sum())(floats(3))
    for shape, message in [((3, 1), "gave it the shape"), ((None,), "every size")]:
        with pytest.raises(ValueError, match=f"result 0 .*{message}"):
            functions.square.as_jax_function(lambda x, s=shape: s)(floats(3))
    short = jax.jit(functions.square.as_jax_function(lambda x: (2,)))
    with pytest.raises(Exception, match=r"result 0 \('y'\) .* got memref<2xf32>"):
        short(floats(3)).block_until_ready()


def test_a_failure_has_our_message(program):
    scale = jax.jit(program.main.as_jax_function(like_first))
    with pytest.raises(jax.errors.JaxRuntimeError, match="arrays.mlir:.*is zero"):
        scale(floats(3), 0.0).block_until_ready()
    assert scale(floats(3), 2.0).tolist() == [0, 2, 4]


def test_each_load_keeps_its_handlers_while_a_jitted_function_lasts():
    def fail(x, factor):
        raise KeyError("nothing to scale")

    def build(handler):
        source = DOCS / "examples" / "dispatch.mlir"
        program = disc_ral.compile(source, handlers={"scale": handler})
        function = program.main.as_jax_function(like_first)
        return jax.jit(function).lower(floats(3)).compile()

    times, plus, failing = map(build, (np.multiply, np.add, fail))
    gc.collect()
    assert (times(floats(3))[0].tolist(), plus(floats(3))[0][0]) == ([0, 2, 4], 2)
    with pytest.raises(jax.errors.JaxRuntimeError, match="nothing to scale"):
        jax.block_until_ready(failing(floats(3)))


CACHED = """import disc_ral, jax, sys
jax.config.update("jax_compilation_cache_dir", sys.argv[1])
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
events = []
jax.monitoring.register_event_listener(lambda event, **_: events.append(event))
for number in sys.argv[2:]:
    events.clear()
    source = f"func.func @f() -> i32 {{ %c = arith.constant {number} : i32 \\
        return %c : i32 }}"
    result = jax.jit(disc_ral.compile(source).f.as_jax_function())()
    print(result, "/jax/compilation_cache/cache_hits" in events)"""


def test_the_persistent_cache_serves_only_the_same_program(tmp_path):
    assert run_python(CACHED, tmp_path, 1).endswith("1 False\n")
    assert run_python(CACHED, tmp_path, 2, 1).endswith("2 False\n1 True\n")


def test_the_manual():
    manual.check_section("JAX")
