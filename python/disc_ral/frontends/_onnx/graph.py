"""Walks a graph, and hands each node to its op or to the function that defines it."""

from collections import ChainMap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import onnx

from .._child import refuse
from .._onnx_snapshot import Bytes, fill
from .code import F32, FLOATS, HALVES, Refusal, current
from .ops import OPS
from .ops.microsoft import ADOPTED
from .ops.registry import Op
from .tensors import Tensor, convert

# An op that has changed since then may no longer mean what ours does.
_LAST_OPSET = 29
_LOSSES = "NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"
# What an op's code raises on a wrong rank, or a sequence in place of a tensor.
_MALFORMED = ArithmeticError, AttributeError, LookupError, TypeError, ValueError


def read_opsets(imports: Iterable[Any]) -> dict[str, int]:
    return {_domain(opset): opset.version for opset in imports}


def _domain(proto: Any) -> str:
    return "" if proto.domain == "ai.onnx" else str(proto.domain)


def _kind(dtype: Any) -> str:
    return "f" if dtype in FLOATS else "i" if dtype.kind == "u" else str(dtype.kind)


def _check_types(schema: Any, inputs: Sequence[Any]) -> None:
    """Any width is taken, of the kinds of number that the op is defined on."""
    bound: dict[str, Any] = {}
    for position, value in enumerate(inputs):
        formal = schema.inputs[min(position, len(schema.inputs) - 1)]
        if not isinstance(value, Tensor) or not formal.is_homogeneous:
            continue
        word = {"f": "float", "i": "int", "b": "bool"}.get(_kind(value.dtype), "")
        if not any(word in name for name in formal.types):
            raise Refusal(f"its input '{formal.name}' cannot be {value.dtype}")
        if (other := bound.setdefault(formal.type_str, value.dtype)) != value.dtype:
            raise Refusal(f"it mixes {other} and {value.dtype}")


def _describe(value: Any) -> bytes:
    type = onnx.TypeProto()
    if isinstance(value, Tensor):
        element = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        sizes = [size.value for size in value.shape]
        type = onnx.helper.make_tensor_type_proto(element, sizes)
    return bytes(type.SerializeToString())


def _define(schema: Any, node: Any, inputs: Sequence[Any], opset: int) -> Any:
    """ONNX's own definition of an op in terms of others, if it has one."""
    versions = schema.context_dependent_function_opset_versions
    if not (all_versions := versions or schema.function_opset_versions):
        return None
    version = max((v for v in all_versions if v <= opset), default=min(all_versions))
    if versions:
        text = schema.get_context_dependent_function_with_opset_version(
            version, node.SerializeToString(), [*map(_describe, inputs)]
        )
    else:
        text = schema.get_function_with_opset_version(version)
    if not text:
        raise Refusal("ONNX does not define it for these inputs and attributes")
    return onnx.FunctionProto.FromString(text)


@dataclass(frozen=True)
class Scope:
    data: Bytes
    """That of every external tensor."""
    functions: dict[tuple[str, str, str], Any]
    opsets: dict[str, int]
    values: ChainMap[str, Any] = field(default_factory=ChainMap)
    """Tensors, lists of them, and None for an empty optional."""
    attributes: dict[str, Any] = field(default_factory=dict)
    """Those of the node whose function this is."""
    is_users: bool = True
    """Whether the nodes are in the model, and so can be named in a message."""
    ranks: dict[str, int] = field(default_factory=dict)
    """Those that the graph declares for its values."""

    def run_graph(self, graph: Any, inputs: Sequence[Any]) -> list[Any]:
        values = {}
        for tensor in graph.initializer:
            try:
                values[tensor.name] = self._read_tensor(tensor)
            except (Refusal, TypeError, ValueError, KeyError) as error:
                message = f"cannot read the weight '{tensor.name}': {error}"
                raise refuse(message) from None
        names = [value.name for value in graph.input if value.name not in values]
        if len(names) != len(inputs):
            raise Refusal(f"its graph has {len(names)} inputs, not {len(inputs)}")
        values.update(zip(names, inputs, strict=True))
        ranks = {
            value.name: len(value.type.tensor_type.shape.dim)
            for value in (*graph.value_info, *graph.output)
            if value.type.tensor_type.HasField("shape")
        }
        inner = replace(self, values=self.values.new_child(values), ranks=ranks)
        return inner._run(graph.node, [value.name for value in graph.output])

    def _read_tensor(self, tensor: Any) -> Tensor:
        if tensor.data_location == tensor.EXTERNAL:
            tensor = fill(tensor, self.data)
        return Tensor.of(onnx.numpy_helper.to_array(tensor))

    def _find(self, name: str) -> Any:
        if name and name not in self.values:
            raise Refusal(f"nothing before it defines '{name}'")
        return self.values.get(name)

    def _run(self, nodes: Iterable[Any], outputs: Sequence[str]) -> list[Any]:
        code = current.get()
        outer = code.location
        for number, node in enumerate(nodes, 1):
            op = ".".join(filter(None, [_domain(node), node.op_type]))
            name = f"'{node.name}'"
            if not node.name:
                name = f"that computes '{next(filter(None, node.output), '')}'"
            if self.is_users:
                code.location = code.new_location(f"{op} node {name}", number)
            try:
                self._run_node(node)
            except (Refusal, *_MALFORMED) as e:
                reason = str(e)
                if not isinstance(e, Refusal):
                    reason = f"its inputs or attributes are not valid ({reason})"
                if not self.is_users:
                    raise Refusal(f"in the {op} that it is made of, {reason}") from e
                message = f"cannot compile the op '{op}', in the node {name}: {reason}"
                raise refuse(message) from e
        code.location = outer
        return [*map(self._find, outputs)]

    def _run_node(self, node: Any) -> None:
        inputs = [*map(self._find, node.input)]
        attributes = {}
        for attribute in node.attribute:
            if not attribute.ref_attr_name:
                attributes[attribute.name] = attribute
            elif attribute.ref_attr_name in self.attributes:
                attributes[attribute.name] = self.attributes[attribute.ref_attr_name]
        key = _domain(node), node.op_type, node.overload
        if function := self.functions.get(key):
            defaults = {each.name: each for each in function.attribute_proto}
            results = self._call(function, inputs, defaults | attributes, self.is_users)
        else:
            results = self._run_op(node, inputs, attributes)
        for position, name in enumerate(node.output):
            if name and position >= len(results):
                raise Refusal(f"its output '{name}' is not supported")
            if name:
                self.values[name] = results[position]

    def _call(
        self, function: Any, inputs: list[Any], attributes: dict[str, Any], users: bool
    ) -> list[Any]:
        values = dict.fromkeys([*function.input, *function.output])
        values.update(zip(function.input, inputs, strict=False))
        opsets = self.opsets | read_opsets(function.opset_import)
        inner = Scope(
            self.data, self.functions, opsets, ChainMap(values), attributes, users
        )
        return inner._run(function.node, function.output)

    def _run_op(self, node: Any, inputs: list[Any], given: dict[str, Any]) -> list[Any]:
        domain = _domain(node)
        opset = self.opsets.get(domain, 1)
        if domain == "com.microsoft" and node.op_type in ADOPTED:
            domain, opset = "", ADOPTED[node.op_type]
        op = OPS.get(f"{domain}.{node.op_type}" if domain else node.op_type)
        if not onnx.defs.has(node.op_type, opset, domain):
            if op and not onnx.defs.has(node.op_type, domain):
                return self._apply(op, node, inputs, given, opset)
            raise Refusal(
                f"it is not in opset {opset}" if op else "it is not supported"
            )
        schema = onnx.defs.get_schema(node.op_type, opset, domain)
        if not schema.min_input <= len(inputs) <= schema.max_input:
            raise Refusal(f"it cannot have {len(inputs)} inputs")
        _check_types(schema, inputs)
        attributes = dict(given)
        for name, formal in schema.attributes.items():
            if name in given and given[name].type != int(formal.type):
                raise Refusal(f"its attribute '{name}' has the wrong type")
            if formal.required and name not in given:
                raise Refusal(f"it lacks the attribute '{name}'")
            if formal.default_value.type:
                attributes.setdefault(name, formal.default_value)
        if unknown := given.keys() - schema.attributes.keys():
            raise Refusal(f"it has no attribute '{min(unknown)}'")
        if op and schema.since_version <= _LAST_OPSET:
            return self._apply(op, node, inputs, attributes, schema.since_version)

        # In halves, the steps of an activation would cancel, and a loss overflow.
        is_widened = len(inputs) == 1 or node.op_type in _LOSSES
        half = getattr(inputs[0], "dtype", F32) if is_widened else F32
        if half not in HALVES:
            return self._expand(schema, node, inputs, attributes, opset)
        inputs = [convert(x, F32) if x and x.dtype == half else x for x in inputs]
        results = self._expand(schema, node, inputs, attributes, opset)
        return [convert(x, half) if x and x.dtype == F32 else x for x in results]

    def _expand(
        self,
        schema: Any,
        node: Any,
        inputs: list[Any],
        given: dict[str, Any],
        opset: int,
    ) -> list[Any]:
        pairs = zip(node.input, inputs, strict=True)
        names = ["" if value is None else name for name, value in pairs]
        whole = onnx.helper.make_node(node.op_type, names, node.output)
        for name, attribute in given.items():
            whole.attribute.append(attribute)
            whole.attribute[-1].name = name
        if not (function := _define(schema, whole, inputs, opset)):
            raise Refusal("it is not supported")
        return self._call(function, inputs, given, users=False)

    def _read_attribute(self, attribute: Any) -> Any:
        value = onnx.helper.get_attribute_value(attribute)
        if isinstance(value, onnx.TensorProto):
            return self._read_tensor(value)
        if isinstance(value, onnx.GraphProto):
            return lambda *inputs: self.run_graph(value, inputs)
        if attribute.type == attribute.STRINGS:
            return [text.decode() for text in value]
        return value.decode() if isinstance(value, bytes) else value

    def _apply(
        self, op: Op, node: Any, inputs: list[Any], given: dict[str, Any], version: int
    ) -> list[Any]:
        rank = self.ranks.get(node.output[0])
        facts = {"version": version, "outputs": len(node.output), "declared": rank}
        options: dict[str, Any] = {n: facts[n] for n in op.options & facts.keys()}
        for name, attribute in given.items():
            options[name] = value = self._read_attribute(attribute)
            if name in op.inputs:
                # It became an input in a later opset.
                options[name] = Tensor.of(np.array(value))
            elif name not in op.options:
                raise Refusal(f"its attribute '{name}' is not supported")
        while inputs and inputs[-1] is None:
            inputs = inputs[:-1]
        results = op.function(*inputs, **options)
        return list(results) if isinstance(results, tuple) else [results]
