"""Writes the program for a segment, which is a run of ops that all have units."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sympy
import torch
from torch.fx import Node
from torch.utils._sympy.printers import PythonPrinter

from .._torch.graph import place_of
from . import nodes, tracing
from .units import ELEMENTS, Unit

_SIZE = torch.ops.aten.sym_size.int
_ARITHMETIC = {
    operator.add: "arith.addi",
    operator.floordiv: "arith.floordivsi",
    operator.mul: "arith.muli",
    operator.sub: "arith.subi",
}
_NUMBERS = {torch.SymBool: "i1", torch.SymFloat: "f64", torch.SymInt: "i64"}


def is_computed(number: Node) -> bool:
    """Whether a program can work this number out from its operands."""
    values = [nodes.value_of(each) for each in (number, *number.all_input_nodes)]
    return number.target is _SIZE or (
        number.target in _ARITHMETIC
        and all(isinstance(value, torch.SymInt) for value in values)
    )


def _quote(text: str) -> str:
    data = text.encode(errors="replace")
    return '"' + "".join(f"\\{byte:02X}" for byte in data) + '"'


def _tensor_type(shape: Sequence[Any], dtype: Any) -> str:
    sizes = (n if isinstance(n, int) else "?" for n in map(nodes.simplify, shape))
    return f"tensor<{''.join(f'{size}x' for size in sizes)}{ELEMENTS[dtype]}>"


def order_of(node: Node) -> list[int]:
    """A tensor crosses with its axes in this order, in which it is likely dense."""
    tensor = nodes.value_of(node)
    return nodes.find_order(tensor) or list(range(tensor.ndim))


def invert(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


class Segment:
    """Views and sizes are computed again in each segment that needs them."""

    def __init__(
        self, ops: Sequence[Node], outputs: Sequence[Node], units: Mapping[Node, Unit]
    ) -> None:
        self.inputs: list[Node] = []
        self._outputs, self._units = outputs, units
        self._parameters: list[str] = []
        self._lines: list[str] = []
        self._values: dict[Node, tuple[str, str]] = {}
        self._sizes: dict[Any, tuple[Node, int]] = {}
        self._functions: dict[Unit, str] = {}
        self._locations: dict[Any, str] = {}

        # The tensors come first, since their sizes may spare us other arguments.
        inside = set(ops)
        for op in ops:
            self._find_tensors(op, inside)
        for op in ops:
            self._call(op)
        returned = [
            self._permute(node, self._values[node], order_of(node)) for node in outputs
        ]
        names, types = (", ".join(value[i] for value in returned) for i in (0, 1))
        self.source = "\n".join(
            [
                *(f"{alias} = loc({text})" for text, alias in self._locations.items()),
                *(f"func.func private {n}{u.text}" for u, n in self._functions.items()),
                f"func.func @main({', '.join(self._parameters)}) -> ({types}) {{",
                *self._lines,
                f"return {names} : {types}" if returned else "return",
                "}\n",
            ]
        )

    def find_shapes(self) -> Callable[..., Any] | None:
        """A function from the arguments to the results' shapes, if those follow."""
        known = {}
        for position, node in enumerate(self.inputs):
            value = nodes.value_of(node)
            if nodes.is_number(node):
                known[nodes.identify(value)] = sympy.Symbol(f"given[{position}]")
                continue
            for place, axis in enumerate(order_of(node)):
                if not isinstance(size := nodes.identify(value.shape[axis]), int):
                    known[size] = sympy.Symbol(f"given[{position}].shape[{place}]")
        shapes = []
        for node in self._outputs:
            shape = nodes.value_of(node).shape
            sizes = [sympy.sympify(nodes.identify(shape[i])) for i in order_of(node)]
            sizes = [size.xreplace(known) for size in sizes]
            if any(size.free_symbols - {*known.values()} for size in sizes):
                return None
            shapes.append(f"[{', '.join(map(PythonPrinter().doprint, sizes))}]")
        text = f"lambda *given: ({', '.join(shapes)})"
        return eval(text, {"math": math, "torch": torch}) if "given[" in text else None

    def _emit(self, op: str) -> str:
        name = f"%{len(self._lines)}"
        self._lines.append(f"{name} = {op}")
        return name

    def _receive(self, node: Node, type: str) -> tuple[str, str]:
        name = f"%arg{len(self.inputs)}"
        self.inputs.append(node)
        self._parameters.append(f"{name}: {type}")
        return name, type

    def _find_tensors(self, op: Node, inside: set[Node]) -> None:
        for node in tracing.of(op).operands:
            source = nodes.maker(node)
            if nodes.is_number(node) or source in inside or node in self._values:
                continue
            if nodes.is_view(source) and source in self._units:
                inside.add(source)
                self._find_tensors(source, inside)
                continue
            tensor, order = nodes.value_of(node), order_of(node)
            type = _tensor_type([tensor.shape[axis] for axis in order], tensor.dtype)
            self._define(
                node,
                self._permute(node, self._receive(node, type), invert(order), order),
            )

    def _define(self, node: Node, value: tuple[str, str]) -> None:
        self._values[node] = value
        for axis, size in enumerate(nodes.value_of(node).shape):
            self._sizes.setdefault(nodes.identify(size), (node, axis))

    def _dimension(self, value: tuple[str, str], axis: int) -> str:
        index = self._emit(f"arith.constant {axis} : index")
        return self._emit(f"tensor.dim {value[0]}, {index} : {value[1]}")

    def _cast(self, value: tuple[str, str], type: str) -> tuple[str, str]:
        """torch-mlir may know more or less of a size than the trace does."""
        if value[1] == type:
            return value
        return self._emit(f"tensor.cast {value[0]} : {value[1]} to {type}"), type

    def _permute(
        self,
        node: Node,
        value: tuple[str, str],
        order: list[int],
        before: Sequence[int] | None = None,
    ) -> tuple[str, str]:
        """`value` is the node's tensor, with its axes in the order `before`."""
        if order == sorted(order):
            return value
        tensor = nodes.value_of(node)
        shape = [tensor.shape[before[axis] if before else axis] for axis in order]
        sizes = ", ".join(
            self._dimension(value, axis)
            for axis, size in zip(order, shape, strict=True)
            if not isinstance(nodes.simplify(size), int)
        )
        type = _tensor_type(shape, tensor.dtype)
        empty = self._emit(f"tensor.empty({sizes}) : {type}")
        return self._emit(
            f"linalg.transpose ins({value[0]} : {value[1]}) outs({empty} : {type}) "
            f"permutation = {order}"
        ), type

    def _number(self, node: Any) -> tuple[str, str]:
        """`node` may also be a plain integer."""
        number = nodes.simplify(
            nodes.value_of(node) if isinstance(node, Node) else node
        )
        if isinstance(number, int):
            return self._emit(f"arith.constant {number} : i64"), "i64"
        if place := self._sizes.get(nodes.identify(number)):
            size = self._dimension(self._values[place[0]], place[1])
            return self._emit(f"arith.index_cast {size} : index to i64"), "i64"
        if node.target is _SIZE and self._is_inside(node.args[0]):
            self._get(node.args[0])
            return self._number(node)
        if node.target is not _SIZE and is_computed(node):
            a, b = (self._number(each)[0] for each in node.args)
            return self._emit(f"{_ARITHMETIC[node.target]} {a}, {b} : i64"), "i64"
        return self._receive(node, _NUMBERS[type(number)])

    def _is_inside(self, tensor: Node) -> bool:
        """Whether it is one of our tensors, or a view of one."""
        view = nodes.maker(tensor)
        return tensor in self._values or (
            nodes.is_view(view)
            and view in self._units
            and self._is_inside(view.args[0])
        )

    def _get(self, node: Node) -> tuple[str, str]:
        if node not in self._values:
            if nodes.is_number(node):
                self._values[node] = self._number(node)
            else:
                self._call(nodes.maker(node))
        return self._values[node]

    def _locate(self, op: Node) -> str:
        place = place_of(op)
        text = f"{_quote(place[0])}:{place[1]}:0" if place else "unknown"
        return self._locations.setdefault(text, f"#place{len(self._locations)}")

    def _call(self, op: Node) -> None:
        unit = self._units[op]
        name = self._functions.setdefault(unit, f"@unit{len(self._functions)}")
        given = zip(tracing.of(op).operands, unit.inputs, strict=True)
        operands = ", ".join(self._cast(self._get(n), type)[0] for n, type in given)
        call = (
            f"func.call {name}({operands}) : ({', '.join(unit.inputs)}) -> "
            f"({', '.join(unit.results)}) loc({self._locate(op)})"
        )
        result, count = f"%{len(self._lines)}", len(unit.results)
        self._lines.append(f"{result}:{count} = {call}" if count else call)
        for index, items in enumerate(nodes.results(op).values()):
            tensor = nodes.value_of(items[0])
            type = _tensor_type(tensor.shape, tensor.dtype)
            value = self._cast((f"{result}#{index}", unit.results[index]), type)
            for item in items:
                self._define(item, value)
