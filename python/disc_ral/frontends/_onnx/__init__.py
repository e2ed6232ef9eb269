"""From an ONNX model to linalg on tensors.

torch-mlir is not used for this, since its ONNX patterns ignore attributes and signs.
"""

import io
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from .. import _child
from .._onnx_snapshot import Snapshot, refusal, view
from . import entry
from .code import Refusal
from .graph import Scope, read_opsets

# Before this, ops had other rules for broadcasting.
_FIRST_OPSET = 7


def _load(snapshot: Snapshot) -> Any:
    # Earlier releases define some ops by functions that give wrong results.
    if tuple(map(int, onnx.__version__.split(".")[:2])) < (1, 24):
        raise Refusal(f"the package onnx must be 1.24 or later, not {onnx.__version__}")
    try:
        file = io.BytesIO(view(snapshot.model))
        model = onnx.load(file, format="protobuf", load_external_data=False)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.HasField("graph"):
        raise Refusal("it is not an ONNX model")
    opset = read_opsets(model.opset_import).get("", _FIRST_OPSET)
    if opset > (last := onnx.defs.onnx_opset_version()):
        raise Refusal(f"it has opset {opset}, and the package onnx knows only {last}")
    if opset >= _FIRST_OPSET:
        return model
    try:
        return onnx.version_converter.convert_version(model, _FIRST_OPSET)
    except (RuntimeError, onnx.version_converter.ConvertError) as error:
        raise Refusal(f"ONNX cannot convert it from opset {opset}: {error}") from None


def _write(snapshot: Snapshot, report: _child.Report) -> bytes:
    report("importing")
    try:
        model = _load(snapshot)
        functions = {(f.domain, f.name, f.overload): f for f in model.functions}
        scope = Scope(view(snapshot.data), functions, read_opsets(model.opset_import))
        # Folding a constant may overflow, as the program would.
        with np.errstate(all="ignore"):
            return entry.write(model.graph, scope)
    except RecursionError:
        reason = "one of its functions calls itself"
    except (Refusal, onnx.checker.ValidationError) as error:
        reason = str(error)
    raise refusal(snapshot.file, reason)


def translate(snapshot: Snapshot, report: _child.Report) -> bytes:
    try:
        return _child.run(lambda report: _write(snapshot, report), report)
    except _child.Crash as crash:
        raise refusal(snapshot.file, f"the importer crashed: {crash}") from None
