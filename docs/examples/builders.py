"""Builds a program with the MLIR bindings that come with JAX, and runs it."""

import disc_ral
import numpy as np
from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func

ral = disc_ral.Dialect(ir)
with make_ir_context(), ir.Location.unknown():
    module = ir.Module.create()
    vector = ir.Type.parse("memref<?xf32>")
    with ir.InsertionPoint(module.body):
        main = func.FuncOp("main", ([ral.context_type()], []))
    with ir.InsertionPoint(main.add_entry_block()):
        ctx = main.arguments[0]
        x = ral.recv_input(ctx, 0, vector)
        ral.send_output(ctx, 0, ral.dispatch(ctx, "sort", [x], [vector]))
        func.ReturnOp([])

program = disc_ral.compile(module, handlers={"sort": np.sort})
print(program(np.array([3, 1, 2], np.float32)))  # prints [1. 2. 3.]
