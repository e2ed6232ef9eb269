"""The frameworks' calls on a GPU. Run by test_cuda.py on the stand-in driver.

PyTorch's and JAX's own builds for CUDA cannot run there. So these cases make the
calls that those would make, through DLPack's exchange API and XLA's C structures.
"""

import ctypes
from ctypes import addressof, c_int64, c_void_p
from types import SimpleNamespace

import disc_ral
import jax
import numpy as np
import pytest
from disc_ral import _jax, _native
from standin import Exchanged, count, get_pointer, no_wait
from support import ARRAYS, FUNCTIONS, floats


def tensor_function(entry, library, find_shapes):
    def empty(shape, strides, dtype):
        return Exchanged(library, np.full(shape, -1, dtype))

    unused = ["empty_on_host", "make_dense", "check_shapes", "check_result", "adapt"]
    return _native.TensorFunction(
        entry,
        SimpleNamespace(
            types=(Exchanged,),
            dtypes=(np.float32,) * len(entry.results),
            empty_on_device=empty,
            find_shapes=find_shapes,
            **dict.fromkeys(unused),
        ),
    )


@pytest.mark.parametrize("shapes", [None, lambda x, factor: x.view.shape])
def test_a_tensor_function_works_on_the_current_stream(
    gpu, library, shapes, monkeypatch
):
    monkeypatch.setattr(Exchanged, "is_neg", lambda self: False, raising=False)
    function, x = tensor_function(gpu.main, library, shapes), floats(3)
    x, copies = Exchanged(library, x), count("cuMemcpyAsync")
    with no_wait():
        (y,) = function(*function(x, 2.0), 5.0)
    # Each new tensor is filled once by this test.
    assert count("cuMemcpyAsync") - copies == (2 if shapes else 4)
    assert y.read().tolist() == [0, 10, 20]
    function(x, 0.0)[0].read()
    with pytest.raises(disc_ral.ExecutionError, match="the factor is zero"):
        function(x, 1.0)


def test_jax_on_the_cpu_calls_a_program_on_the_gpu(gpu):
    function = gpu.main.as_jax_function(lambda x, factor: x.shape)
    assert jax.jit(function)(floats(3), 2.0).tolist() == [0, 2, 4]


class Xla:
    """Calls the handler for CUDA. Each structure is a list of 64-bit words."""

    def __init__(self, stream, ordinal=0):
        self.kept, self.messages = [], []

        def answer(value):
            return self.function(lambda words: words.__setitem__(3, value))

        def create_error(words):
            self.messages.append(ctypes.string_at(words[2]).decode())
            return 1

        functions = [0] * 18
        functions[0], functions[4] = self.function(create_error), answer(stream)
        functions[17] = answer(ordinal)
        self.api = self.words(*[0] * 6, *functions)

    def function(self, body):
        self.kept.append(ctypes.CFUNCTYPE(c_void_p, ctypes.POINTER(c_int64))(body))
        return ctypes.cast(self.kept[-1], c_void_p).value

    def words(self, *values):
        return self.keep(np.int64(values).tobytes())

    def keep(self, data):
        self.kept.append(ctypes.create_string_buffer(data))
        return addressof(self.kept[-1])

    def span(self, text):
        return self.words(self.keep(text.encode()), len(text))

    def buffers(self, tensors):
        f32 = 11
        described = [
            self.words(
                0, 0, f32, t.address.value, t.view.ndim, self.words(*t.view.shape)
            )
            for t in tensors
        ]
        return 0, 0, len(tensors), 0, self.words(*described)

    def call(self, entry, operands, results, constants=()):
        array, string = 1, 4
        attributes = (
            *(0, 0, 2, self.keep(np.int32([array, string]).tobytes())),
            self.words(self.span("constants"), self.span("entry")),
            self.words(
                self.words(0, len(constants), self.words(*constants)),
                self.span(_jax._offer(entry)),
            ),
        )
        values = *self.buffers(operands), *self.buffers(results), *attributes
        handler = get_pointer(_native.XLA_HANDLERS["CUDA"], None)
        frame = self.words(0, 0, self.api, 0, 3, *values, 0)
        failed = ctypes.CFUNCTYPE(c_void_p, c_void_p)(handler)(frame)
        return self.messages.pop() if failed else None


def constant(position, number):
    return position, int(np.float32(number).view(np.int32)), 0


def test_xlas_handler_works_on_xlas_stream(library):
    program, xla = disc_ral.compile(FUNCTIONS, device="cuda"), Xla(library.stream.value)
    x, y = Exchanged(library, floats(3)), Exchanged(library, floats(3))
    square, saxpy = program.square, program.saxpy
    with no_wait():
        assert xla.call(square, [x], [y]) is None
        assert xla.call(saxpy, [x, y], [y], constant(0, 10)) is None
    assert y.read().tolist() == [0, 11, 24]
    traced = Exchanged(library, np.array(100, np.float32))
    assert xla.call(saxpy, [traced, x, y], [y]) is None
    assert y.read().tolist() == [0, 111, 224]


def test_xlas_handler_reports_failures_and_numbers(gpu, library):
    xla = Xla(library.stream.value)
    x, y = Exchanged(library, floats(3)), Exchanged(library, floats(3))
    assert "the factor is zero" in xla.call(gpu.main, [x], [y], constant(1, 0))
    elsewhere = Xla(library.stream.value, ordinal=1).call(gpu.same, [x], [y])
    assert elsewhere == "the arrays are on cuda:1, but the program is on cuda:0"
    on_cpu = disc_ral.compile(ARRAYS, device="cpu").same
    assert xla.call(on_cpu, [x], [y]).endswith("the program is on the CPU")

    numbers = disc_ral.compile(FUNCTIONS, device="cuda").numbers
    whole, real = (Exchanged(library, np.zeros((), t)) for t in (np.int32, np.float32))
    constants = 0, 7, 0, 1, int(np.float64(2.5).view(np.int64)), 0, 2, 1, 0
    assert xla.call(numbers, [], [whole, real], constants) is None
    assert (whole.read(), real.read()) == (7, -2.5)
