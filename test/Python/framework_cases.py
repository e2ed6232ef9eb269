"""The frameworks' calls on a GPU. Run by test_cuda.py on the stand-in driver.

PyTorch's and JAX's own builds for CUDA cannot run there. So these cases make the
calls that those would make, through DLPack's exchange API and XLA's C structures.
"""

from types import SimpleNamespace

import disc_ral
import numpy as np
import pytest
from disc_ral import _native
from standin import Exchanged, count, no_wait
from support import floats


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
