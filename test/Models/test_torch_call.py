"""The function through which custom ops and torch.compile call an entry."""

from pathlib import Path

import disc_ral
import numpy as np
import pytest
import torch
from disc_ral._torch_call import _Library, torch_function

KERNELS = Path(__file__).parent / "Inputs" / "kernels.mlir"


class Subclass(torch.Tensor):
    pass


@pytest.fixture(scope="module")
def program():
    return disc_ral.compile(KERNELS, device="cpu")


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x,
        torch.nn.Parameter,
        lambda x: x.T,
        lambda x: x[:1].expand(3, 3),
        lambda x: x[:0],
        torch._neg_view,
        lambda x: x.as_subclass(Subclass),
    ],
)
@pytest.mark.parametrize("shapes", [None, lambda x, y: x.shape])
def test_any_tensor_gives_a_result_like_eagers(program, form, shapes):
    x = form(torch.arange(9.0).reshape(3, 3))
    y = torch.rand(x.shape)
    (result,) = torch_function(program.product, shapes)(x, y)
    assert type(result) is torch.Tensor and not result.requires_grad
    assert torch.equal(result, x * y) and result.stride() == (3, 1)
    assert result.resize_(100).fill_(1).sum() == 100


def test_the_shape_may_change_between_calls(program):
    product = torch_function(program.product, lambda x, y: x.shape)
    for shape in ((2, 3), (2, 3), (2, 4), (4, 2), (2, 3)):
        x = torch.rand(shape)
        assert torch.equal(product(x, x)[0], x * x)


def test_results_alias_nothing(program):
    x = torch.arange(3)
    first, second, number = torch_function(program.aliases)(x, 21)
    first += 1
    assert (x.tolist(), first.tolist()) == ([0, 1, 2], [1, 2, 3])
    assert second.tolist() == [0, 1, 2] and number == 42


def test_written_arguments_of_any_strides(program):
    saxpy, x, y = torch_function(program.saxpy), torch.ones(3), torch.zeros(6)
    assert saxpy(2.0, x, y[:3]) == saxpy(torch.tensor(3.0), x, y[::2]) == ()
    assert y.tolist() == [5, 2, 5, 0, 3, 0]


def test_one_argument_that_needs_a_copy_leaves_the_call_native(program, monkeypatch):
    saxpy, aliases = torch_function(program.saxpy), torch_function(program.aliases)
    y = torch.arange(4.0)
    with pytest.raises(ValueError, match="argument 1 .* overlaps argument 2"):
        saxpy(1.0, y[1:2].expand(2), y[1:3])
    monkeypatch.setattr(disc_ral.Entry, "_adapt", None)
    saxpy(1.0, y[1:2].expand(2), y[2:])
    odd = torch.frombuffer(bytearray(18), dtype=torch.uint64, offset=2)
    assert y.tolist() == [0, 1, 3, 4] and aliases(odd, 1)[0].tolist() == [0, 0]


def test_a_tensor_is_read_where_it_lies_at_any_address(program, monkeypatch):
    """So are the weights in a mapped safetensors file."""
    monkeypatch.setattr(disc_ral.Entry, "_adapt", None)
    monkeypatch.setattr(_Library, "make_dense", None)
    x = torch.frombuffer(bytearray(402), dtype=torch.float32, offset=2).view(4, 25)
    x.copy_(expected := torch.rand(4, 25))
    assert torch.equal(torch_function(program.product)(x, x)[0], expected * expected)


def test_errors(program):
    square = torch_function(program.square)
    assert square(torch.full((4,), 3, dtype=torch.bfloat16))[0].tolist() == [9] * 4
    with pytest.raises(TypeError, match="argument 0 .*got an array of float32"):
        square(torch.ones(4))
    with pytest.raises(TypeError, match="takes 1 argument, but got 0"):
        square()
    with pytest.raises(ValueError, match="cannot be shared"):
        square(torch.ones(4, dtype=torch.bfloat16).to_sparse())
    with pytest.raises(ValueError, match="cannot be shared"):
        square(torch.ones(4, dtype=torch.bfloat16, device="meta"))
    with pytest.raises(disc_ral.ExecutionError, match="no first element"):
        torch_function(program.first)(torch.ones(0), True)


def test_shapes_are_checked_on_every_path(program):
    x = torch.ones(2, 3)
    for argument in (x, x.as_subclass(Subclass)):
        for shape in ((2, 4), (None, 4), (2,), [2.0, 3], 6):
            with pytest.raises(ValueError, match="result 0 of 'product'"):
                torch_function(program.product, lambda x, y, s=shape: s)(argument, x)
    listed = torch_function(program.product, lambda x, y: [np.int64(2), None])
    assert listed(x, x)[0].shape == (2, 3)


def test_out_takes_a_tensor(program):
    x, out = torch.full((2, 3), 2.0), torch.zeros(3, 2)
    for view in (out.view(2, 3), out.T):
        assert program.product(x, x, out=view) is view and out.sum() == 24
        out.zero_()
    with pytest.raises(ValueError, match="result 0 of 'product'.*cannot be shared"):
        program.product(x, x, out=torch.ones(2, 3, requires_grad=True))
