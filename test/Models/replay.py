"""Captures a bundle's entry in one CUDA graph, and launches that on other data.

usage: replay.py BUNDLE FOLDER, which has input0.npy and so on, and gets the results

All inputs are in device memory, so a run that waits or reads them on the host fails.
"""

import ctypes
import itertools
import sys
from ctypes import POINTER, byref, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

import disc_ral
import numpy as np

# In the order of DISC_RAL_ELEMENT_TYPES, which starts at 1.
ELEMENTS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "V2", "f4", "f8"]
DEVICE_CUDA, MEMORY_DEVICE, STREAM_NON_BLOCKING = 2, 1, 1

driver = ctypes.CDLL("libcuda.so.1")
runtime = ctypes.CDLL(str(Path(disc_ral.__file__).parent / "lib/libdisc_ral.so"))


class Options(ctypes.Structure):
    _fields_ = (("struct_size", c_uint32), ("device", c_int32))


class Value(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("element", c_int32),
        ("rank", c_int32),
        ("data", c_void_p),
        ("sizes", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("owner", c_void_p),
        ("memory", c_int32),
    )


def cuda(name: str, *arguments: Any) -> None:
    status = getattr(driver, f"cu{name}")(*arguments)
    assert status == 0, f"cu{name} has failed with {status}"


def query(name: str, result: Any, *arguments: Any) -> Any:
    function = getattr(runtime, f"disc_ral_{name}")
    function.restype = result
    return function(*arguments)


def call(name: str, *arguments: Any) -> None:
    if error := query(name, c_void_p, *arguments):
        sys.exit(query("error_message", ctypes.c_char_p, c_void_p(error)).decode())


def allocate(array: Any) -> Value:
    data = c_void_p()
    cuda("MemAlloc_v2", byref(data), c_size_t(max(array.nbytes, 1)))
    element = ELEMENTS.index(array.dtype.str[1:].replace("b1", "?")) + 1
    sizes = (c_int64 * array.ndim)(*array.shape)
    size = ctypes.sizeof(Value)
    return Value(size, element, array.ndim, data, sizes, memory=MEMORY_DEVICE)


def copy(to: int, source: int, size: int, stream: c_void_p) -> None:
    if size:
        cuda("MemcpyAsync", c_void_p(to), c_void_p(source), c_size_t(size), stream)
    cuda("StreamSynchronize", stream)


def replay(bundle: str, folder: Path) -> None:
    own, stream, context, module, execution, graph, ready = (
        c_void_p() for _ in range(7)
    )
    cuda("Init", 0)
    device = c_int32()
    cuda("DeviceGet", byref(device), 0)
    cuda("DevicePrimaryCtxRetain", byref(own), device)
    cuda("CtxPushCurrent_v2", own)
    cuda("StreamCreate", byref(stream), STREAM_NON_BLOCKING)
    options = Options(ctypes.sizeof(Options), DEVICE_CUDA)
    call("context_create", byref(options), byref(context))
    call("module_load", context, bundle.encode(), byref(module))
    call("execution_create_on_stream", module, stream, byref(execution))

    count = len([*folder.glob("input*.npy")])
    arrays = [np.load(folder / f"input{i}.npy").copy("C") for i in range(count)]
    values = [allocate(array) for array in arrays]
    cuda("StreamBeginCapture_v2", stream, 0)
    call("execution_enqueue", execution, 0, (Value * count)(*values), count)
    cuda("StreamEndCapture", stream, byref(graph))
    cuda("GraphInstantiateWithFlags", byref(ready), graph, c_int64(0))
    # Only now do the inputs get their data, so all the work must be in the graph.
    for value, array in zip(values, arrays, strict=True):
        copy(value.data, array.ctypes.data, array.nbytes, stream)
    cuda("GraphLaunch", ready, stream)
    call("execution_wait", execution)

    for i in itertools.count():
        result = c_void_p(query("execution_result", c_void_p, execution, i))
        if not result:
            break
        value = query("result_value", POINTER(Value), result).contents
        assert value.memory == MEMORY_DEVICE, f"result {i} is not in device memory"
        array = np.empty(value.sizes[: value.rank], ELEMENTS[value.element - 1])
        copy(array.ctypes.data, value.data, array.nbytes, stream)
        np.save(folder / f"result{i}.npy", array)

    cuda("GraphExecDestroy", ready)
    cuda("GraphDestroy", graph)
    query("execution_destroy", None, execution)
    query("module_release", None, module)
    query("context_release", None, context)
    for value in values:
        cuda("MemFree_v2", c_void_p(value.data))
    cuda("StreamDestroy_v2", stream)
    cuda("CtxPopCurrent_v2", byref(own))
    cuda("DevicePrimaryCtxRelease_v2", device)


if __name__ == "__main__":
    replay(sys.argv[1], Path(sys.argv[2]))
