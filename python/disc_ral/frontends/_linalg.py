"""Drives torch-mlir, from its own dialect down to linalg on tensors."""

import importlib.util
import re
from typing import Any

from .._errors import CompileError, Diagnostic
from ._progress import Progress

_TO_LINALG = "torch-backend-to-linalg-on-tensors-backend-pipeline"
# Scans, sorts and scatters are in a dialect that only torch-mlir has.
_OWN_OPS = r"tm_tensor\..*"


def require(extra: str, *packages: str) -> None:
    missing = [name for name in packages if importlib.util.find_spec(name) is None]
    if missing:
        raise ModuleNotFoundError(
            f"compiling this model needs {' and '.join(missing)}: "
            f"pip install 'disc-ral[{extra}]'",
            name=missing[0],
        )


def create_context() -> Any:
    from torch_mlir import ir
    from torch_mlir.dialects import torch

    context = ir.Context()
    torch.register_dialect(context)
    # Nothing else loads the dialect of the casts that _views.py creates.
    _run(ir.Module.parse("", context).operation, _TO_LINALG)
    return context


def _describe(diagnostic: Any) -> Diagnostic:
    """torch-mlir prints the whole op, and calls any unknown one `torch.operator`."""
    text = "\n".join([diagnostic.message, *(note.message for note in diagnostic.notes)])
    message = diagnostic.message.splitlines()[0][:300]
    if refused := re.search(r"failed to legalize operation '([^']+)'", message):
        name = refused[1]
        if inner := name == "torch.operator" and re.search(r'name = "([^"]+)"', text):
            name = inner[1]
        message = f"the op '{name.removeprefix('torch.')}' is not supported"
        if types := re.search(r" : (\(.*\) -> .*)", text):
            message += " as " + types[1].replace("!torch.", "")[:300]
    location = str(diagnostic.location)
    if place := re.search(r'"([^"]+)":(\d+):(\d+)', location):
        return Diagnostic("error", message, place[1], int(place[2]), int(place[3]))
    if node := re.search(r'"([^"]+)"', location):
        message += f", in the node '{node[1]}'"
    return Diagnostic("error", message)


def _run(module: Any, pipeline: str) -> None:
    from torch_mlir import ir
    from torch_mlir.passmanager import PassManager

    try:
        PassManager.parse(f"builtin.module({pipeline})", module.context).run(module)
    except ir.MLIRError as error:
        diagnostics = [_describe(found) for found in error.error_diagnostics]
        message = "\n".join(map(str, diagnostics)) or str(error)
        raise CompileError(message, diagnostics) from None


def _find_ops(module: Any, pattern: str) -> list[Any]:
    from torch_mlir import ir

    found = []

    def visit(op: Any) -> Any:
        if re.fullmatch(pattern, op.name):
            found.append(op)
        return ir.WalkResult.ADVANCE

    module.walk(visit)
    return found


def lower(module: Any, first_pipeline: str, progress: Progress) -> Any:
    from ._views import lower_dynamic_views

    progress.start("lowering to linalg")
    _run(module, first_pipeline)
    lower_dynamic_views(_find_ops(module, r"torch\.aten\.view"))
    _run(module, _TO_LINALG)
    # torch-mlir would fail the run where the frameworks' reciprocal is infinite.
    for check in _find_ops(module, r"cf\.assert"):
        if "tensor with zero element" in check.attributes["msg"].value:
            check.erase()
    return module


def _lower_own_ops(module: Any) -> None:
    _run(module, "func.func(tm-tensor-bufferize)")
    # That makes each result's tensor before the op has filled its buffer.
    for op in _find_ops(module, _OWN_OPS):
        for buffer in op.operands:
            for user in [use.owner for use in buffer.uses]:
                if user.name == "bufferization.to_tensor":
                    user.move_after(op)
    _run(module, "func.func(tm-tensor-to-loops)")


def write(module: Any, progress: Progress) -> bytes:
    """Returns what MLIR 22 reads: text, since torch-mlir's bytecode is too new."""
    progress.start("writing the weights")
    if _find_ops(module, _OWN_OPS):
        _lower_own_ops(module)
    text: bytes = module.get_asm(
        binary=True, enable_debug_info=True, assume_verified=True
    )
    return text
