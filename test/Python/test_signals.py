"""Signals that arrive during a call."""

import pytest
from support import run_python

SOURCE = """
func.func @main(%turns: index, %count: memref<i64>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  scf.for %turn = %zero to %turns step %one {
    gpu.launch blocks(%a, %b, %c) in (%d = %one, %e = %one, %f = %one)
               threads(%g, %h, %i) in (%j = %one, %k = %one, %l = %one) {
      %step = arith.constant 1 : i64
      %old = memref.load %count[] : memref<i64>
      %new = arith.addi %old, %step : i64
      memref.store %new, %count[] : memref<i64>
      gpu.terminator
    }
  }
  return
}
"""

SCRIPT = """
import os, signal, sys, threading
import disc_ral, numpy as np

entry, count = disc_ral.compile(sys.argv[1]).main, np.zeros((), np.int64)
signal.signal(signal.SIGINT, signal.default_int_handler)
# This handler does not raise, so the call goes on until the next signal.
signal.signal(signal.SIGUSR1, lambda *_: interrupt(signal.SIGINT))
def interrupt(number):
    threading.Timer(0.1, os.kill, (os.getpid(), number)).start()

interrupt(getattr(signal, sys.argv[2]))
try:
    entry(1 << 60, count)
except KeyboardInterrupt:
    count[()] = 0
    entry(100, count)
    print(count)
"""


@pytest.mark.parametrize("first", ["SIGINT", "SIGUSR1"])
def test_ctrl_c_stops_a_loop_of_launches(first):
    assert run_python(SCRIPT, SOURCE, first) == "100\n"
