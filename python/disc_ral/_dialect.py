"""Builds our ops with whichever copy of MLIR's Python bindings the caller has.

No copy knows our dialect, and ours must stay out of its process. So the ops are
unregistered there, and are verified when the module is compiled.
"""

from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import Any, TypeAlias

# Each copy of the bindings has its own classes for these.
Context: TypeAlias = Any
InsertionPoint: TypeAlias = Any
Location: TypeAlias = Any
Type: TypeAlias = Any
Value: TypeAlias = Any

_CONTEXT = "!disc_ral.context"
COMBINERS = ("add", "mul", "max", "min", "umax", "umin", "logaddexp")
"""In the order of their numbers in the dialect."""


class Dialect:
    """The builders of `disc_ral` for the bindings whose `ir` module is given.

    Like upstream's builders, they take `loc` and `ip`, or use the current ones. They
    allow unregistered dialects in the MLIR context that they build in.
    """

    def __init__(self, ir: ModuleType) -> None:
        if not all(hasattr(ir, name) for name in ("Context", "Operation", "Value")):
            raise TypeError(
                "expected the 'ir' module of MLIR's bindings, such as "
                f"jaxlib.mlir.ir, got {ir!r}"
            )
        self._ir = ir

    def context_type(self, context: Context | None = None) -> Type:
        """Returns `!disc_ral.context` in an MLIR context, by default the current."""
        if context is None:
            context = self._ir.Context.current
        if context is None:
            raise ValueError("there is no current MLIR context")
        context.allow_unregistered_dialects = True
        return self._ir.Type.parse(_CONTEXT, context=context)

    def get_context(
        self, *, loc: Location | None = None, ip: InsertionPoint | None = None
    ) -> Value:
        """Returns the context, in a function that has no argument for it."""
        result = self.context_type(None if loc is None else loc.context)
        return self._create("disc_ral.get_context", [], [result], {}, loc, ip)

    def recv_input(
        self,
        ctx: Value,
        index: int | Value,
        type: Type,
        *,
        loc: Location | None = None,
        ip: InsertionPoint | None = None,
    ) -> Value:
        """Returns the entry's input number `index`, which has `type`."""
        ctx, type = self._context(ctx), self._type(type, "type")
        operands = [ctx, self._index(ctx, index, loc, ip)]
        return self._create("disc_ral.recv_input", operands, [type], {}, loc, ip)

    def send_output(
        self,
        ctx: Value,
        index: int | Value,
        value: Value,
        *,
        loc: Location | None = None,
        ip: InsertionPoint | None = None,
    ) -> None:
        """Makes `value` the entry's result number `index`."""
        ctx, value = self._context(ctx), self._value(value, "value")
        operands = [ctx, self._index(ctx, index, loc, ip), value]
        self._create("disc_ral.send_output", operands, [], {}, loc, ip)

    def dispatch(
        self,
        ctx: Value,
        target: str,
        args: Iterable[Value] = (),
        results: Iterable[Type] = (),
        *,
        device: str | None = None,
        has_side_effect: bool | None = None,
        backend_config: str | None = None,
        loc: Location | None = None,
        ip: InsertionPoint | None = None,
    ) -> Value | tuple[Value, ...] | None:
        """Calls the handler of `target`. Returns None, its one result, or a tuple."""
        ctx = self._context(ctx)
        operands = [ctx, *(self._value(x, f"args[{i}]") for i, x in enumerate(args))]
        types = [self._type(x, f"results[{i}]") for i, x in enumerate(results)]
        string, boolean = self._ir.StringAttr.get, self._ir.BoolAttr.get
        attributes = {"call_target_name": string(target, context=ctx.context)}
        for name, make, value in [
            ("device", string, device),
            ("has_side_effect", boolean, has_side_effect),
            ("backend_config", string, backend_config),
        ]:
            if value is not None:
                attributes[name] = make(value, context=ctx.context)
        return self._create("disc_ral.dispatch", operands, types, attributes, loc, ip)

    def scan(
        self,
        combiner: str,
        source: Value,
        axis: int,
        *,
        loc: Location | None = None,
        ip: InsertionPoint | None = None,
    ) -> Value:
        """Combines each element of a tensor with those before it along `axis`."""
        source = self._value(source, "source")
        attributes = self._along(source.context, axis, combiner)
        return self._create(
            "disc_ral.scan", [source], [source.type], attributes, loc, ip
        )

    def argsort(
        self,
        source: Value,
        type: Type,
        first: Value | None = None,
        *,
        descending: bool = False,
        unsigned: bool = False,
        loc: Location | None = None,
        ip: InsertionPoint | None = None,
    ) -> Value:
        """Returns the positions that sort each row, as a tensor of `type`."""
        operands, type = [self._value(source, "source")], self._type(type, "type")
        if first is not None:
            operands.append(self._value(first, "first"))
        flags = {"descending": descending, "is_unsigned": unsigned}
        unit = self._ir.UnitAttr.get(context=type.context)
        attributes = {name: unit for name, is_set in flags.items() if is_set}
        return self._create("disc_ral.argsort", operands, [type], attributes, loc, ip)

    def scatter(
        self,
        dest: Value,
        indices: Value,
        updates: Value,
        axis: int,
        *,
        combiner: str | None = None,
        loc: Location | None = None,
        ip: InsertionPoint | None = None,
    ) -> Value:
        """Returns `dest`, with the slices of `updates` along `axis` at `indices`."""
        named = {"dest": dest, "indices": indices, "updates": updates}
        operands = [self._value(value, name) for name, value in named.items()]
        type = operands[0].type
        attributes = self._along(type.context, axis, combiner)
        return self._create("disc_ral.scatter", operands, [type], attributes, loc, ip)

    def expect(
        self,
        condition: Value,
        message: str,
        *,
        loc: Location | None = None,
        ip: InsertionPoint | None = None,
    ) -> None:
        """Fails the run if a `tensor<i1>` is false, without waiting for it."""
        condition = self._value(condition, "condition")
        text = self._ir.StringAttr.get(message, context=condition.context)
        self._create("disc_ral.expect", [condition], [], {"message": text}, loc, ip)

    def _along(
        self, context: Context, axis: int, combiner: str | None
    ) -> dict[str, object]:
        def integer(width: int, number: int) -> object:
            type = self._ir.IntegerType.get_signless(width, context=context)
            return self._ir.IntegerAttr.get(type, number)

        attributes = {"axis": integer(64, axis)}
        if combiner is not None:
            if combiner not in COMBINERS:
                raise ValueError(f"combiner: expected one of {', '.join(COMBINERS)}")
            attributes["combiner"] = integer(32, COMBINERS.index(combiner))
        return attributes

    def _create(
        self,
        name: str,
        operands: list[Value],
        results: list[Type],
        attributes: Mapping[str, object],
        loc: Location | None,
        ip: InsertionPoint | None,
    ) -> Any:
        if operands:
            operands[0].context.allow_unregistered_dialects = True
        op = self._ir.Operation.create(
            name, results, operands, attributes, loc=loc, ip=ip
        )
        values = tuple(op.results)
        return values[0] if len(values) == 1 else values or None

    def _mismatch(self, name: str, expected: str, got: object) -> TypeError:
        kind = type(got)
        return TypeError(
            f"{name}: expected {expected} of {self._ir.__name__}, "
            f"got {kind.__module__}.{kind.__qualname__}"
        )

    def _type(self, type: Type, name: str) -> Type:
        if not isinstance(type, self._ir.Type):
            raise self._mismatch(name, "a type", type)
        return type

    def _value(self, value: Value, name: str) -> Value:
        """As in upstream's builders, an op stands for its one result."""
        is_op = isinstance(value, (self._ir.Operation, self._ir.OpView))
        if is_op and len(value.results) == 1:
            return value.results[0]
        if not isinstance(value, self._ir.Value):
            raise self._mismatch(name, "a value", value)
        return value

    def _context(self, ctx: Value) -> Value:
        ctx = self._value(ctx, "ctx")
        if str(ctx.type) != _CONTEXT:
            raise TypeError(f"ctx: expected {_CONTEXT}, got {ctx.type}")
        return ctx

    def _index(
        self,
        ctx: Value,
        index: int | Value,
        loc: Location | None,
        ip: InsertionPoint | None,
    ) -> Value:
        if not isinstance(index, int):
            return self._value(index, "index")
        if not 0 <= index < 2**63:
            raise ValueError(f"index: {index} is out of range")
        type = self._ir.IndexType.get(context=ctx.context)
        value = self._ir.IntegerAttr.get(type, index)
        return self._create("arith.constant", [], [type], {"value": value}, loc, ip)
