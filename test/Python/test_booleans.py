"""NumPy takes any byte but zero as true."""

import disc_ral
import numpy as np
import pytest
from support import Shared

SOURCE = """
func.func @count(%x: memref<?x?xi1, strided<[?, ?], offset: ?>>) -> i32 {
  %zero = arith.constant dense<0> : tensor<i32>
  %t = bufferization.to_tensor %x restrict
      : memref<?x?xi1, strided<[?, ?], offset: ?>> to tensor<?x?xi1>
  %sum = linalg.reduce ins(%t : tensor<?x?xi1>) outs(%zero : tensor<i32>)
      dimensions = [0, 1] (%bit: i1, %total: i32) {
    %wide = arith.extui %bit : i1 to i32
    %next = arith.addi %wide, %total : i32
    linalg.yield %next : i32
  }
  %result = tensor.extract %sum[] : tensor<i32>
  return %result : i32
}
func.func @negate_first(%x: memref<?xi1>) {
  %first = arith.constant 0 : index
  %true = arith.constant true
  %old = memref.load %x[%first] : memref<?xi1>
  %new = arith.xori %old, %true : i1
  memref.store %new, %x[%first] : memref<?xi1>
  return
}
func.func @write_if(%x: memref<i1>, %writes: i1) -> i1 {
  scf.if %writes {
    memref.store %writes, %x[] : memref<i1>
  }
  %value = memref.load %x[] : memref<i1>
  return %value : i1
}
func.func @clear(%x: memref<?xi1>, %bytes: memref<?xi8>) {
  %zero = arith.constant 0 : i8
  linalg.fill ins(%zero : i8) outs(%bytes : memref<?xi8>)
  return
}
func.func @ask(%ctx: !disc_ral.context) -> i1 {
  %first = arith.constant 0 : index
  %x = disc_ral.dispatch %ctx, "answer"() {device = "cpu"}
      : () -> memref<?xi1>
  %value = memref.load %x[%first] : memref<?xi1>
  return %value : i1
}
"""


def booleans(*values):
    return np.array(values, np.uint8).view(bool)


@pytest.fixture(scope="module")
def program():
    return disc_ral.compile(SOURCE, handlers={"answer": lambda: booleans(4)})


@pytest.mark.parametrize("wrap", [np.asarray, Shared])
def test_any_layout_is_read_as_numpy_reads_it(program, wrap):
    array = np.arange(256, dtype=np.uint8).reshape(16, 16).view(bool)
    for view in (array, array.T, array[::-3, ::2], array[:1, :3], array[:0]):
        assert program.count(wrap(view)) == np.count_nonzero(view)
    assert program.count(np.broadcast_to(booleans(2), (3, 5))) == 15


def test_only_what_the_entry_changes_is_written(program):
    array = booleans(2, 6, 0)
    program.negate_first(array)
    assert array.view(np.uint8).tolist() == [0, 6, 0]


def test_a_read_only_array_is_not_taken_for_written(program):
    array = booleans(2).reshape(())
    array.flags.writeable = False
    assert program.write_if(array, False) is True


def test_bytes_cannot_be_booleans_and_numbers_at_once(program):
    array = booleans(2, 0)
    with pytest.raises(ValueError, match="neither 0 nor 1"):
        program.clear(array, array.view(np.int8))


def test_a_handlers_result(program):
    assert program.ask() is True
