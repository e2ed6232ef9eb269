"""Run by test_cuda.py on the stand-in driver, whose streams do nothing until they
are awaited, and whose device memory the host cannot touch."""

import copy
import ctypes
import gc
from ctypes import byref, c_size_t, c_uint64, c_void_p

import disc_ral
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import ARRAYS, HERE, Shared, floats

driver = ctypes.CDLL("libcuda.so.1")
driver.disc_ral_standin_count.restype = ctypes.c_long
get_pointer = ctypes.pythonapi.PyCapsule_GetPointer
get_pointer.restype, get_pointer.argtypes = c_void_p, [ctypes.py_object, c_void_p]


def cu(name, *arguments):
    assert getattr(driver, name)(*arguments) == 0, name


def count(name):
    return driver.disc_ral_standin_count(name.encode())


def tensor_words(capsule):
    """The address and the device of a versioned capsule's tensor."""
    return (c_uint64 * 2).from_address(get_pointer(capsule, b"dltensor_versioned") + 32)


class Library:
    """Stands for PyTorch or CuPy: it has a stream of its own."""

    def __init__(self):
        self.context, self.stream, self.event = c_void_p(), c_void_p(), c_void_p()
        self.memory = []
        cu("cuInit", 0)
        self.device = ctypes.c_int()
        cu("cuDeviceGet", byref(self.device), 0)
        cu("cuDevicePrimaryCtxRetain", byref(self.context), self.device)
        cu("cuCtxPushCurrent_v2", self.context)
        cu("cuStreamCreate", byref(self.stream), 1)
        cu("cuEventCreate", byref(self.event), 2)

    def copy(self, to, source, size):
        cu("cuMemcpyAsync", c_uint64(to), c_uint64(source), c_size_t(size), self.stream)

    def close(self):
        cu("cuStreamSynchronize", self.stream)
        for address, _ in self.memory:
            cu("cuMemFree_v2", address)
        cu("cuEventDestroy_v2", self.event)
        cu("cuStreamDestroy_v2", self.stream)
        cu("cuCtxPopCurrent_v2", byref(self.context))
        cu("cuDevicePrimaryCtxRelease_v2", self.device)


class Tensor:
    """A view of an array whose upload is still queued on the library's stream."""

    def __init__(
        self, library, host, view=lambda array: array, ordinal=0, managed=False
    ):
        self.library, self.host, self.view = library, host, view(host)
        self.address, self.ordinal, self.streams = c_uint64(), ordinal, []
        self.kind = 13 if managed else 2
        if managed:
            cu("cuMemAllocManaged", byref(self.address), c_size_t(host.nbytes), 1)
        else:
            cu("cuMemAlloc_v2", byref(self.address), c_size_t(host.nbytes))
        library.memory.append((self.address, host))
        library.copy(self.address.value, host.ctypes.data, host.nbytes)

    def __dlpack_device__(self):
        return self.kind, self.ordinal

    def __dlpack__(self, *, max_version, stream=None):
        self.streams.append(stream)
        if self.kind == 13:
            # The stream may be another GPU's.
            cu("cuStreamSynchronize", self.library.stream)
        else:
            cu("cuEventRecord", self.library.event, self.library.stream)
            cu("cuStreamWaitEvent", c_void_p(stream), self.library.event, 0)
        capsule = self.view.__dlpack__(max_version=max_version)
        words = tensor_words(capsule)
        words[0] += self.address.value - self.host.ctypes.data
        words[1] = self.kind | self.ordinal << 32
        return capsule

    def read(self):
        result = np.empty_like(self.host)
        self.library.copy(result.ctypes.data, self.address.value, result.nbytes)
        cu("cuStreamSynchronize", self.library.stream)
        return result


@pytest.fixture
def library():
    library = Library()
    yield library
    gc.collect()
    library.close()


@pytest.fixture
def gpu():
    return disc_ral.compile(ARRAYS, device="cuda")


def test_host_arrays_give_host_results(gpu):
    launches = count("cuLaunchKernel")
    assert gpu.device == "cuda:0" and gpu.main(floats(3), 2.0).tolist() == [0, 2, 4]
    out = floats(3, 2).T
    gpu.accumulate(floats(2, 3), out)
    assert_array_equal(out, floats(2, 3) + floats(3, 2).T)
    assert count("cuLaunchKernel") == launches + 2
    assert disc_ral.compile(ARRAYS, device="auto").device == "cpu"
    assert gpu.recompile(device="cuda:1").device == "cuda:1"


def test_device_arrays_are_not_copied_and_follow_their_stream(gpu, library):
    x = Tensor(library, floats(3))
    copies = count("cuMemcpyAsync")
    y = gpu.main(gpu.main(x, 2.0), 5.0)
    assert count("cuMemcpyAsync") == copies
    assert repr(y) == "DeviceArray(shape=(3,), dtype=float32, device='cuda:0')"
    assert y.numpy().tolist() == np.asarray(y).tolist() == [0, 10, 20]
    capsule = gpu.same(x).__dlpack__(max_version=(1, 0))
    assert [*tensor_words(capsule)] == [x.address.value, 2]
    assert gpu.main(Shared(y), 2.0).numpy().tolist() == [0, 20, 40]


def test_the_callers_stream(gpu, library):
    x, stream = Tensor(library, floats(3)), c_void_p()
    cu("cuStreamCreate", byref(stream), 1)
    y = gpu.main(x, 2.0, stream=stream.value)
    cu("cuStreamDestroy_v2", stream)
    assert y.numpy().tolist() == [0, 2, 4]

    class Default:
        cuda_stream = 0

    assert gpu.main(x, 3.0, stream=Default()).numpy().tolist() == [0, 3, 6]
    assert x.streams == [stream.value, 1]
    with pytest.raises(TypeError, match="stream must be"):
        gpu.main(x, 3.0, stream="default")


def test_other_layouts_and_places(gpu, library):
    x = Tensor(library, floats(3, 2), lambda array: array.T)
    out = Tensor(library, floats(2, 6), lambda array: array[:, ::2])
    gpu.accumulate(x, out)
    gpu.accumulate(floats(3, 2).T, out)
    expected = floats(2, 6)
    expected[:, ::2] += 2 * floats(3, 2).T
    assert_array_equal(out.read(), expected)
    host = floats(3, 2).T
    gpu.accumulate(x, host)
    assert_array_equal(host, 2 * floats(3, 2).T)
    assert gpu.first(Tensor(library, floats(4) + 9)) == 9


def test_overlapping_arguments_move_together(gpu, library):
    """On the stand-in, each block adds its row after the one before."""
    expected = floats(4, 2).cumsum(axis=0)
    host = floats(4, 4)
    host[:, ::2] = floats(4, 2)
    rows = Tensor(library, host, lambda array: array[1:, ::2])
    before = copy.copy(rows)
    before.view = host[:-1, ::2]
    gpu.accumulate(before, rows)
    assert_array_equal(rows.read()[:, ::2], expected)


def test_a_read_only_device_array_is_never_written(gpu, library):
    frozen = floats(2, 2)
    frozen.flags.writeable = False
    out = Tensor(library, frozen)
    with pytest.raises(ValueError, match="argument 1 of 'accumulate' is read-only"):
        gpu.accumulate(out, out)
    assert_array_equal(out.read(), frozen)


def test_the_wrong_device(gpu, library):
    with pytest.raises(ValueError, match="argument 0 .* on cuda:1, .* on cuda:0"):
        gpu.main(Tensor(library, floats(3), ordinal=1), 2.0)
    y = gpu.main(Tensor(library, floats(3)), 2.0)
    with pytest.raises(ValueError, match="argument 0 .* on cuda:0, .* on the CPU"):
        gpu.recompile(device="cpu").main(y, 2.0)


def test_a_managed_array_suits_every_gpu(gpu, library):
    x = Tensor(library, floats(3), managed=True)
    y = gpu.recompile(device="cuda:1").main(x, 2.0)
    assert y.device == "cuda:1" and y.numpy().tolist() == [0, 2, 4]
    with pytest.raises(ValueError, match="on the CPU"):
        gpu.recompile(device="cpu").main(x, 2.0)


def test_a_failed_kernel_is_reported_by_its_call(gpu, library):
    x = Tensor(library, floats(3))
    with pytest.raises(disc_ral.ExecutionError, match="is zero") as caught:
        gpu.main(x, 0.0)
    assert caught.value.kernel == "main_kernel::main_kernel"
    assert gpu.main(x, 1.0).numpy().tolist() == [0, 1, 2]


def test_lent_memory_is_not_reused_under_queued_work(gpu, library):
    x, seen = Tensor(library, floats(3)), floats(3)
    capsule = gpu.main(x, 2.0).__dlpack__(max_version=(1, 0))
    y = gpu.main(x, 1.0)
    library.copy(seen.ctypes.data, tensor_words(capsule)[0], seen.nbytes)
    del capsule
    gpu.main(y, 7.0)
    cu("cuStreamSynchronize", library.stream)
    assert seen.tolist() == [0, 2, 4]


def test_lent_memory_is_reused_after_a_wait_for_every_stream(gpu, library):
    x, seen, addresses = Tensor(library, floats(3)), floats(200, 3), set()
    x = gpu.main(x, 1.0)
    for factor, row in enumerate(seen, 1):
        capsule = gpu.main(x, factor).__dlpack__(max_version=(1, 0))
        addresses.add(tensor_words(capsule)[0])
        library.copy(row.ctypes.data, tensor_words(capsule)[0], row.nbytes)
    cu("cuStreamSynchronize", library.stream)
    assert_array_equal(seen, np.outer(range(1, 201), floats(3)))
    assert len(addresses) < 100 and count("cuCtxSynchronize") == 0

    freed = count("cuMemFree")
    disc_ral.free_unused_memory()
    assert count("cuMemFree") - freed >= len(addresses) - 1


def test_releasing_lent_memory_calls_no_driver_and_spares_a_capture(gpu, library):
    y = gpu.main(Tensor(library, floats(3)), 2.0)
    capsule, graph = y.__dlpack__(max_version=(1, 0)), c_void_p()
    cu("cuStreamBeginCapture_v2", library.stream, 0)
    calls = driver.disc_ral_standin_count(None)
    del y, capsule
    assert driver.disc_ral_standin_count(None) == calls
    cu("cuStreamEndCapture", library.stream, byref(graph))
    cu("cuGraphDestroy", graph)


def test_a_result_outlives_its_program_and_exports_copies(library):
    y = disc_ral.compile(ARRAYS, device="cuda").main(Tensor(library, floats(3)), 2.0)
    gc.collect()
    assert np.from_dlpack(y, device="cpu").tolist() == [0, 2, 4]
    same, copy = (y.__dlpack__(max_version=(1, 0), copy=c) for c in (None, True))
    assert tensor_words(same)[0] != tensor_words(copy)[0]
    with pytest.raises(BufferError):
        y.__dlpack__(dl_device=(1, 0), copy=False)


@pytest.mark.parametrize("form", ["same", "host", "foreign"])
def test_a_handler_on_the_gpu(library, form):
    def relay(x, stream):
        assert isinstance(x, disc_ral.DeviceArray) and stream
        if form == "same":
            return x
        return x.numpy() if form == "host" else Tensor(library, x.numpy())

    source = HERE / "Inputs" / "gpu-handler.mlir"
    program = disc_ral.compile(source, device="cuda", handlers={"pass": relay})
    assert program.relay().tolist() == [5, 5, 5]
