"""Entries as custom ops of PyTorch."""

import gc
import io
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import disc_ral
import pytest
import torch

KERNELS = Path(__file__).parent / "Inputs" / "kernels.mlir"


def like_first(x, *rest):
    return x.shape


@pytest.fixture(scope="module")
def program():
    return disc_ral.compile(KERNELS, device="cpu")


@pytest.fixture(scope="module")
def ops():
    program = disc_ral.compile(KERNELS, device="cpu")
    program.saxpy.as_torch_op("kernels::saxpy")
    program.first.as_torch_op("kernels::first")
    program.product.as_torch_op("kernels::product", like_first)
    program.aliases.as_torch_op("kernels::aliases", lambda x, n: (x.shape, x.shape, ()))
    program.head.as_torch_op("kernels::head", lambda x: (None,))
    del program
    gc.collect()
    return torch.ops.kernels


def test_the_schema_follows_from_the_entry(ops):
    names = "saxpy", "first", "aliases"
    assert [str(getattr(ops, name).default._schema) for name in names] == [
        "kernels::saxpy(float a, Tensor x, Tensor(a2!) y) -> ()",
        "kernels::first(Tensor x, bool isChecked) -> Tensor",
        "kernels::aliases(Tensor x, SymInt n) -> (Tensor, Tensor, Tensor)",
    ]


def test_names_that_python_cannot_spell():
    source = """func.func @f(%0: i32, %in: i32, %a: i32 {disc_ral.name = "x/y) -> ("},
                             %b: i32 {disc_ral.name = "x.y"}) -> i32 {
      return %b : i32
    }"""
    op = disc_ral.compile(source).f.as_torch_op("kernels::names")
    assert op(arg0=1, in_=2, x_y=3, x_y_=4) == 4


def test_eager_calls(ops):
    x, y = torch.arange(3.0), torch.ones(6)
    ops.saxpy(2, x, y=y[::2])
    assert y.tolist() == [1, 1, 3, 1, 5, 1]
    rows = torch.rand(3, 3)
    assert torch.equal(ops.product(rows.T, torch._neg_view(rows)), rows.T * -rows)
    assert torch.equal(ops.first(x + 4, True), torch.tensor(4.0))
    assert ops.head(torch.tensor([2, 5, 7])).tolist() == [2, 5]
    with torch.inference_mode():
        ops.saxpy(1.0, x, y := torch.ones(3))
        assert y.tolist() == [1, 2, 3] and ops.product(rows, rows).is_inference()
    with ThreadPoolExecutor(3) as pool:
        sums = pool.map(lambda n: ops.aliases(torch.arange(2), n)[2], range(50))
    assert [*sums] == [*range(0, 100, 2)]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("saxpy", (2.0, torch.rand(5), torch.rand(5))),
        ("product", (torch.rand(3, 2).T, torch.rand(2, 3))),
        ("aliases", (torch.arange(3), 4)),
        ("head", (torch.tensor([2, 5, 7]),)),
    ],
)
def test_opcheck(ops, name, arguments):
    torch.library.opcheck(getattr(ops, name).default, arguments)


class Model(torch.nn.Module):
    def forward(self, x):
        y = x.sum(1)
        torch.ops.kernels.saxpy(2.0, x[:, 0], y)
        return torch.ops.kernels.product(x.T, x.T + 1) + y

    @staticmethod
    def expect(x):
        return x.T * (x.T + 1) + x.sum(1) + 2 * x[:, 0]


def test_under_torch_compile_with_dynamic_shapes(ops):
    compiled = torch.compile(Model(), backend="aot_eager", fullgraph=True, dynamic=True)
    compiled(torch.rand(3, 4))
    with torch.compiler.set_stance("fail_on_recompile"):
        x = torch.rand(5, 7)
        torch.testing.assert_close(compiled(x), Model.expect(x))


def test_under_inductor(ops):
    """The graph has nothing else, so Inductor needs no C++ compiler."""
    compiled = torch.compile(lambda x: ops.product(x, x), fullgraph=True, dynamic=True)
    for x in (torch.rand(3, 4), torch.rand(5, 1).T):
        assert torch.equal(compiled(x), x * x)


def test_under_torch_export(ops):
    sizes = {"x": (torch.export.Dim.DYNAMIC,) * 2}
    exported = torch.export.export(Model(), (torch.rand(3, 4),), dynamic_shapes=sizes)
    torch.export.save(exported.run_decompositions({}), file := io.BytesIO())
    x = torch.rand(5, 7)
    torch.testing.assert_close(torch.export.load(file).module()(x), Model.expect(x))


def test_backward_without_a_formula_is_an_error(ops):
    x = torch.rand(2, 2, requires_grad=True)

    def loss(x):
        return (ops.product(x, x) + x).sum()

    eager = loss(x)
    with pytest.raises(RuntimeError, match="derivative for .*product.* not implem"):
        eager.backward()
    with pytest.raises(RuntimeError, match="derivative for .*product.* not implem"):
        torch.compile(loss, backend="aot_eager")(x).backward()


def test_a_write_is_not_hidden_from_autograd(ops):
    weight, y = torch.ones(3, requires_grad=True), torch.ones(3)

    def write(x):
        ops.saxpy(2.0, x, y)

    for function in (write, torch.compile(write, backend="aot_eager")):
        with pytest.raises(RuntimeError, match=r"argument 1 \('x'\).* requires grad"):
            function(weight)
    loss = (weight * y).sum()
    with torch.no_grad():
        write(weight)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_formula_for_backward(program):
    def backward(context, grad):
        x, y = context.saved_tensors
        return op(grad, y), op(grad, x)

    op = program.product.as_torch_op(
        "kernels::differentiable",
        like_first,
        backward=backward,
        setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
    )
    x, y = (torch.rand(2, 3, requires_grad=True) for _ in "xy")
    op(x, y).sum().backward()
    assert torch.equal(x.grad, y) and torch.equal(y.grad, x)
    with pytest.raises(NotImplementedError, match="no derivative in forward mode"):
        torch.func.jvp(op, (x, y), (x, y))


def test_registering_again_replaces_the_kernel(program):
    source = KERNELS.read_text().replace("mulf %x, %y", "addf %x, %y")
    x = torch.full((1, 1), 3.0)
    op = program.product.as_torch_op("kernels::again", like_first)
    assert op(x, x) == 9
    disc_ral.compile(source).product.as_torch_op("kernels::again", like_first)
    assert op(x, x) == 6
    with pytest.raises(ValueError, match="kernels::again is registered as"):
        program.saxpy.as_torch_op("kernels::again")
    assert op(x, x) == 6


def test_mistakes(program, ops):
    with pytest.raises(ValueError, match="must be like 'mylib::saxpy'"):
        program.saxpy.as_torch_op("saxpy")
    with pytest.raises(ValueError, match="has an op called aten::add already"):
        program.saxpy.as_torch_op("aten::add")
    with pytest.raises(TypeError, match="result 0 of 'product' .* pass result_shapes"):
        program.product.as_torch_op("kernels::mistake")
    with pytest.raises(TypeError, match="writes to its arguments"):
        program.saxpy.as_torch_op("kernels::mistake", backward=print)
    pointer = disc_ral.compile("func.func @f(%p: !llvm.ptr) { return }").f
    with pytest.raises(TypeError, match="is a pointer"):
        pointer.as_torch_op("kernels::mistake")

    wrong = program.product.as_torch_op("kernels::mistake", lambda x, y: (2, 2))
    with pytest.raises(RuntimeError, match="result 0 of 'product': expected .*2x3"):
        wrong(torch.ones(2, 3), torch.ones(2, 3))
    with pytest.raises(RuntimeError, match="argument 0 .* an array of float64"):
        ops.first(torch.ones(2, dtype=torch.float64), True)
    with pytest.raises(RuntimeError, match="kernels.mlir:.*no first element"):
        ops.first(torch.ones(2), False)


def test_the_manual():
    manual = runpy.run_path(str(Path(__file__).parents[1] / "Python" / "manual.py"))
    manual["check_section"]("PyTorch")
