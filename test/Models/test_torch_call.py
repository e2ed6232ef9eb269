"""The function through which custom ops and torch.compile call an entry."""

from pathlib import Path

import disc_ral
import pytest
import torch
from disc_ral._torch_call import torch_function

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
