"""Ops on the values and types where torch-mlir alone goes wrong."""

import math

import disc_ral
import ops_torch
import pytest
import stand_in
import torch
from torch.nn import functional
from torch.utils._pytree import tree_leaves

NAN = float("nan")


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, inputs):
        return self.function(*inputs)


def build(function, *inputs, dynamic=False):
    shapes = ([{0: torch.export.Dim.DYNAMIC} for _ in inputs],) if dynamic else None
    return disc_ral.from_torch(Function(function), ([*inputs],), dynamic_shapes=shapes)


def check(program, function, *inputs):
    actual = [torch.from_dlpack(each) for each in tree_leaves(program(*inputs))]
    torch.testing.assert_close(actual, tree_leaves(function(*inputs)), equal_nan=True)


def test_unsigned_and_mixed_types():
    table = torch.tensor([250, 3, 128], dtype=torch.uint8)

    def function(u, s, f):
        return (
            (u / 255, u // 7, u % 200, u >> 3, u.sum(), u.max(), u.cumsum(0), u[s < 0]),
            (
                u * s,
                u > s,
                u * table,
                torch.cat([u, s]),
                functional.pad(u, (1, 0), value=222),
            ),
            (u.to(torch.uint16), (f * 2000).to(torch.uint8), s.long() ** 9 // 3),
            (
                f == 0.1,
                (0 / f).isfinite(),
                f.double() - 0.1,
                (u > 9) + (s > 0),
                torch.tensor(7) // 2,
            ),
        )

    inputs = (
        torch.tensor([9, 131, 255], dtype=torch.uint8),
        torch.tensor([-128, 127, -3], dtype=torch.int8),
        torch.tensor([0.1, 0.125, 0.0]),
    )
    check(build(function, *inputs), function, *inputs)


def test_quantized_export():
    import torch.ao.quantization.fx._decomposed  # noqa: F401  (it defines the ops)

    ops, byte = torch.ops.quantized_decomposed, (0, 255, torch.uint8)
    channels = torch.tensor([0.5, 0.25]), torch.tensor([3, 130]), 1

    def function(x):
        whole = ops.quantize_per_tensor(x, 0.5, 100, *byte)
        each = ops.quantize_per_channel(x, *channels, *byte)
        return (
            (whole, ops.dequantize_per_tensor(whole, 0.5, 100, *byte)),
            (each, ops.dequantize_per_channel(each, *channels, *byte)),
        )

    x = torch.tensor([[-90.0, 0.3], [70.25, 99.0]])
    check(build(function, x), function, x)


def test_halves_are_summed_in_f32():
    def function(b, h):
        return [
            (functional.avg_pool2d(x, 64), x.flatten().cumsum(0)[-1], x.sum(), x.mean())
            + (x.flatten(1) @ x.flatten(1).T, functional.conv2d(x[None], x[None]))
            for x in (b, h)
        ]

    inputs = [torch.ones(1, 64, 64, dtype=t) for t in (torch.bfloat16, torch.float16)]
    check(build(function, *inputs), function, *inputs)


def test_order_and_nans_at_any_size(tmp_path):
    def function(x):
        return (
            (
                x.sort(dim=0, descending=True, stable=True).values,
                x.argsort(dim=0, stable=True),
            ),
            (x.logcumsumexp(0), *x.cummin(0), x.argmax(0), x.clamp(-1, 1)),
            torch.maximum(x, x.flip(1)),
        )

    program = build(function, torch.ones(5, 3), dynamic=True)
    for rows in (1, 8, 1001):
        x = torch.randint(-3, 4, (rows, 3)) * 60.0
        x[rows // 2, 1] = NAN
        check(program, function, x)
    sorted = stand_in.run_again(program, tmp_path, x[495:505])
    expected = function(x[495:505])[0][0]
    torch.testing.assert_close(torch.tensor(sorted), expected, equal_nan=True)


def test_what_f32_must_not_lose():
    def function(x):
        return (
            *torch.var_mean(x, 0, correction=-1),
            torch.scalar_tensor(5.0) + -1,
            torch.arange(0.5, x.shape[0], 0.25),
        )

    program = build(function, torch.ones(5), dynamic=True)
    check(program, function, torch.randn(200_001) + 3e4)


def test_sizes_that_depend_on_values(tmp_path):
    def function(x):
        return x.nonzero(), x[x > 0]

    program = build(function, torch.ones(5, 2, 3), dynamic=True)
    for x in torch.zeros(2, 2, 3), torch.randint(-1, 2, (901, 2, 3)).float():
        check(program, function, x)
    assert stand_in.run_again(program, tmp_path, x).tolist() == x.nonzero().tolist()


def test_complex_rotation():
    def function(x, angles):
        turns = torch.polar(angles.abs(), angles) * torch.complex(angles, -angles)
        return torch.view_as_real(torch.view_as_complex(x) * turns)

    inputs = torch.randn(3, 4, 2), torch.randn(4)
    check(build(function, *inputs), function, *inputs)


def test_layers_that_are_random_only_in_training():
    def function(x):
        leaky = functional.rrelu(x), functional.rrelu(x + 1, 0.2, 0.6, inplace=True)
        return leaky, torch.native_dropout(x, 0.5, False)

    x = torch.tensor([-3, 0, 2, NAN])
    check(build(function, x), function, x)
    with pytest.raises(disc_ral.CompileError, match="rrelu' is not supp.*random"):
        build(lambda x: functional.rrelu(x, training=True), x)


def test_logs_of_determinants():
    def function(x):
        return *torch.linalg.slogdet(x), x.logdet()

    x = torch.tensor([[0.0, 2, 1], [3, 1, -1], [1, -4, 2]])
    singular = x * torch.tensor([1, 0, 1])
    x = torch.stack([x, -x, x * 1e20, -x * 1e-20, singular])
    check(build(function, x), function, x)


def test_writes_are_checked():
    def function(cache, at, other):
        rows = cache.index_copy(0, at, torch.ones(at.shape[0], 3))
        rows[:, other] = 7
        return rows

    cache, fits = torch.zeros(4, 3), torch.tensor([2, 0])
    program = build(function, cache, fits, fits.clone(), dynamic=True)
    check(program, function, torch.zeros(6, 3), torch.tensor([5]), torch.tensor([-3]))
    for at, other in ((4, 0), (-1, 0), (2**32, 0), (0, 3), (0, -4)):
        with pytest.raises(disc_ral.ExecutionError, match="out of the tensor's bounds"):
            program(cache, torch.tensor([at]), torch.tensor([other]))


def test_division_by_zero_fails():
    program = build(lambda x: 100 // x, torch.tensor([3], dtype=torch.uint8))
    with pytest.raises(disc_ral.ExecutionError, match="by zero"):
        program(torch.tensor([0], dtype=torch.uint8))


def test_what_would_differ_is_refused():
    image = torch.ones(1, 1, 2, 2, dtype=torch.uint8)
    with pytest.raises(disc_ral.CompileError, match="bilinear2d.* not supp.*uint8"):
        build(lambda x: functional.interpolate(x, 3, mode="bilinear"), image)
    with pytest.raises(disc_ral.CompileError, match="dropout' is not supp.*random"):
        build(functional.dropout, torch.ones(3))


def test_some_of_opinfo():
    names = ["isfinite", "nn.functional.avg_pool2d", "nn.functional.max_pool2d", "var"]
    with torch.no_grad():
        cases = ops_torch.run_all(ops_torch.find_cases(names, every_dtype=False))
    assert {case.op.name for case in cases} == set(names)
    assert [f"{c}: {c.detail}" for c in cases if c.verdict != "right"] == []


def test_arithmetic_on_sizes():
    def function(x):
        n = x.shape[0]
        numbers = (
            (-n % 4, n % -3, (n - 8) // 3, abs(4 - n), (n - 8) ** 3, max(n, 4)),
            ((4 - n) / (n - 7), 2.5 - n, -(n / 2), n**-0.5, torch.sym_min(n, 4.5)),
            (math.floor(-n / 2), math.ceil(n / 4), math.trunc(-n * 0.7), round(n / 2)),
            (torch.sym_ite((n < 4.5) | (n == 9), n, -n),),
        )
        return functional.pad(x, (0, -n % 4)), [x * k for k in tree_leaves(numbers)]

    program = build(function, torch.ones(6), dynamic=True)
    for size in (1, 3, 5, 9):
        check(program, function, torch.arange(1.0, size + 1))
    with pytest.raises(disc_ral.ExecutionError, match="division by zero"):
        program(torch.ones(7))


def test_examples_that_share_memory():
    def function(a, b, c):
        return a - 2 * b + 4 * c

    x = torch.ones(2, 2)
    check(build(function, x, x, x.T), function, *torch.randn(3, 2, 2))
    with pytest.raises(disc_ral.CompileError, match="one tensor for two inputs"):
        disc_ral.from_torch(torch.export.export(Function(function), ([x, x, x],)))


def test_strides_of_examples():
    def read(x):
        return x.as_strided((2, 2), (1, 2)) * 1

    def write(x):
        y = x * 1
        y.reshape(-1).add_(1)
        return y

    def both(x):
        return read(x), write(x)

    transposed = torch.ones(3, 2).T
    for function in (read, write):
        with pytest.raises(disc_ral.CompileError, match="depends on strides"):
            build(function, transposed)
    exported = torch.export.export(Function(both), ([transposed],))
    check(disc_ral.from_torch(exported), both, torch.randn(2, 3))


def test_interpolation_picks_the_same_pixels():
    def function(x):
        return [
            functional.interpolate(x, mode=mode, **options)
            for mode in ("nearest", "nearest-exact", "bilinear")
            for options in (
                {"scale_factor": (1.1, 1.2)},
                {"scale_factor": (2.1, 0.6)},
                {"size": (46, 22)},
            )
        ]

    def image(*sizes):
        return torch.arange(float(math.prod(sizes))).view(1, 1, *sizes) / 100

    shapes = ([dict.fromkeys((2, 3), torch.export.Dim.DYNAMIC)],)
    program = disc_ral.from_torch(
        Function(function), ([image(12, 15)],), dynamic_shapes=shapes
    )
    for sizes in ((4, 30), (14, 26), (4, 230)):
        check(program, function, image(*sizes))


def test_transposed_convolution_with_an_infinite_weight():
    layer = torch.nn.ConvTranspose2d(
        2, 4, (3, 2), (2, 3), 1, (1, 0), 2, dilation=(1, 2)
    )
    layer.requires_grad_(False).weight[0, 0, 0, 1] = float("inf")
    x = torch.rand(2, 2, 3, 4) + 1
    with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
        check(build(layer, x), layer, x)


def test_assertions_fail_the_run():
    def function(x, classes):
        torch._assert_async(x[:1])
        torch._assert_async((x < 5).all(), "too large")
        torch._check(classes[0].item() != 2)
        return functional.one_hot(classes, 3)

    inputs = torch.ones(2), torch.tensor([0, 2])
    program = build(function, *inputs)
    check(program, function, *inputs)
    for x, classes, message in (
        ([0.0, 1], [0, 0], "assertion of the module"),
        ([1.0, 5], [0, 0], "too large"),
        ([1.0, 1], [2, 0], "assertion failed"),
        ([1.0, 1], [0, 3], "out of range"),
        ([1.0, 1], [0, -1], "out of range"),
    ):
        with pytest.raises(disc_ral.ExecutionError, match=message):
            program(torch.tensor(x), torch.tensor(classes))
