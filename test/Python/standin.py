"""Another library's streams and arrays, on the stand-in driver.

Its streams do nothing until they are awaited, and then only the work that the wait
depends on. So a missing order shows as a wrong result.
"""

import ctypes
from contextlib import contextmanager
from ctypes import byref, c_size_t, c_uint64, c_void_p

import numpy as np

driver = ctypes.CDLL("libcuda.so.1")
driver.disc_ral_standin_count.restype = ctypes.c_long
get_pointer = ctypes.pythonapi.PyCapsule_GetPointer
get_pointer.restype, get_pointer.argtypes = c_void_p, [ctypes.py_object, c_void_p]


def cu(name, *arguments):
    assert getattr(driver, name)(*arguments) == 0, name


def count(name):
    return driver.disc_ral_standin_count(name.encode())


def count_waits():
    names = "cuStreamSynchronize cuEventSynchronize cuCtxSynchronize cuMemFree"
    return {name: count(name) for name in names.split()}


@contextmanager
def no_wait():
    before = count_waits()
    yield
    assert count_waits() == before


def tensor_words(capsule):
    """The address and the device of a versioned capsule's tensor."""
    return (c_uint64 * 2).from_address(get_pointer(capsule, b"dltensor_versioned") + 32)


class Library:
    """Stands for PyTorch or CuPy: it has a stream of its own."""

    def __init__(self):
        self.context, self.event = c_void_p(), c_void_p()
        self.memory, self.streams, self.graphs = [], [], []
        cu("cuInit", 0)
        self.device = ctypes.c_int()
        cu("cuDeviceGet", byref(self.device), 0)
        cu("cuDevicePrimaryCtxRetain", byref(self.context), self.device)
        cu("cuCtxPushCurrent_v2", self.context)
        self.stream = c_void_p(self.make_stream())
        cu("cuEventCreate", byref(self.event), 2)

    def make_stream(self):
        stream = c_void_p()
        cu("cuStreamCreate", byref(stream), 1)
        self.streams.append(stream.value)
        return stream.value

    def end_stream(self, stream):
        self.streams.remove(stream)
        cu("cuStreamSynchronize", c_void_p(stream))
        cu("cuStreamDestroy_v2", c_void_p(stream))

    def read(self, capsule, size):
        """The floats of a capsule, as work on the library's stream finds them."""
        result = np.empty(size, np.float32)
        self.copy(result.ctypes.data, tensor_words(capsule)[0], result.nbytes)
        cu("cuStreamSynchronize", self.stream)
        return result.tolist()

    def copy(self, to, source, size):
        cu("cuMemcpyAsync", c_uint64(to), c_uint64(source), c_size_t(size), self.stream)

    def close(self):
        for stream in [*self.streams]:
            self.end_stream(stream)
        for graph in self.graphs:
            cu("cuGraphDestroy", graph)
        for address, _ in self.memory:
            cu("cuMemFree_v2", address)
        cu("cuEventDestroy_v2", self.event)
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
        elif stream != self.library.stream.value:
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


class _DLTensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint8 * 4),
        ("shape", c_void_p),
        ("strides", c_void_p),
        ("offset", c_uint64),
    ]


@ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.POINTER(_DLTensor))
def _describe(tensor, out):
    view = tensor.view
    tensor.layout = np.int64([view.shape, np.divide(view.strides, view.itemsize)])
    address = tensor.address.value + view.ctypes.data - tensor.host.ctypes.data
    shape, strides = (row.ctypes.data for row in tensor.layout)
    out[0] = _DLTensor(address, (2, 0), view.ndim, (2, 32, 1, 0), shape, strides, 0)
    return 0


@ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.POINTER(c_void_p))
def _tell_stream(kind, ordinal, out):
    out[0] = Exchanged.current
    return 0


_api = (c_void_p * 7)(
    1 | 3 << 32,
    *[None] * 4,
    *(ctypes.cast(function, c_void_p) for function in (_describe, _tell_stream)),
)
_API_NAME = b"dlpack_exchange_api"
_make_capsule = ctypes.pythonapi.PyCapsule_New
_make_capsule.restype = ctypes.py_object
_make_capsule.argtypes = [c_void_p, ctypes.c_char_p, c_void_p]


class Exchanged(Tensor):
    """Of floats. Like PyTorch's, it has DLPack's C exchange API."""

    __dlpack_c_exchange_api__ = _make_capsule(_api, _API_NAME, None)
    current = None

    def __init__(self, library, *arguments):
        super().__init__(library, *arguments)
        Exchanged.current = library.stream.value
