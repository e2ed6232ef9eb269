"""Drives torch-mlir, from its own dialect down to linalg on tensors."""

import signal
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from torch_mlir import ir
from torch_mlir.dialects import torch
from torch_mlir.passmanager import PassManager

from .. import _child
from .._child import Report
from . import blame, builder, placeholders, signs
from .builder import find_ops
from .views import lower_dynamic_views

_TO_BACKEND = "torchdynamo-export-to-torch-backend-pipeline"
_TO_LINALG = "torch-backend-to-linalg-on-tensors-backend-pipeline"
_VERIFY = "torch-verify-linalg-on-tensors-backend-contract"
# A few ops end in a dialect that only torch-mlir has.
_OWN_OPS = r"tm_tensor\..*"
# Of processor time, and far above what a lowering takes.
_SECONDS, _SECONDS_PER_OP = 10, 0.02


@dataclass
class Model:
    """A module in the `torch` dialect, with a `main`."""

    module: Any
    elements: Sequence[str | None]
    """The element types of the arguments, and then of the results."""
    finish: Callable[[Any], None]
    """Edits `main` once it is in linalg."""


def create_context() -> Any:
    context = ir.Context()
    # The search for a failing op forks, which threads would not survive.
    context.enable_multithreading(False)
    torch.register_dialect(context)
    # Nothing else loads the dialects of the ops that we create.
    run(ir.Module.parse("", context).operation, _TO_LINALG)
    return context


def run(module: Any, pipeline: str) -> None:
    try:
        PassManager.parse(f"builtin.module({pipeline})", module.context).run(module)
    except ir.MLIRError as error:
        raise blame.describe(error) from None


def _lower_own_ops(module: Any) -> None:
    run(module, "func.func(tm-tensor-bufferize)")
    # That makes each result's tensor before the op has filled its buffer.
    for op in find_ops(module, _OWN_OPS):
        for buffer in op.operands:
            for user in [use.owner for use in buffer.uses]:
                if user.name == "bufferization.to_tensor":
                    user.move_after(op)
    run(module, "func.func(tm-tensor-to-loops)")


def _lower_to_linalg(module: Any) -> None:
    """The pipeline's last pass would refuse the placeholders, so it gets a copy."""
    passes = str(PassManager.parse(f"builtin.module({_TO_LINALG})", module.context))
    run(module, passes.partition("(")[2].removesuffix(f",{_VERIFY})"))
    copy = placeholders.copy_without(module)
    run(copy, _VERIFY)
    copy.erase()


def lower(module: Any) -> None:
    """Brings the module to linalg, whose integers have no signs."""
    blame.check_known(module)
    run(module, _TO_BACKEND)
    lower_dynamic_views(find_ops(module, r"torch\.aten\.view"))
    _lower_to_linalg(module)
    # torch-mlir would fail the run where PyTorch's reciprocal is infinite.
    for check in find_ops(module, r"cf\.assert"):
        if "tensor with zero element" in check.attributes["msg"].value:
            check.erase()


def _lower_in_time(module: Any) -> None:
    """On some ops, torch-mlir rewrites without end. Then this process ends."""
    count = len(builder.find_main(module).regions[0].blocks[0].operations)
    signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS + _SECONDS_PER_OP * count)
    try:
        lower(module)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def lower_fully(module: Any) -> None:
    """Leaves only ops that our compiler knows. Call it in a process of its own."""
    _lower_in_time(module)
    if find_ops(module, _OWN_OPS):
        _lower_own_ops(module)
    placeholders.resolve(module)


def translate(load: Callable[[], Model], report: Report) -> bytes:
    """Returns what MLIR 22 reads: text, since torch-mlir's bytecode is too new.

    `load` runs in another process, and a second time if the first fails.
    """

    def convert(report: Report) -> bytes:
        report("importing")
        model = load()
        report("lowering to linalg")
        lower_fully(model.module)
        main = builder.find_main(model.module)
        signs.declare(main, model.elements)
        model.finish(main)
        report("writing the weights")
        text: bytes = model.module.get_asm(
            binary=True, enable_debug_info=True, assume_verified=True
        )
        return text

    def search(report: Report) -> Exception:
        report("looking for the op that failed")
        module = load().module
        return blame.find(module, lambda: _lower_in_time(module), reason)

    try:
        return _child.run(convert, report)
    except _child.Crash as crash:
        reason = f"the importer crashed: {crash}"
    except blame.Unplaced as error:
        reason = str(error)
    try:
        failure = _child.run(search, report)
    except _child.Crash:
        failure = _child.refuse(f"cannot import the model: {reason}")
    raise failure
