"""The ops that we write in linalg, by family. ONNX defines the others as functions."""

from . import (  # noqa: F401  (each adds its ops)
    control,
    creation,
    detection,
    determinant,
    elementwise,
    indexing,
    microsoft,
    ngrams,
    normalization,
    ordering,
    pooling,
    products,
    quantization,
    recurrent,
    reductions,
    sampling,
    scatters,
    sequences,
    shapes,
    signals,
)
from .registry import OPS

__all__ = ["OPS"]
