"""Results in the caller's arrays, and values by name."""

import disc_ral
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import RESULTS, Shared, floats


@pytest.fixture(scope="module")
def named():
    return disc_ral.compile(RESULTS, device="cpu")


@pytest.mark.parametrize(
    "form", [lambda y: y, lambda y: (y,), lambda y: [y], lambda y: {"y": y}]
)
def test_the_call_returns_the_array_that_it_was_given(named, form):
    y = np.zeros((2, 3), np.float32)
    assert named.square(floats(2, 3), out=form(y)) is y
    assert_array_equal(y, floats(2, 3) ** 2)


@pytest.mark.parametrize("form", [lambda y: y, Shared, memoryview])
def test_the_entry_computes_in_the_callers_array(named, form):
    y, addresses = floats(4), np.zeros(1, np.int64)
    out = form(y)
    assert named.where(addresses, out=out) is out
    assert addresses[0] == y.ctypes.data and y.tolist() == [1] * 4


def test_outputs_of_any_strides_and_in_place(named):
    whole = np.zeros((3, 4), np.float32)
    named.square(floats(3, 2).T, out=whole[::-1, ::2].T)
    assert_array_equal(whole[::-1, ::2], floats(3, 2) ** 2)
    assert not whole[:, 1::2].any()
    x, y = floats(3), floats(3) + 1
    named.both(x, y, out=(y, x, None))
    assert (y.tolist(), x.tolist()) == ([1, 3, 5], [0, 2, 6])


def test_none_leaves_a_result_to_the_runtime(named):
    x, out = floats(3), floats(3)
    for form in ((None, out, None), {"a*b": out}):
        total, product, size = named.both(x, x, out=form)
        assert product is out and size == 3
        assert (total.tolist(), out.tolist()) == ([0, 2, 4], [0, 1, 4])
    assert named.square(floats(2, 3), out=None).shape == (2, 3)


def frozen(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("out", "kind", "message"),
    [
        (floats(4), ValueError, r"expected memref<3xf32> .*, got memref<4xf32>"),
        (floats(3, 1), ValueError, r"got an array of shape \(3, 1\)"),
        (np.zeros(3), TypeError, "got an array of float64"),
        (frozen(floats(3)), ValueError, "got a read-only array"),
        (floats(3).astype(">f4"), ValueError, "another byte order"),
        (np.lib.stride_tricks.as_strided(floats(1), (3,), (0,)), ValueError, "overlap"),
        (1.0, TypeError, "a number"),
        ([0.0] * 3, TypeError, "list, which is not an array"),
    ],
)
def test_a_wrong_output_is_an_error_that_names_the_result(named, out, kind, message):
    before = np.array(out)
    with pytest.raises(kind, match=rf"result 1 \('a\*b'\) of 'both'.*{message}"):
        named.both(floats(3), floats(3), out=(None, out, None))
    assert_array_equal(out, before)


def test_other_mistakes_with_out(named, program):
    x, y = floats(3), floats(3)
    with pytest.raises(TypeError, match="has 3 results, but out has 1"):
        named.both(x, x, out=y)
    with pytest.raises(TypeError, match="no result 'total'; it has 'sum', 'a.b', 2"):
        named.both(x, x, out={"total": y})
    with pytest.raises(TypeError, match="result 2 of 'both' is a number"):
        named.both(x, x, out=(None, None, np.zeros((), np.int64)))
    with pytest.raises(ValueError, match="result 1 .* overlaps that of result 0"):
        named.both(x, x, out=(y, y, None))
    with pytest.raises(TypeError, match="has 0 results, but out has 1"):
        program.mark(x, y, False, out=y)
    addresses = np.zeros(4, np.int64)
    for argument in (addresses[:1], addresses[:1].view(">i8")):
        with pytest.raises(ValueError, match="result 0 .* overlaps argument 0"):
            named.where(argument, out=addresses[:2].view(np.float32))


def test_arguments_and_results_by_name(named):
    assert [value.name for value in named.both.inputs] == ["input/x:0", "self"]
    assert [value.name for value in named.both.results] == ["sum", "a*b", None]
    results = named.both.by_name(**{"self": floats(2) + 1, "input/x:0": floats(2)})
    assert [*results] == ["sum", "a*b", 2]
    assert [np.asarray(r).tolist() for r in results.values()] == [[1, 3], [0, 2], 2]
    assert type(named.both(floats(2), self=floats(2))) is tuple
    y = floats(2, 3)
    assert named.square.by_name(x=y, out=y)["y"] is y and y[1, 2] == 25


def test_an_input_has_the_first_claim_on_its_name(named):
    x, y, z = np.int32([[5, 7], [1, 2], [0, 0]])
    assert named.clash(stream=y, out=x).tolist() == [4, 5]
    assert named.clash(x, stream=y, out=z) is z and z.tolist() == [4, 5]
    with pytest.raises(ValueError, match="stream was given"):
        named.clash(x, y, stream=1)


def test_mistakes_with_names(named):
    x = floats(2)
    with pytest.raises(TypeError, match="'y'; its arguments are 'input/x:0', 'self'"):
        named.both(x, y=x)
    with pytest.raises(TypeError, match="two values for argument 'self'"):
        named.both(x, x, self=x)
    with pytest.raises(TypeError, match="but got 1; it lacks 'input/x:0'"):
        named.both(self=x)
    with pytest.raises(TypeError, match=r"argument 1 \('self'\) of 'both': expected"):
        named.both(x, self=np.zeros(2))
