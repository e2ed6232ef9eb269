import array
import gc
import pickle
import sys
import weakref

import disc_ral
import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import ARRAYS, Shared, floats

DTYPES = {
    "i1": np.bool_,
    **{f"i{n}": f"int{n}" for n in (8, 16, 32, 64)},
    **{f"ui{n}": f"uint{n}" for n in (8, 16, 32, 64)},
    **{f"f{n}": f"float{n}" for n in (16, 32, 64)},
    "bf16": ml_dtypes.bfloat16,
    "index": np.int64,
}


@pytest.fixture(scope="module")
def typed():
    functions = [
        f"""func.func @{t}(%x: {t}) -> {t} {{ return %x : {t} }}
        func.func @copy_{t}(%x: memref<3x{t}>) -> memref<3x{t}> {{
          %y = memref.alloc() : memref<3x{t}>
          memref.copy %x, %y : memref<3x{t}> to memref<3x{t}>
          return %y : memref<3x{t}>
        }}"""
        for t in DTYPES
    ]
    return disc_ral.compile(
        "\n".join(functions)
        + """func.func @pair(%x: memref<f32>) -> (f32, memref<f32>) {
          %a = memref.load %x[] : memref<f32>
          return %a, %x : f32, memref<f32>
        }"""
    )


@pytest.mark.parametrize("name", DTYPES)
def test_every_element_type(typed, name):
    x = np.array([1, 0, 3]).astype(DTYPES[name])
    y = typed[f"copy_{name}"](x)
    assert y.dtype == x.dtype and y.tolist() == x.tolist()
    assert typed[f"copy_{name}"](Shared(y)).tolist() == x.tolist()
    for scalar in (x[2], x[2].item(), np.array(x[2])):
        result = typed[name](scalar)
        assert result == x[2].item() and type(result) is type(x[2].item())


def test_scalars_at_their_limits(typed):
    assert typed.i8(-128) == -128
    assert typed.i64(-(2**63)) == -(2**63)
    assert typed.ui64(2**64 - 1) == 2**64 - 1
    assert typed.f32(3) == 3.0 and typed.f32(float("inf")) == float("inf")
    assert typed.f16(0.1) == float(np.float16(0.1))
    assert typed.pair(2.5)[0] == 2.5
    assert typed.copy_i8(np.array([255, 0, 1], np.uint8)).tolist() == [-1, 0, 1]


@pytest.mark.parametrize(
    ("name", "value", "kind"),
    [
        ("i8", 128, ValueError),
        ("i32", 2**31, ValueError),
        ("i64", 2**63, ValueError),
        ("ui8", -1, ValueError),
        ("i1", 2, ValueError),
        ("f32", 1e39, ValueError),
        ("f16", 1e6, ValueError),
        ("f64", 2**2000, ValueError),
        ("i32", 1.0, TypeError),
        ("i32", np.float32(1), TypeError),
        ("f32", "1", TypeError),
        ("f32", 1j, TypeError),
        ("f32", None, TypeError),
        ("f32", floats(1), TypeError),
        ("copy_f32", 1.0, TypeError),
        ("copy_f32", [1.0, 2.0, 3.0], TypeError),
        ("copy_f32", np.zeros(3), TypeError),
        ("copy_f32", np.zeros(3, object), TypeError),
        ("copy_f32", Shared(np.zeros(3, np.complex64)), TypeError),
        ("copy_f32", np.ma.array(floats(3)), TypeError),
        ("copy_ui8", np.zeros(3, np.int8), TypeError),
        ("copy_f32", floats(4), ValueError),
        ("copy_f32", floats(3, 1), ValueError),
        ("copy_f32", Shared(floats(3).astype(">f4")), ValueError),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_wrong_argument_is_named(typed, name, value, kind):
    with pytest.raises(kind, match=rf"argument 0 \('x'\) of '{name}': expected "):
        typed[name](value)


def test_a_wrong_call(program):
    with pytest.raises(TypeError, match=r"main\(.*takes 2 arguments, but got 1"):
        program.main(floats(3))
    with pytest.raises(TypeError, match="argument 1 .* 'main': expected f32, got str"):
        program.main(floats(3), "2")
    with pytest.raises(TypeError, match="keyword argument 'scale'"):
        program.main(floats(3), scale=2)
    with pytest.raises(ValueError, match="on the CPU"):
        program.main(floats(3), 2.0, stream=1)


class Unversioned(Shared):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@pytest.mark.parametrize("wrap", [np.asarray, Shared, Unversioned, memoryview])
def test_what_fits_is_not_copied(program, wrap):
    x = floats(5)
    assert program.same(wrap(x)).ctypes.data == x.ctypes.data
    view = floats(4, 6)[::-1, 1::2].T
    result = program.any_strides(wrap(view))
    assert (result.ctypes.data, result.strides) == (view.ctypes.data, view.strides)
    out = floats(2, 3)
    assert program.accumulate(wrap(floats(2, 3)), wrap(out)) is None
    assert_array_equal(out, 2 * floats(2, 3))


def test_other_kinds_of_array(program):
    for x in (array.array("f", [0, 1]), pickle.loads(pickle.dumps(floats(2)))):
        assert program.main(x, 2.0).tolist() == [0, 2]
    assert program.main(floats(0), 2.0).shape == (0,)


def misaligned(x):
    return np.ndarray(x.shape, x.dtype, bytearray(x.nbytes + 1), 1)


LAYOUTS = {
    "fortran": lambda x: np.empty_like(x, order="F"),
    "stepped": lambda x: np.zeros((6, 12), np.float32)[::2, ::3],
    "reversed": lambda x: np.empty_like(x)[::-1, ::-1],
    "swapped": lambda x: np.empty(x.shape, ">f4"),
    "misaligned": misaligned,
    "field": lambda x: np.empty(x.shape, "u1,f4")["f1"],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_result(program, layout):
    x, out = (LAYOUTS[layout](floats(3, 4)) for _ in range(2))
    x[...], out[...] = floats(3, 4), 100
    program.accumulate(x, out)
    assert_array_equal(out, floats(3, 4) + 100)
    assert_array_equal(program.any_strides(x), floats(3, 4))
    assert program.padded(x) == 5 and x[1, 1] == -1 and x[2, 3] == 11


def test_strides_that_cannot_hold_the_array(program):
    with pytest.raises(ValueError, match="argument 0 .* 'padded'.*overlap"):
        program.padded(floats(3, 5))


def test_copies_do_not_undo_each_other(program):
    x = np.zeros(8, np.float32)
    program.mark(x[::2], x[::2], True)
    assert x.nonzero()[0].tolist() == [0, 2]
    x[:] = 0
    program.mark(x[1::2], x[::2], True)
    assert x.nonzero()[0].tolist() == [1, 2]
    x[:] = 0
    program.mark(x[2::2], x[::2], False)
    assert x.nonzero()[0].tolist() == [2]


@pytest.mark.parametrize("wrap", [np.asarray, Shared])
def test_a_read_only_array_is_never_written(program, wrap):
    frozen = floats(2, 3)
    frozen.flags.writeable = False
    out = floats(2, 3)
    program.accumulate(wrap(frozen), out)
    assert_array_equal(out, 2 * frozen)
    with pytest.raises(ValueError, match="argument 1 .* 'accumulate' is read-only"):
        program.accumulate(out, wrap(frozen))
    assert_array_equal(frozen, floats(2, 3))
    # The entry could have written it, but did not.
    program.mark(floats(3), wrap(frozen[0]), False)


def test_a_read_only_array_that_is_only_read_is_not_copied(program):
    frozen = np.frombuffer(bytes(12), np.float32)
    result = program.same(frozen)
    assert result.ctypes.data == frozen.ctypes.data and not result.flags.writeable
    assert [t.written for t in program.accumulate.inputs] == [False, True]


def test_results_outlive_the_program_and_convert_in_place():
    program = disc_ral.compile(ARRAYS, threads=3)
    gone = weakref.ref(program.main._module)
    first, second = program.main(floats(3), 2.0), program.main(floats(3), 3.0)
    view = program.same(floats(3) + 1)
    del program
    assert gone() is None
    gc.collect()
    assert (first.tolist(), second.tolist()) == ([0, 2, 4], [0, 3, 6])
    assert view.tolist() == [1, 2, 3]
    assert np.from_dlpack(first).ctypes.data == first.ctypes.data


def test_no_argument_is_kept(program):
    x = floats(6)
    before = sys.getrefcount(x)
    for argument in (x, Shared(x), Unversioned(x), x[::2]):
        program.same(argument)
        with pytest.raises(ValueError):
            program.first(argument)
    del argument
    assert sys.getrefcount(x) == before


def test_results_that_are_fed_back_form_no_chain(program):
    x = floats(3)
    for _ in range(200_000):
        x = program.same(x)
    assert x.base.base is None
