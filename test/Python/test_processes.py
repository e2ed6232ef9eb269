import multiprocessing
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import disc_ral
import numpy as np
import pytest
from support import ARRAYS, PRINTS, floats, run_python


def test_the_gil_is_released(program):
    flags = np.zeros(2, np.int32)
    with ThreadPoolExecutor(1) as pool:
        met = pool.submit(program.meet, flags, 2 * 10**9)
        while not flags[0]:
            time.sleep(0.001)
        flags[1] = 1
        assert met.result()


def test_threads_share_a_program():
    program = disc_ral.compile(ARRAYS)
    start = threading.Barrier(4)

    def work(factor):
        x = floats(5000)
        start.wait()
        return all((program.main(x, factor) == x * factor).all() for _ in range(300))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, [1.0, 2.0, 3.0, 4.0]))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers(program, method):
    x = floats(200_000)
    expected = program.main(x, 2.0)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert (pool.apply(program, (x, 2.0)) == expected).all()
        assert (pool.apply(program.main, (x, 2.0)) == expected).all()
        with pytest.raises(disc_ral.ExecutionError) as caught:
            pool.apply(program.main, (x, 0.0))
        assert caught.value.kernel == "main_kernel::main_kernel"


def test_a_pickle_needs_no_cache_and_no_llvm(program, tmp_path):
    (tmp_path / "p").write_bytes(pickle.dumps(program))
    disc_ral.clear_cache()
    printed = run_python(
        """import pickle, sys, numpy
program = pickle.load(open(sys.argv[1], "rb"))
print(program.main(numpy.ones(2, "f"), 3.0), "LLVM" in open("/proc/self/maps").read())
""",
        tmp_path / "p",
        PATH="",
    )
    assert printed == "[3. 3.] False\n"


def test_forks_and_the_exit_while_threads_are_calling():
    printed = run_python(
        """import os, sys, threading, warnings, disc_ral, numpy
warnings.simplefilter("ignore")
program, x = disc_ral.compile(sys.argv[1]), numpy.ones(50_000, "f")
def call(size):
    while True:
        program.main(x[:size], 2.0)
program.main(x, 2.0)
for size in (1, x.size):
    threading.Thread(target=call, args=(size,), daemon=True).start()
for _ in range(20):
    if os.fork() == 0:
        os._exit(int(program.main(x, 3.0).sum() != 150_000))
    assert os.wait()[1] == 0
print("done")""",
        ARRAYS,
    )
    assert printed == "done\n"


def test_a_fork_while_a_thread_is_printing():
    run_python(
        """import io, os, signal, sys, threading, warnings, disc_ral
warnings.simplefilter("ignore")
program, sys.stdout = disc_ral.compile(sys.argv[1]), io.StringIO()
def call():
    while True:
        program(1)
program(0)
threading.Thread(target=call, daemon=True).start()
for _ in range(30):
    if os.fork() == 0:
        signal.alarm(20)
        program(2)
        os._exit(int(not sys.stdout.getvalue().endswith("n=2\\n")))
    assert os.wait()[1] == 0""",
        PRINTS,
    )


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096


def test_calls_leave_memory_flat(program):
    def call(count):
        x = floats(8)
        for _ in range(count):
            program.main(x, 2.0)
        for _ in range(count // 50):
            program.main(x[::2], 2)
            with pytest.raises(disc_ral.ExecutionError):
                program.main(x, 0.0)

    call(10_000)
    before = resident_bytes()
    call(300_000)
    assert resident_bytes() - before < 1 << 20
