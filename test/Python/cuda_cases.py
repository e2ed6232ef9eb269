"""Arrays on a GPU. Run by test_cuda.py on the stand-in driver."""

import copy
import gc
from ctypes import byref, c_void_p

import disc_ral
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from standin import Tensor, count, cu, driver, tensor_words
from support import ARRAYS, HERE, Shared, floats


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
    x, stream = Tensor(library, floats(3)), library.make_stream()
    y = gpu.main(x, 2.0, stream=stream)
    library.end_stream(stream)
    assert y.numpy().tolist() == [0, 2, 4]

    class Default:
        cuda_stream = 0

    assert gpu.main(x, 3.0, stream=Default()).numpy().tolist() == [0, 3, 6]
    assert x.streams == [stream, 1]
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
    with pytest.raises(ValueError, match="argument 1 .*of 'accumulate' is read-only"):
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


def test_lent_memory_is_not_reused_under_queued_work(gpu, library):
    x, seen = Tensor(library, floats(3)), floats(3)
    options = {"max_version": (1, 0), "stream": library.stream.value}
    capsule = gpu.main(x, 2.0).__dlpack__(**options)
    y = gpu.main(x, 1.0)
    library.copy(seen.ctypes.data, tensor_words(capsule)[0], seen.nbytes)
    del capsule
    disc_ral.synchronize()
    gpu.main(y, 7.0).wait()
    cu("cuStreamSynchronize", library.stream)
    assert seen.tolist() == [0, 2, 4]


def test_lent_memory_is_reused_after_a_wait_for_every_stream(gpu, library):
    x, seen, addresses = Tensor(library, floats(3)), floats(200, 3), set()
    x = gpu.main(x, 1.0)
    for factor, row in enumerate(seen, 1):
        capsule = gpu.main(x, factor).wait().__dlpack__(max_version=(1, 0))
        addresses.add(tensor_words(capsule)[0])
        library.copy(row.ctypes.data, tensor_words(capsule)[0], row.nbytes)
    cu("cuStreamSynchronize", library.stream)
    assert_array_equal(seen, np.outer(range(1, 201), floats(3)))
    assert len(addresses) < 100 and count("cuCtxSynchronize") == 0

    freed = count("cuMemFree")
    disc_ral.free_unused_memory()
    assert count("cuMemFree") - freed >= len(addresses) - 1


def test_releasing_lent_memory_calls_no_driver_and_spares_a_capture(gpu, library):
    y = gpu.main(Tensor(library, floats(3)), 2.0).wait()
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
