"""Calls that leave their work queued. Run by test_cuda.py on the stand-in driver."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_void_p

import disc_ral
import numpy as np
import pytest
from standin import Exchanged, Tensor, count, count_waits, cu, no_wait
from support import ARRAYS, FUNCTIONS, floats

VERSION = {"max_version": (1, 0)}


def failure():
    return pytest.raises(disc_ral.ExecutionError, match="the factor is zero")


@pytest.mark.parametrize("copy", [None, True])
def test_neither_the_call_nor_the_export_waits(gpu, library, copy):
    x, stream = Tensor(library, floats(3)), library.make_stream()
    with no_wait():
        y = gpu.main(gpu.main(x, 2.0), 5.0, stream=stream)
        capsule = y.__dlpack__(stream=library.stream.value, copy=copy, **VERSION)
    assert library.read(capsule, 3) == [0, 10, 20]


def test_a_consumer_that_asks_for_no_order_gets_none(gpu, library):
    """So the other tests would notice if an order were missing."""
    y = gpu.main(Tensor(library, floats(3) + 40), 2.0)
    assert library.read(y.__dlpack__(stream=-1, **VERSION), 3) != [80, 82, 84]
    assert y.numpy().tolist() == [80, 82, 84]
    with pytest.raises(TypeError, match="stream must be"):
        y.__dlpack__(stream="default")


def test_it_works_on_the_stream_that_the_producer_tells(gpu, library):
    class Described(Tensor):
        __cuda_array_interface__ = {"stream": library.stream.value}

    for kind in (Exchanged, Described):
        x, out = kind(library, floats(3)), kind(library, floats(3))
        # These two need copies, which are queued too.
        rows = kind(library, floats(2, 2), lambda array: array.T)
        with no_wait():
            assert gpu.main(x, 2.0, out=out) is out
            gpu.accumulate(kind(library, floats(2, 2)), rows)
        assert x.streams == [library.stream.value]
        assert out.read().tolist() == [0, 2, 4]
        assert rows.read().tolist() == [[0, 3], [3, 6]]


def test_a_write_waits_if_nothing_can_order_the_producer_after_it(gpu, library):
    x, out = Tensor(library, floats(3)), Tensor(library, floats(3))
    gpu.main(x, 2.0, out=out)
    assert out.read().tolist() == [0, 2, 4]
    with no_wait():
        gpu.main(x, 3.0, out=out, stream=library.stream.value)
    assert out.read().tolist() == [0, 3, 6]


def test_outputs_on_either_side(gpu, library):
    x, host = Tensor(library, floats(3)), floats(3)
    assert gpu.main(x, 2.0, out=host) is host and host.tolist() == [0, 2, 4]
    y = gpu.main(x, 1.0)
    allocations = count("cuMemAlloc") + count("cuMemcpyAsync")
    with no_wait():
        assert gpu.main(x, 3.0, out=y) is y
    assert count("cuMemAlloc") + count("cuMemcpyAsync") == allocations
    assert y.numpy().tolist() == [0, 3, 6]
    assert gpu.main(host, 2.0, out=y).numpy().tolist() == [0, 4, 8]
    with pytest.raises(ValueError, match="result 0 of 'main': expected memref<4xf32>"):
        gpu.main(Tensor(library, floats(4)), 2.0, out=y)
    with pytest.raises(ValueError, match="result 0 of 'main' is on cuda:0"):
        gpu.recompile(device="cpu").main(host, 2.0, out=y)


def test_a_write_follows_reads_on_other_streams_through_any_view(gpu, library):
    x, one, two = Tensor(library, floats(3)), *(library.make_stream() for _ in "12")
    with no_wait():
        y = gpu.main(x, 1.0)
        view = gpu.same(y)
        read = gpu.main(y, 2.0, stream=one)
        gpu.main(x, 7.0, out=view, stream=two)
    assert y.numpy().tolist() == [0, 7, 14]
    assert read.numpy().tolist() == [0, 2, 4]


def test_memory_is_not_reused_while_another_stream_reads_it(gpu, library):
    x, stream = Tensor(library, floats(3)), library.make_stream()
    read = gpu.main(gpu.main(x, 1.0).wait(), 2.0, stream=stream)
    gc.collect()
    assert gpu.main(x, 9.0).numpy().tolist() == [0, 9, 18]
    assert read.numpy().tolist() == [0, 2, 4]


def test_arguments_live_until_the_work_is_done(gpu, library):
    x = Tensor(library, floats(3), lambda array: array[:])
    owner, stream = weakref.ref(x.view), library.make_stream()
    gpu.main(x, 2.0, stream=stream)
    del x
    assert owner() is not None
    cu("cuStreamSynchronize", c_void_p(stream))
    with no_wait():
        gpu.main(Tensor(library, floats(3)), 2.0)
    assert owner() is None


def test_a_long_loop_reuses_memory_and_stays_a_bounded_way_ahead(gpu, library):
    x, addresses = gpu.main(Tensor(library, floats(3)), 1.0), set()
    with no_wait():
        for _ in range(1000):
            addresses.add(gpu.main(x, 2.0)._buffer.address)
    waits, events = count_waits(), count("cuEventCreate")
    for _ in range(100):
        gpu.main(x, 2.0)
    assert len(addresses) == 1 and count_waits() != waits
    assert count("cuEventCreate") - events < 30


def test_calls_that_share_globals_stay_in_order(library):
    count = disc_ral.compile(FUNCTIONS, device="cuda").count
    for step in (1, 2):
        count(Tensor(library, np.float32([step])), stream=library.make_stream())
    assert count(np.float32([3])).tolist() == [(1 * 2 + 2) * 2 + 3]


def test_a_failed_result_can_never_be_read(gpu, library):
    x = Tensor(library, floats(3))
    good = gpu.main(x, 1.0).wait()
    with no_wait():
        bad = gpu.main(x, 0.0)
    with failure() as caught:
        bad.numpy()
    assert caught.value.kernel == "main_kernel::main_kernel"
    for use in (bad.wait, bad.__array__, bad.__dlpack__, lambda: gpu.main(bad, 1.0)):
        with failure():
            use()
    assert good.numpy().tolist() == [0, 1, 2]
    assert gpu.main(x, 2.0, out=bad).numpy().tolist() == [0, 2, 4]


def test_a_failure_reaches_what_other_programs_make_of_the_result(gpu, library):
    other = disc_ral.compile(ARRAYS, device="cuda")
    y = gpu.main(Tensor(library, floats(3)), 0.0)
    for _ in range(2):
        y = other.main(y, 1.0, stream=library.make_stream())
    with failure():
        y.numpy()


def test_a_failure_whose_result_is_dropped_is_raised_once(gpu, library):
    x = Exchanged(library, floats(3))
    gpu.main(x, 0.0)
    with failure():
        disc_ral.synchronize()
    gpu.main(x, 0.0)
    x.read()
    with failure():
        gpu.main(x, 1.0)
    disc_ral.compile(ARRAYS, device="cuda").main(x, 0.0)
    gc.collect()
    with failure():
        gpu.main(floats(3), 1.0)
    assert gpu.main(x, 1.0).numpy().tolist() == [0, 1, 2]


def test_a_call_that_waits_for_its_own_reasons_hears_of_a_failure(gpu, library):
    x = Exchanged(library, floats(4))
    bad = gpu.main(x, 0.0)
    for use in (lambda: gpu.first(x), bad.numpy):
        with failure():
            use()


def test_a_failure_stays_with_its_thread(gpu, library):
    x = gpu.main(Tensor(library, floats(3)), 1.0).wait()

    def work(factor):
        try:
            return gpu.main(gpu.main(x, factor), 2.0).numpy().tolist()
        except disc_ral.ExecutionError:
            return None

    factors = [0.0, 1.0, 2.0] * 20
    with ThreadPoolExecutor(4) as pool:
        results = [*pool.map(work, factors)]
    assert results == [[0, 2 * f, 4 * f] if f else None for f in factors]


def test_kernels_print_once_their_work_is_done(library, capsys):
    source = """func.func @main(%x: memref<1xf32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                 threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
        %value = memref.load %x[%c0] : memref<1xf32>
        gpu.printf "%.0f\\n", %value : f32
        gpu.terminator
      }
      return
    }"""
    entry = disc_ral.compile(source, device="cuda").main
    # The first call makes the buffer for the text.
    entry(Tensor(library, floats(1) + 4))
    with no_wait():
        entry(Tensor(library, floats(1) + 5))
    disc_ral.synchronize()
    assert capsys.readouterr().out == "4\n5\n"


def capture(library, body):
    """Returns what `body` returned, and a function that launches its graph."""
    graph, executable = c_void_p(), c_void_p()
    cu("cuStreamBeginCapture_v2", library.stream, 0)
    try:
        result = body()
    finally:
        cu("cuStreamEndCapture", library.stream, byref(graph))

    def launch():
        cu("cuGraphInstantiateWithFlags", byref(executable), graph, 0)
        cu("cuGraphLaunch", executable, library.stream)
        cu("cuGraphExecDestroy", executable)

    library.graphs.append(graph)
    return result, launch


def test_a_graph_outlives_its_program_and_replays_on_new_data(library):
    program = disc_ral.compile(ARRAYS, device="cuda")
    x = Exchanged(library, floats(2, 2))
    rows = program.any_strides(Tensor(library, floats(2, 2)))
    program.accumulate(rows, rows)
    _, launch = capture(library, lambda p=program: p.accumulate(rows, x))
    vector = Exchanged(library, floats(3))
    y, launch_again = capture(
        library, lambda p=program: p.main(p.main(vector, 2.0), 5.0)
    )
    del program
    gc.collect()
    launch()
    launch()
    assert x.read().tolist() == [[0, 5], [10, 15]]
    for start in (0, 1):
        data = floats(3) + start
        library.copy(vector.address.value, data.ctypes.data, data.nbytes)
        launch_again()
        assert y.numpy().tolist() == (10 * data).tolist()


def test_a_graphs_failure_is_raised(gpu, library):
    x = Exchanged(library, floats(3))
    y, launch = capture(library, lambda entry=gpu.main: entry(x, 0.0))
    for use in (y.numpy, disc_ral.synchronize):
        launch()
        with failure():
            use()


def test_a_call_that_must_wait_fails_without_ruining_the_capture(gpu, library):
    x, first = Exchanged(library, floats(4)), gpu.first

    def body():
        with pytest.raises(disc_ral.ExecutionError, match="being captured"):
            first(x)

    capture(library, body)
