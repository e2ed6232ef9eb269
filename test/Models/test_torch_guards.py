"""A size that an export does not cover fails the run."""

import io

import disc_ral
import numpy as np
import pytest
import torch
from torch.export import Dim

ANY = {0: Dim.DYNAMIC}


def module_of(function):
    class Module(torch.nn.Module):
        def forward(self, x, y):
            return function(x, y)

    return Module()


def check(program, function, right, refused):
    for sizes in right:
        inputs = [torch.arange(float(size)) + 1 for size in sizes]
        np.testing.assert_allclose(program(*inputs), function(*inputs), strict=True)
    for sizes, condition in refused.items():
        with pytest.raises(disc_ral.ExecutionError) as error:
            program(*map(torch.ones, sizes))
        said = str(error.value).replace("(", "").replace(")", "")
        assert said.endswith(f"exported only for {condition}")


CASES = {
    "ranges": (
        lambda x, y: x[:5].sum() + (y if y.shape[0] < 9 else -y),
        [(5, 8), (20, 1), (7, 0)],
        {(6, 9): "y.shape[0] <= 8"},
    ),
    "arithmetic": (
        lambda x, y: (
            x * 3 if x.shape[0] % 3 == 0 and x.shape[0] / y.shape[0] > 1.2 else y
        ),
        [(3, 2), (9, 7)],
        {
            (7, 2): "x.shape[0] % 3 == 0",
            (6, 5): "x.shape[0] / y.shape[0] > 1.2",
        },
    ),
    "squeeze": (
        lambda x, y: (x[:, None] * y.sum()).squeeze(),
        [(2, 1)],
        {(1, 2): "x.shape[0] != 1"},
    ),
    "small": (
        lambda x, y: (x * 3 if x.shape[0] > 1 else x) + y[-1] + y.amax(),
        [(2, 1)],
        {(1, 4): "x.shape[0] >= 2", (4, 0): "y.shape[0] >= 1"},
    ),
    "branches that agree on most values": (
        lambda x, y: (
            (x.relu() if x.shape[0] > 1 else x + 0).sum()
            + (y + 1000 if y.shape[0] != 1 else y + 1001)
        ),
        [(2, 2)],
        {(1, 2): "x.shape[0] >= 2", (2, 1): "y.shape[0] >= 2"},
    ),
    "empty": (
        lambda x, y: x + (1000 if y.shape[0] else 1001),
        [(0, 1)],
        {(2, 0): "y.shape[0] != 0"},
    ),
    "two sizes of one": (
        lambda x, y: -x if x.shape[0] == 1 and y.shape[0] == 1 else x + y.sum(),
        [(1, 2), (2, 1)],
        {(1, 1): "x.shape[0] >= 2 or y.shape[0] >= 2"},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_guards_of_a_module(name):
    function, right, refused = CASES[name]
    example = torch.zeros(6), torch.zeros(4)
    program = disc_ral.from_torch(
        module_of(function), example, dynamic_shapes=(ANY, ANY)
    )
    check(program, function, right, refused)


def test_exported_program_at_size_one():
    def function(x, y):
        # The reshape copies, unless x has size 1.
        outer = (x[:, None] * torch.ones(3)).T
        outer.reshape(-1).add_(1)
        return outer.sum() + (y if y.shape[0] > 1 else -y)

    exported = torch.export.export(
        module_of(function), (torch.ones(6), torch.ones(4)), dynamic_shapes=(ANY, ANY)
    )
    refused = {(1, 2): "x.shape[0] >= 2"}
    check(disc_ral.from_torch(exported), exported.module(), [(2, 1)], refused)


def test_declared_dimensions_and_guards_of_a_saved_program():
    def function(x, y):
        return torch.cat([x, y]) if x.shape[0] != 10 else x

    half = Dim("half", min=3, max=50)
    exported = torch.export.export(
        module_of(lambda x, y: torch.cat([x, y])),
        (torch.ones(8), torch.ones(5)),
        dynamic_shapes=({0: 2 * half}, {0: half + 1}),
    )
    refused = {
        (4, 3): "x.shape[0] // 2 >= 3",
        (102, 52): "x.shape[0] // 2 <= 50",
        (7, 4): "x.shape[0] == 2*x.shape[0] // 2",
        (8, 6): "y.shape[0] == 1 + x.shape[0] // 2",
    }
    check(disc_ral.from_torch(exported), function, [(6, 4)], refused)

    file, example = io.BytesIO(), (torch.ones(8), torch.ones(5))
    exported = torch.export.export(
        module_of(function), example, dynamic_shapes=(ANY, ANY)
    )
    torch.export.save(exported, file)
    program = disc_ral.from_torch(torch.export.load(file))
    check(program, function, [(1, 3), (11, 2)], {(10, 2): "x.shape[0] != 10"})
    exported.example_inputs = None
    with pytest.raises(disc_ral.CompileError, match="needs its example_inputs"):
        disc_ral.from_torch(exported)
