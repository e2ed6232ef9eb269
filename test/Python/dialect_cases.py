"""The builders, with the real bindings of the package that the argument names.

It is a program, so that those bindings stay out of the process of other tests.
"""

import importlib
import sys
from contextlib import contextmanager
from pathlib import Path

import disc_ral
import numpy as np
import pytest

PACKAGE = sys.argv[1]
ir = importlib.import_module(f"{PACKAGE}.ir")
arith = importlib.import_module(f"{PACKAGE}.dialects.arith")
func = importlib.import_module(f"{PACKAGE}.dialects.func")
ral = disc_ral.Dialect(ir)


def make_context():
    if PACKAGE == "jaxlib.mlir":
        return importlib.import_module("jax.interpreters.mlir").make_ir_context()
    return ir.Context()


@contextmanager
def function(*inputs, results=()):
    """Yields a module and the arguments of its `main`, with the builders in it."""
    module = ir.Module.create()
    with ir.InsertionPoint(module.body):
        main = func.FuncOp("main", (inputs, results))
    with ir.InsertionPoint(main.add_entry_block()):
        yield module, *main.arguments


def check_transfers_and_dispatches():
    vector, f32 = ir.Type.parse("memref<?xf32>"), ir.F32Type.get()
    with function(ral.context_type()) as (module, ctx):
        x = ral.recv_input(ctx, 0, vector)
        factor = ral.recv_input(ctx, arith.ConstantOp(ir.IndexType.get(), 1), f32)
        assert ral.dispatch(ctx, "note", backend_config='a "b"') is None
        y, total = ral.dispatch(ctx, "scale", [x, factor], [vector, f32], device="gpu")
        ral.send_output(ctx, 1, total)
        ral.send_output(ctx, 0, y)
        func.ReturnOp([])

    @disc_ral.handler("scale", device="gpu")
    def scale(x, factor):
        return x * factor, x.sum()

    @disc_ral.handler("note")
    def note(config):
        notes.append(config)

    notes = []
    program = disc_ral.compile(module, handlers=[scale, note])
    y, total = program(np.arange(3, dtype=np.float32), 2.0)
    assert (y.tolist(), total, notes) == ([0, 2, 4], 3, ['a "b"'])


def check_get_context():
    i32 = ir.IntegerType.get_signless(32)
    with function(i32, results=[i32]) as (module, n):
        ctx = ral.get_context()
        func.ReturnOp([ral.dispatch(ctx, "next", [n], [i32], has_side_effect=False)])
    assert "has_side_effect = false" in str(module)
    assert disc_ral.compile(module, handlers={"next": lambda n: n + 1})(4) == 5


def check_ops_on_tensors():
    vector, places, bit = (
        ir.Type.parse(f"tensor<{t}>") for t in ("3xi8", "3xi64", "i1")
    )
    with function(vector, bit, results=[vector]) as (module, x, holds):
        ral.expect(holds, "it is false")
        count = arith.ConstantOp(ir.IndexType.get(), 3)
        order = ral.argsort(x, places, count, descending=True, unsigned=True)
        sums = ral.scan("add", x, 0)
        with pytest.raises(ValueError, match="combiner: expected one of add, mul"):
            ral.scan("sum", x, 0)
        func.ReturnOp([ral.scatter(x, order, sums, 0, combiner="mul")])
    program, x = disc_ral.compile(module), np.int8([2, -1, 5])
    assert program(x, np.array(True)).tolist() == [12, -2, 5]
    with pytest.raises(disc_ral.ExecutionError, match="it is false"):
        program(x, np.array(False))


def check_wrong_arguments():
    f32 = ir.F32Type.get()
    with function(ral.context_type(), f32) as (module, ctx, x):
        with pytest.raises(TypeError, match="ctx: expected !disc_ral.context, got f32"):
            ral.dispatch(x, "f")
        with pytest.raises(TypeError, match=r"args\[1\]: expected a value of .*float"):
            ral.dispatch(ctx, "f", [x, 2.0])
        with pytest.raises(TypeError, match="type: expected a type of .*str"):
            ral.recv_input(ctx, 0, "f32")
        with pytest.raises(ValueError, match="index: -1 is out of range"):
            ral.send_output(ctx, -1, x)
        assert len(ir.InsertionPoint.current.block.operations) == 0
        func.ReturnOp([])
    with pytest.raises(TypeError, match="expected the 'ir' module"):
        disc_ral.Dialect(sys.modules[PACKAGE])


def check_without_a_current_context():
    """The compiler's verifier reports at the location that the builder got."""
    context = make_context()
    module = ir.Module.parse("func.func @main() { return }", context)
    body = module.body.operations[0].regions[0].blocks[0]
    where = {
        "loc": ir.Location.file("model.py", 7, 3, context=context),
        "ip": ir.InsertionPoint.at_block_terminator(body),
    }
    ctx = ral.get_context(**where)
    assert ctx.type == ral.context_type(context)
    ral.recv_input(ctx, 0, ir.F32Type.get(context), **where)
    ral.dispatch(ctx, "a___b", **where)
    with pytest.raises(disc_ral.CompileError, match="model.py:7:3: .*'___'"):
        disc_ral.compile(module)
    with pytest.raises(ValueError, match="(?i)no current.* context"):
        ral.context_type()


for check in (
    check_transfers_and_dispatches,
    check_get_context,
    check_ops_on_tensors,
    check_wrong_arguments,
):
    with make_context(), ir.Location.unknown():
        check()
check_without_a_current_context()
assert "libMLIR.so" not in Path("/proc/self/maps").read_text()
