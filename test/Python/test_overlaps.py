"""Arguments that share memory see each other's writes, also through copies."""

import disc_ral
import numpy as np
import pytest
from numpy.testing import assert_array_equal

SOURCE = """
!Any = memref<?xf32, strided<[?], offset: ?>>
func.func @carry(%from: memref<?xf32>, %to: memref<?xf32>) {
  linalg.add ins(%from, %to : memref<?xf32>, memref<?xf32>) outs(%to : memref<?xf32>)
  return
}
func.func @strided(%from: !Any, %to: !Any) {
  linalg.add ins(%from, %to : !Any, !Any) outs(%to : !Any)
  return
}
"""


@pytest.fixture(scope="module")
def program():
    return disc_ral.compile(SOURCE, device="cpu")


def native():
    return np.arange(1, 13, dtype=np.float32)


def swapped():
    return native().astype(np.dtype(np.float32).newbyteorder())


def unaligned():
    array = np.zeros(49, np.uint8)[1:].view(np.float32)
    array[:] = native()
    return array


def check(entry, make, source, target):
    actual, expected = make(), native()
    entry(actual[source], actual[target])
    for i in range(len(expected[target])):
        expected[target][i] += expected[source][i]
    assert_array_equal(actual, expected)


@pytest.mark.parametrize("make", [native, swapped, unaligned])
@pytest.mark.parametrize(
    ("source", "target"),
    [
        (np.s_[:-1], np.s_[1:]),
        (np.s_[1:], np.s_[:-1]),
        (np.s_[:-2:2], np.s_[2::2]),
        (np.s_[:0:-1], np.s_[-2::-1]),
        (np.s_[::2], np.s_[1::2]),
        (np.s_[::3], np.s_[::3]),
    ],
)
def test_writes_are_seen(program, make, source, target):
    check(program.carry, make, source, target)


@pytest.mark.parametrize("make", [swapped, unaligned])
def test_free_strides_keep_any_overlap(program, make):
    check(program.strided, make, np.s_[::-1], np.s_[:])
    check(program.strided, make, np.s_[:6], np.s_[::2])


def test_a_read_only_view_sees_writes(program):
    x = native()
    frozen = x[:-2:2]
    frozen.flags.writeable = False
    program.carry(frozen, x[2::2])
    assert_array_equal(x[::2], np.cumsum(native()[::2]))


def test_an_overlap_that_no_copy_keeps_is_refused(program):
    x = native()
    for source, target in [(x[::-1], x), (x[:6], x[::2]), (x.view(">f4"), x)]:
        with pytest.raises(
            ValueError, match=r"argument . .* 'carry' overlaps argument"
        ):
            program.carry(source, target)
    repeated = np.lib.stride_tricks.as_strided(x, (3,), (0,))
    with pytest.raises(ValueError, match="argument 1 .* 'carry' overlaps itself"):
        program.carry(native()[:3], repeated)
    assert_array_equal(x, native())


def test_a_tensor_may_not_overlap_what_is_written():
    program = disc_ral.compile(
        """
        func.func @main(%x: tensor<?xf32>, %seen: memref<?xf32>, %out: memref<?xf32>)
            -> f32 {
          %c0 = arith.constant 0 : index
          %first = memref.load %seen[%c0] : memref<?xf32>
          %twice = arith.addf %first, %first : f32
          linalg.fill ins(%twice : f32) outs(%out : memref<?xf32>)
          %kept = tensor.extract %x[%c0] : tensor<?xf32>
          return %kept : f32
        }
        """,
        device="cpu",
    )
    x = native()
    assert program(x[:4], x, x[4:]) == 1
    assert program(x, x, x[2:2]) == 1
    with pytest.raises(disc_ral.ExecutionError, match="0 .* tensor, but overlaps .* 2"):
        program(x[:4], x, x[3:])
    assert_array_equal(x, [1, 2, 3, 4] + [2] * 8)
