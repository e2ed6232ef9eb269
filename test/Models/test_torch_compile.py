"""The backend of `torch.compile`, against eager PyTorch."""

import copy
import functools
import re
import subprocess
import sys
import warnings
from pathlib import Path

import disc_ral
import ops_torch
import pytest
import torch
import transformers
from test_torch import DECODERS, IMAGE_MODELS, build
from torch import nn
from torch.autograd import forward_ad
from torch.nn import functional
from torch.profiler import profile


@pytest.fixture(autouse=True)
def fresh():
    torch.manual_seed(0)
    torch.compiler.reset()
    with torch.no_grad(), warnings.catch_warnings():
        # So an op stays in PyTorch only where a test expects that.
        warnings.simplefilter("error", disc_ral.CompileWarning)
        yield


def compile(function, **options):
    return torch.compile(function, backend="disc_ral", **options)


def close(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4, equal_nan=True)


def ops_run_by_pytorch(function, *inputs):
    with profile() as run:
        function(*inputs)
    return {event.name for event in run.events()}


def test_decoder_is_compiled_once_for_all_shapes():
    model = build(DECODERS["llama"], transformers.AutoModelForCausalLM)
    compiled = compile(model, dynamic=True, fullgraph=True)
    compiled(torch.randint(101, (2, 9)))
    with torch.compiler.set_stance("fail_on_recompile"):
        for shape in (3, 40), (5, 2):
            ids = torch.randint(101, shape)
            close(compiled(ids).logits, model(ids).logits)
        assert "aten::mm" in ops_run_by_pytorch(model, ids)
        assert "aten::mm" not in ops_run_by_pytorch(compiled, ids)


def test_cnn_sees_each_kind_of_change_to_its_parameters():
    model = build(IMAGE_MODELS["resnet"], transformers.AutoModelForImageClassification)
    compiled, images = compile(model), torch.randn(2, 3, 64, 64)
    stage = model.resnet.encoder.stages[0].layers[0].layer[1]
    conv, norm, state = stage.convolution, stage.normalization, model.state_dict()
    changes = [
        lambda: None,
        lambda: conv.weight.neg_(),
        # These three leave no trace in the parameter's version.
        lambda: conv.weight.data[:32].mul_(3),
        lambda: conv.weight.detach().numpy()[5:9].fill(0.1),
        lambda: setattr(conv.weight, "data", torch.randn_like(conv.weight) / 20),
        lambda: setattr(conv, "weight", nn.Parameter(conv.weight.flip(0))),
        lambda: norm.running_mean.add_(1),
        lambda: model.load_state_dict(
            {k: v.flip(0) if v.ndim else v for k, v in state.items()}
        ),
    ]
    before = torch.zeros(2, 10)
    for change in changes:
        change()
        expected = model(images).logits
        assert not torch.allclose(expected, before, atol=1e-3)
        close(compiled(images).logits, before := expected)


def test_unsupported_op_runs_in_pytorch_with_one_warning():
    def function(x):
        for _ in range(2):
            x = torch.lgamma(torch.special.bessel_j0(x.exp()).abs() + 1).tanh()
        return x

    compiled = compile(function)
    with pytest.warns(disc_ral.CompileWarning) as caught:
        warnings.simplefilter("always", disc_ral.CompileWarning)
        for size in 4, 9:
            x = torch.randn(size)
            close(compiled(x), function(x))
    ours = [w for w in caught if "bessel_j0" in str(w.message)]
    assert [(w.filename, w.lineno) for w in ours] == [
        (__file__, function.__code__.co_firstlineno + 2)
    ]
    ran = ops_run_by_pytorch(compiled, x)
    assert "aten::special_bessel_j0" in ran
    assert not {"aten::exp", "aten::tanh"} & ran


def test_random_ops_keep_their_order_and_seed():
    def function(x):
        a = functional.dropout(x.exp(), 0.5)
        return a * 2 + torch.rand(x.shape), torch.randn(3)

    x = torch.randn(50)
    with pytest.warns(disc_ral.CompileWarning, match="is random"):
        compiled = compile(function)
        compiled(x)
    torch.manual_seed(1)
    expected = function(x)
    torch.manual_seed(1)
    close(compiled(x), expected)


@pytest.mark.parametrize("dynamic", [False, True])
def test_strides_and_aliases_are_those_of_eager_mode(dynamic):
    def function(x, y, z):
        a = x.relu() + y
        return a, a.permute(0, 2, 3, 1).view(-1), x[1:], a.clone(), z + 200, z.clone()

    x = torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last)
    inputs = x, torch.randn(10)[::2], torch.arange(100, dtype=torch.uint8)
    actual, expected = compile(function, dynamic=dynamic)(*inputs), function(*inputs)
    torch.testing.assert_close(actual, expected, check_stride=True)

    def sharing(results):
        every = [t.untyped_storage().data_ptr() for t in (*inputs, *results)]
        return [every.index(address) for address in every]

    assert sharing(actual) == sharing(expected)


WRITES = {
    "input": lambda x: x.mul_(2).sum(),
    "view of an input": lambda x: x.t().relu_() + 1,
    "seen by an earlier view": lambda x: ((a := x + 1)[0], a.relu_(), a * 2),
    "through a view": lambda x: ((a := x + 1), a[0].neg_()),
    "read before and after": lambda x: ((a := x + 1) * 2, a.neg_(), a.add_(a), a * 3),
    "of a wider type": lambda x: (x + 1).add_(x.double()),
}


@pytest.mark.parametrize("name", WRITES)
def test_writes_in_place(name):
    ours = torch.randn(3, 4)
    theirs = ours.clone()
    close(compile(WRITES[name])(ours), WRITES[name](theirs))
    close(ours, theirs)


def test_equal_calls_do_not_share_operands_or_numbers():
    def function(x, y, n):
        return x * x, x * y, n + 1, n + 1.0, 1 / (x * 0.0), 1 / (x * -0.0), x[:1], x[1:]

    inputs = torch.randn(2), torch.randn(2), torch.arange(2)
    close(compile(function)(*inputs), function(*inputs))


@pytest.mark.parametrize("gradient", [False, True])
def test_resizes_pick_the_pixels_of_eager_mode(gradient):
    """PyTorch's own decompositions do not."""

    def function(x, bytes):
        return (
            functional.interpolate(x, scale_factor=1.05, mode="bilinear"),
            functional.interpolate(x, scale_factor=2.04, mode="nearest"),
            functional.interpolate(bytes, (9, 7), mode="bilinear"),
        )

    x = torch.randn(1, 2, 13, 13, requires_grad=gradient)
    inputs = x, torch.randint(255, (2, 3, 4, 4), dtype=torch.uint8)
    with torch.enable_grad(), pytest.warns(disc_ral.CompileWarning) as caught:
        close(compile(function)(*inputs), function(*inputs))
    assert "its image is of uint8" in str(caught[0].message)


def test_empty_results_keep_their_other_sizes():
    def function(x, count):
        return x.exp().repeat(count, 2, 3), x[:0].sum(0)

    x = torch.randn(3, 2)
    close(compile(function, dynamic=True)(x, 0), function(x, 0))


def test_chunks_of_a_dynamic_axis():
    def function(x):
        return [part * 2 for part in x.exp().chunk(3, -1)]

    compiled = compile(function, dynamic=True)
    for size in 12, 17:
        x = torch.randn(2, size)
        close(compiled(x), function(x))


def test_result_in_another_order_is_no_view():
    conv = nn.Conv2d(3, 4, 3).to(memory_format=torch.channels_last)
    x = torch.randn(2, 3, 8, 8)
    with torch.enable_grad():
        ours, theirs = (
            torch.autograd.grad(layer(x).relu_().sum(), conv.weight)
            for layer in (compile(conv), conv)
        )
    close(ours, theirs)


def test_forward_mode_keeps_its_tangents():
    compiled, x = compile(lambda x: x * x), torch.tensor([1.0, 3.0])
    compiled(x)
    with forward_ad.dual_level(), pytest.warns(match="forward-mode"):
        result = compiled(forward_ad.make_dual(x, torch.ones(2)))
        close(forward_ad.unpack_dual(result).tangent, 2 * x)


def test_warning_that_is_an_error_stays_one():
    compiled = compile(lambda x: torch.special.bessel_j0(x))
    for _ in range(2):
        with pytest.raises(Exception, match="bessel_j0"):
            compiled(torch.ones(2))


def test_from_torch_after_the_backend_in_a_new_process():
    code = """
import disc_ral, torch
model, x = torch.nn.Linear(4, 4).requires_grad_(False), torch.ones(3, 4)
result = torch.compile(model, backend="disc_ral")(x)
torch.testing.assert_close(torch.tensor(disc_ral.from_torch(model, (x,))(x)), result)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_training_step():
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.linear, self.norm = nn.Linear(8, 16), nn.BatchNorm1d(16)

        def forward(self, x):
            x = self.norm(self.linear(x)).view(1, 2, -1, 8)
            return functional.scaled_dot_product_attention(x, x, x, is_causal=True)

    ours = Model()
    theirs, compiled = copy.deepcopy(ours), compile(ours, dynamic=True)
    with torch.enable_grad(), pytest.warns(disc_ral.CompileWarning, match="backward"):
        for rows in 5, 7:
            x = torch.randn(rows, 8)
            for model in compiled, theirs:
                model(x).square().sum().backward()
    close(ours.state_dict(), theirs.state_dict())
    close(*([p.grad for p in model.parameters()] for model in (ours, theirs)))


def test_numbers_that_change_between_calls():
    def function(x, count, scale):
        y = x.repeat(2)[::3].cos()
        return torch.arange(count) * scale, y / y.shape[0] ** 0.5, y.shape[0] + count

    compiled = compile(function, dynamic=True)
    for size, count, scale in (7, 4, 0.1), (20, 9, -2.5):
        x = torch.randn(size)
        close(compiled(x, count, scale), function(x, count, scale))


def test_bad_index_fails_at_the_users_line():
    def function(table, ids):
        return functional.embedding(ids, table) + 1

    line = function.__code__.co_firstlineno + 1
    with pytest.raises(disc_ral.ExecutionError, match=f"{__file__}:{line}:"):
        compile(function)(torch.ones(4, 2), torch.tensor([1, 4]))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mode": "max-autotune"}, "no mode 'max-autotune'"),
        ({"options": {"thread": 1}}, "unexpected keyword argument 'thread'"),
        ({"options": {"device": "cpu"}}, "takes the device from the tensors"),
        ({"options": {"flags": ["--bogus"]}}, "--bogus"),
    ],
)
def test_bad_settings_are_errors(settings, message):
    with pytest.raises(Exception, match=message):
        compile(lambda x: x + 1, **settings)(torch.ones(2))


@pytest.mark.parametrize("way", ["static", "dynamic", "stateful"])
def test_sample_of_pytorchs_op_tests(way):
    warnings.simplefilter("ignore")
    names = {
        "static": ["as_strided", "sort", "nn.functional.conv_transpose2d"],
        "dynamic": ["cat", "cumsum", "nn.functional.max_pool2d"],
        "stateful": ["index_put", "split", "nn.functional.layer_norm"],
    }
    cases = ops_torch.run_all(
        ops_torch.find_cases(names[way], every_dtype=False),
        build=functools.partial(ops_torch.compile_with_dynamo, way),
    )
    assert cases
    assert [f"{case}: {case.detail}" for case in cases if case.verdict != "right"] == []


def test_example_of_the_manual():
    page = Path(__file__).parents[2] / "docs/torch-compile.md"
    (code,) = re.findall(r"(?s)```python\n(.*?)```", page.read_text())
    exec(code, {})
