"""Fails a run whose sizes the export does not cover."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import sympy
import torch
from torch.utils._sympy.printers import PythonPrinter
from torch_mlir import ir

from .._child import refuse
from . import builder
from .builder import create

# By the name of the class in SymPy or PyTorch: the op on integers, and on floats.
_OPS = {
    "Add": ("arith.addi", "arith.addf"),
    "And": ("arith.andi", None),
    "CeilDiv": ("arith.ceildivsi", None),
    "CleanDiv": ("arith.floordivsi", None),
    "FloatPow": (None, "math.powf"),
    "FloatTrueDiv": (None, "arith.divf"),
    "FloorDiv": ("arith.floordivsi", None),
    "IntTrueDiv": (None, "arith.divf"),
    "Max": ("arith.maxsi", "arith.maximumf"),
    "Min": ("arith.minsi", "arith.minimumf"),
    "Mul": ("arith.muli", "arith.mulf"),
    "Or": ("arith.ori", None),
    "Pow": ("math.ipowi", "math.powf"),
    "PowByNatural": ("math.ipowi", None),
    "BitwiseFn_bitwise_and": ("arith.andi", None),
    "BitwiseFn_bitwise_or": ("arith.ori", None),
    "BitwiseFn_bitwise_xor": ("arith.xori", None),
}
_ROUNDINGS = {
    "CeilToInt": "math.ceil",
    "FloorToInt": "math.floor",
    "RoundToInt": "math.roundeven",
    "TruncToInt": "math.trunc",
    "ceiling": "math.ceil",
    "floor": "math.floor",
}
# The numbers of the predicates of `arith.cmpi` and `arith.cmpf`.
_RELATIONS = {
    "==": (0, 1),
    "!=": (1, 13),
    "<": (2, 4),
    "<=": (3, 5),
    ">": (4, 2),
    ">=": (5, 3),
}
# Python's and PyTorch's functions of numbers, as the classes and relations above.
_FUNCTIONS = {
    "abs": "Abs",
    "add": "Add",
    "and_": "And",
    "ceil": "CeilToInt",
    "eq": "==",
    "floor": "FloorToInt",
    "ge": ">=",
    "gt": ">",
    "le": "<=",
    "lt": "<",
    "mod": "Mod",
    "mul": "Mul",
    "ne": "!=",
    "or_": "Or",
    "pow": "Pow",
    "round": "RoundToInt",
    "sym_float": "ToFloat",
    "sym_int": "TruncToInt",
    "sym_max": "Max",
    "sym_min": "Min",
    "sym_not": "Not",
    "sym_sqrt": "OpaqueUnaryFn_sqrt",
    "truediv": "FloatTrueDiv",
    "trunc": "TruncToInt",
}


@dataclass(frozen=True)
class Place:
    """An axis of an argument, or an argument that is a number."""

    argument: int
    axis: int | None
    name: str


class _Printer(PythonPrinter):  # type: ignore[misc]
    def _print_Symbol(self, symbol: Any) -> str:
        return str(symbol.name)

    def _print_Float(self, number: Any) -> str:
        return repr(float(number))


def find_places(inputs: Sequence[Any]) -> dict[Place, Any]:
    """The dynamic sizes of placeholders, as expressions."""
    places = {}
    for number, node in enumerate(inputs):
        value = node.meta["val"]
        if isinstance(value, torch.SymInt):
            places[Place(number, None, node.name)] = value.node.expr
        for axis, size in enumerate(getattr(value, "shape", ())):
            if isinstance(size, torch.SymInt):
                place = Place(number, axis, f"{node.name}.shape[{axis}]")
                places[place] = size.node.expr
    return places


class Conditions:
    """What an export assumed, over a symbol for each dynamic size."""

    def __init__(self, inputs: Sequence[Any], ranges: Mapping[Any, Any]) -> None:
        self._places: dict[Any, Place] = {}
        self._meanings: dict[Any, Any] = {}
        self._tests: list[Any] = []
        found = find_places(inputs)
        for place, size in sorted(found.items(), key=lambda p: not p[1].is_Symbol):
            self._add(place, size)
        if not found:
            return
        value = inputs[next(iter(found)).argument].meta["val"]
        sizes = (n for n in getattr(value, "shape", [value]) if not isinstance(n, int))
        shapes = next(sizes).node.shape_env
        for symbol in self._meanings:
            bounds = shapes.var_to_range[symbol]
            bounds &= ranges.get(symbol, bounds)
            # PyTorch traces every size as if it were 2 or more.
            is_size = all(p.axis is not None for p, s in found.items() if s == symbol)
            if bounds.lower.is_Integer and (bounds.lower > 2 or not is_size):
                self.require(sympy.Ge(symbol, bounds.lower, evaluate=False))
            if bounds.upper.is_Integer:
                self.require(sympy.Le(symbol, bounds.upper, evaluate=False))
        for guard in shapes.guards:
            self.require(shapes.replace(guard.expr))

    def _add(self, place: Place, size: Any) -> None:
        given = sympy.Symbol(place.name, integer=True)
        self._places[given] = place
        for symbol in size.free_symbols - self._meanings.keys():
            # A derived dimension is linear in its root, which no input need have.
            offset, scale = size.subs(symbol, 0), size.coeff(symbol)
            divide = torch.utils._sympy.functions.FloorDiv
            self._meanings[symbol] = divide(given - offset, scale)
        self.require(sympy.Eq(given, size, evaluate=False))

    def require(self, test: Any) -> None:
        """Ignores a test on the tensors' values, which the graph makes itself."""
        if test.free_symbols <= self._meanings.keys() | self._places.keys():
            test = test.xreplace(self._meanings)
            if test != sympy.true and test not in self._tests:
                self._tests.append(test)

    def emit(self, main: Any) -> None:
        body = main.regions[0].blocks[0]
        with main.context, main.location, ir.InsertionPoint(body.operations[0]):
            evaluator = Evaluator()
            for symbol, place in self._places.items():
                value = body.arguments[place.argument]
                if place.axis is not None:
                    size = builder.dimension(value, place.axis)
                    value = create("arith.index_cast", evaluator.integer, size)
                evaluator.known[symbol] = value
            for test in self._tests:
                text = f"the module was exported only for {_Printer().doprint(test)}"
                try:
                    holds = evaluator.get(test)
                except KeyError:
                    raise refuse(f"{text}, which a program cannot check") from None
                builder.check(holds, text)


class Evaluator:
    """Raises `KeyError` on a function that it does not know."""

    def __init__(self) -> None:
        self.known: dict[Any, Any] = {}
        self.integer = ir.IntegerType.get_signless(64)
        self._bit = ir.IntegerType.get_signless(1)
        self._real = ir.F64Type.get()

    def get(self, expression: Any) -> Any:
        if expression not in self.known:
            self.known[expression] = self._compute(expression)
        return self.known[expression]

    def _as_real(self, value: Any) -> Any:
        is_real = value.type == self._real
        return value if is_real else create("arith.sitofp", self._real, value)

    def _compute(self, expression: Any) -> Any:
        if expression in (sympy.true, sympy.false):
            return builder.constant(int(bool(expression)), self._bit)
        if expression.is_Integer:
            return builder.constant(int(expression), self.integer)
        if expression.is_Number:
            number = ir.FloatAttr.get(self._real, float(expression))
            return create("arith.constant", self._real, value=number)
        kind = getattr(expression, "rel_op", type(expression).__name__)
        return self._apply(kind, [self.get(operand) for operand in expression.args])

    def _negate(self, value: Any) -> Any:
        return self._apply("Mul", [value, self.get(sympy.Integer(-1))])

    def call(self, function: str, operands: list[Any]) -> Any:
        """Applies one of Python's functions, or one such as `torch.sym_max`."""
        if function == "sym_ite":
            return create("arith.select", operands[1].type, *operands)
        if function == "truediv":
            zero = self.get(sympy.Integer(0))
            builder.check(self._apply("!=", [operands[1], zero]), "division by zero")
        if function in ("neg", "sub"):
            return self._apply("Add", [*operands[:-1], self._negate(operands[-1])])
        return self._apply(_FUNCTIONS[function.lstrip("_")], operands)

    def _apply(self, kind: str, operands: list[Any]) -> Any:
        if kind == "Not":
            return create("arith.xori", self._bit, operands[0], self.get(sympy.true))
        is_real = any(operand.type == self._real for operand in operands)
        if kind in ("Mod", "PythonMod") and not is_real:
            a, b = operands
            whole = create("arith.floordivsi", a.type, a, b)
            return create(
                "arith.subi", a.type, a, create("arith.muli", a.type, whole, b)
            )
        if kind == "Abs":
            return self._apply("Max", [operands[0], self._negate(operands[0])])
        if kind == "ToFloat":
            return self._as_real(operands[0])
        if kind in _ROUNDINGS:
            rounded = create(_ROUNDINGS[kind], self._real, self._as_real(operands[0]))
            return create("arith.fptosi", self.integer, rounded)
        if kind.startswith("OpaqueUnaryFn_"):
            name = "math." + kind.removeprefix("OpaqueUnaryFn_")
            return create(name, self._real, self._as_real(operands[0]))

        is_real = is_real or (kind in _OPS and _OPS[kind][0] is None)
        operands = [*map(self._as_real, operands)] if is_real else operands
        if kind in _RELATIONS:
            code = ir.IntegerAttr.get(self.integer, _RELATIONS[kind][is_real])
            name = "arith.cmpf" if is_real else "arith.cmpi"
            return create(name, self._bit, *operands, predicate=code)
        if (op := _OPS[kind][is_real]) is None:
            raise KeyError(kind)
        return reduce(lambda a, b: create(op, a.type, a, b), operands)
