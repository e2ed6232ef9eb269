"""Drives torch-mlir, from its own dialect down to linalg on tensors."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from torch_mlir import ir
from torch_mlir.dialects import torch
from torch_mlir.passmanager import PassManager

from . import _blame, _builder, _child, _signs
from ._child import Report
from ._views import lower_dynamic_views

_TO_LINALG = "torch-backend-to-linalg-on-tensors-backend-pipeline"
# Scans, sorts and scatters are in a dialect that only torch-mlir has.
_OWN_OPS = r"tm_tensor\..*"


@dataclass
class Model:
    """What an importer makes: a module in the `torch` dialect, with a `main`."""

    module: Any
    pipeline: str
    """The passes that bring it to the form which torch-mlir's back ends take."""
    elements: Sequence[str | None] | None = None
    """The element types of the arguments and results, if not those of `main`."""
    finish: Callable[[Any], None] = lambda main: None
    """Edits `main` once it is in linalg."""


def create_context() -> Any:
    context = ir.Context()
    # The search for a failing op forks, which threads would not survive.
    context.enable_multithreading(False)
    torch.register_dialect(context)
    # Nothing else loads the dialects of the ops that we create.
    _run(ir.Module.parse("", context).operation, _TO_LINALG)
    return context


def _run(module: Any, pipeline: str) -> None:
    try:
        PassManager.parse(f"builtin.module({pipeline})", module.context).run(module)
    except ir.MLIRError as error:
        raise _blame.describe(error) from None


def _find_ops(module: Any, pattern: str) -> list[Any]:
    found = []

    def visit(op: Any) -> Any:
        if re.fullmatch(pattern, op.name):
            found.append(op)
        return ir.WalkResult.ADVANCE

    module.walk(visit)
    return found


def _lower_own_ops(module: Any) -> None:
    _run(module, "func.func(tm-tensor-bufferize)")
    # That makes each result's tensor before the op has filled its buffer.
    for op in _find_ops(module, _OWN_OPS):
        for buffer in op.operands:
            for user in [use.owner for use in buffer.uses]:
                if user.name == "bufferization.to_tensor":
                    user.move_after(op)
    _run(module, "func.func(tm-tensor-to-loops)")


def lower(model: Model) -> None:
    """Brings the module to linalg, whose integers have no signs."""
    module = model.module
    _run(module, model.pipeline)
    lower_dynamic_views(_find_ops(module, r"torch\.aten\.view"))
    _run(module, _TO_LINALG)
    # torch-mlir would fail the run where the frameworks' reciprocal is infinite.
    for check in _find_ops(module, r"cf\.assert"):
        if "tensor with zero element" in check.attributes["msg"].value:
            check.erase()


def translate(load: Callable[[], Model], report: Report) -> bytes:
    """Returns what MLIR 22 reads: text, since torch-mlir's bytecode is too new.

    `load` runs in another process, and a second time if the first fails.
    """

    def convert(report: Report) -> bytes:
        report("importing")
        model = load()
        elements = model.elements or _signs.read(_builder.find_main(model.module))
        report("lowering to linalg")
        lower(model)
        if _find_ops(model.module, _OWN_OPS):
            _lower_own_ops(model.module)
        main = _builder.find_main(model.module)
        _signs.declare(main, elements)
        model.finish(main)
        report("writing the weights")
        text: bytes = model.module.get_asm(
            binary=True, enable_debug_info=True, assume_verified=True
        )
        return text

    def blame(report: Report) -> Exception:
        report("looking for the op that failed")
        model = load()
        return _blame.find(model.module, lambda: lower(model), reason)

    try:
        return _child.run(convert, report)
    except _child.Crash as crash:
        reason = f"the importer crashed: {crash}"
    except _blame.Unplaced as error:
        reason = str(error)
    try:
        failure = _child.run(blame, report)
    except _child.Crash:
        failure = _child.refuse(f"cannot import the model: {reason}")
    raise failure
