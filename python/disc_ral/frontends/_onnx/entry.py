"""The function `main`, which takes and returns the types that the model declares."""

from collections import Counter
from typing import Any

from .code import Code, DType, Refusal, current, element_type, quote
from .graph import Scope
from .ops.registry import to_dtype
from .scalars import constant
from .tensors import Sizes, Tensor, shaped

# Converters write these for every size that they do not know.
_NO_NAMES = ("?", "None")


def _with_sign(dtype: DType) -> str:
    return {"i": "s", "u": "u"}.get(dtype.kind, "") + element_type(dtype)


def _retype(name: str, x: Tensor, old: str, new: str) -> str:
    """The same bits under another element type. It fuses into the kernel beside it."""
    if old == new:
        return name
    code, before, after = current.get(), shaped(old, x.shape), shaped(new, x.shape)
    loops = ", ".join(f"d{axis}" for axis in range(x.rank))
    same = f"affine_map<({loops}) -> ({loops})>"
    kinds = ", ".join(['"parallel"'] * x.rank)
    sizes = ", ".join(size.index for size in x.shape if size.value is None)
    result = code.value(f"tensor.empty({sizes}) : {after}")
    return code.value(
        f"linalg.generic {{indexing_maps = [{same}, {same}],\n"
        f"iterator_types = [{kinds}]}}\n"
        f"ins({name} : {before}) outs({result} : {after})\n"
        f"{{ ^bb0(%old: {old}, %unused: {new}):\n"
        f"%new = builtin.unrealized_conversion_cast %old : {old} to {new}\n"
        f"linalg.yield %new : {new} }} -> {after}"
    )


def _receive(value: Any, name: str) -> Tensor:
    declared = value.type.tensor_type
    if not value.type.HasField("tensor_type"):
        raise Refusal("only tensors are supported")
    if not declared.HasField("shape"):
        raise Refusal("its rank is not given")
    dtype, dims = to_dtype(declared.elem_type), declared.shape.dim
    sizes: Sizes = [
        constant(n.dim_value) if n.HasField("dim_value") and n.dim_value >= 0 else None
        for n in dims
    ]
    labels = ["" if n.dim_param in _NO_NAMES else n.dim_param for n in dims]
    x = Tensor.measure(name, dtype, sizes, labels, _with_sign(dtype))
    return Tensor(
        dtype, x.shape, _retype(name, x, _with_sign(dtype), element_type(dtype))
    )


def _send(value: Any, x: Any) -> str:
    if not isinstance(x, Tensor) or value.type.HasField("optional_type"):
        raise Refusal("only tensors are supported")
    declared = value.type.tensor_type.elem_type
    if declared and to_dtype(declared) != x.dtype:
        raise Refusal(f"it is declared as {to_dtype(declared)}, but is {x.dtype}")
    return _retype(x.name, x, element_type(x.dtype), _with_sign(x.dtype))


def _declare(values: list[Any], types: list[str]) -> list[str]:
    """Each type with its value's name. A graph may list an output several times."""
    declared, seen = [], set()
    for value, type in zip(values, types, strict=True):
        name = value.name
        if isinstance(name, bytes):
            name = name.decode(errors="replace")
        if name not in seen and "\0" not in name:
            type += f" {{disc_ral.name = {quote(name)}}}"
        seen.add(name)
        declared.append(type)
    return declared


def write(graph: Any, scope: Scope) -> bytes:
    code = Code()
    current.set(code)
    # Old exporters list the weights among the inputs.
    weights = {tensor.name for tensor in graph.initializer}
    inputs: list[Tensor] = []
    names = []
    given = [value for value in graph.input if value.name not in weights]
    for name, count in Counter(value.name for value in given).items():
        if count > 1:
            raise Refusal(f"it has {count} inputs called '{name}'")
    for value in given:
        try:
            inputs.append(_receive(value, f"%input{len(inputs)}"))
        except Refusal as refusal:
            raise Refusal(f"in its input '{value.name}', {refusal}") from None
    outputs = scope.run_graph(graph, inputs)
    for value, output in zip(graph.output, outputs, strict=True):
        try:
            names.append(_send(value, output))
        except Refusal as refusal:
            raise Refusal(f"in its output '{value.name}', {refusal}") from None

    taken, returned = (
        [shaped(_with_sign(x.dtype), x.shape) for x in tensors]
        for tensors in (inputs, outputs)
    )
    code.emit(
        f"func.return {', '.join(names)}{' : ' * bool(names)}{', '.join(returned)}"
    )
    arguments = (f"%input{i}: {each}" for i, each in enumerate(_declare(given, taken)))
    results = ", ".join(_declare([*graph.output], returned))
    return code.finish(f"func.func @main({', '.join(arguments)}) -> ({results})")
