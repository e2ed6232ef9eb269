"""From an ONNX file to linalg."""

from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError
from torch_mlir.extras import onnx_importer

from .._errors import CompileError, Diagnostic
from . import _linalg

# torch-mlir has many ops only in their forms from this version on.
_MIN_OPSET = 17


def _load(path: Path) -> Any:
    # External data comes last, since a model in memory is limited to 2 GiB.
    model = onnx.load(path, format="protobuf", load_external_data=False)
    if not model.HasField("graph"):
        raise DecodeError
    standard = (o.version for o in model.opset_import if o.domain in ("", "ai.onnx"))
    if next(standard, _MIN_OPSET) < _MIN_OPSET:
        model = onnx.version_converter.convert_version(model, _MIN_OPSET)
    # Old exporters list the weights among the inputs.
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in weights]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    model = onnx.shape_inference.infer_shapes(model, data_prop=True)
    onnx.load_external_data_for_model(model, str(path.parent))
    model.graph.name = "main"
    return model


def load(path: Path) -> _linalg.Model:
    try:
        model = onnx_importer.ModelInfo(_load(path))
        module = model.create_module(context=_linalg.create_context()).operation
        onnx_importer.NodeImporter.define_function(
            model.main_graph, module
        ).import_all()
    except (
        DecodeError,
        RuntimeError,
        onnx.checker.ValidationError,
        onnx.shape_inference.InferenceError,
        onnx.version_converter.ConvertError,
        onnx_importer.OnnxImportError,
    ) as error:
        reason = "it is not an ONNX model" if isinstance(error, DecodeError) else error
        message = f"cannot import '{path}': {reason}"
        raise CompileError(message, [Diagnostic("error", message)]) from None
    return _linalg.Model(module, "torch-onnx-to-torch-backend-pipeline")
