"""Finds the model's op that a failure of torch-mlir is about."""

import bisect
import re
from collections.abc import Callable
from typing import Any

from ..._errors import CompileError, Diagnostic
from .. import _child
from . import builder

# The importer's own, which hold the arguments of the model's ops.
_PLUMBING = r"torch\.(constant\..*|vtensor\.literal|prim\.ListConstruct)|func\.return"


class Unplaced(CompileError):
    """The failure names no op of the model. `find` can."""


def _error(message: str, location: Any) -> Diagnostic:
    if place := re.search(r'"([^"]+)":(\d+):(\d+)', str(location)):
        return Diagnostic("error", message, place[1], int(place[2]), int(place[3]))
    return Diagnostic("error", message)


def _unsupported(name: str, printed: str, location: Any, why: str = "") -> Diagnostic:
    """torch-mlir calls any op that it does not know `torch.operator`."""
    if inner := name == "torch.operator" and re.search(r'name = "([^"]+)"', printed):
        name = inner[1]
    name = name.removeprefix("torch.")
    # A location is named after the op that the module called.
    called = re.match(r'loc\("op ([^"]+)"\((.*)\)\)', str(location))
    message = f"the op '{called[1] if called else name}' is not supported"
    if called and called[1].split(".")[:2] != name.split(".")[:2]:
        message += f", since it needs '{name}'"
    if types := re.search(r" : (\(.*\) -> .*)", printed):
        message += " as " + types[1].replace("!torch.", "")[:300]
    return _error(message + why, called[2] if called else location)


def describe(error: Any) -> CompileError:
    """Rewords an `MLIRError`."""
    for found in error.error_diagnostics:
        refused = re.search(r"failed to legalize operation '([^']+)'", found.message)
        if refused and not re.fullmatch(_PLUMBING, refused[1]):
            printed = "\n".join(each.message for each in (found, *found.notes))
            diagnostic = _unsupported(refused[1], printed, found.location)
            return CompileError(str(diagnostic), [diagnostic])
    said = [found.message for found in error.error_diagnostics] or [str(error)]
    # That a constant cannot be lowered only says that its user could not.
    is_telling = "failed to legalize" not in said[0]
    return Unplaced(said[0].splitlines()[0][:300] if is_telling else "")


def check_known(module: Any) -> None:
    """Lists every op that torch-mlir has never heard of."""
    found: dict[str, Diagnostic] = {}
    for op in builder.find_ops(module, r"torch\.operator"):
        printed = op.get_asm(print_generic_op_form=True, assume_verified=True)
        found.setdefault(str(op.location), _unsupported(op.name, printed, op.location))
    if found:
        raise CompileError("\n".join(map(str, found.values())), found.values())


def _cut_after(function: Any, last: Any) -> None:
    body = function.regions[0].blocks[0]
    *operations, _ = body.operations
    count = operations.index(last) + 1
    with function.context:
        builder.return_values(function, [])
        for op in reversed(operations[count:]):
            op.erase()
        unused = [
            result
            for op in operations[:count]
            for result in op.results
            if builder.element_of(result.type) and not any(result.uses)
        ]
        builder.return_values(function, unused)


def find(module: Any, lower: Callable[[], object], reason: str) -> CompileError:
    """Looks for the shortest start of the model on which `lower` fails."""
    function = builder.find_main(module)
    operations = [
        op
        for op in function.regions[0].blocks[0].operations
        if not re.fullmatch(_PLUMBING, op.operation.name)
    ]

    def fails(last: Any) -> bool:
        def attempt(report: _child.Report) -> None:
            _cut_after(function, last)
            lower()

        try:
            _child.run(attempt)
        except (_child.Crash, CompileError):
            return True
        return False

    position = bisect.bisect_left(operations, True, key=fails)
    if position == len(operations):
        return _child.refuse(f"cannot import the model: {reason or 'no lowering'}")
    op = operations[position].operation
    printed = op.get_asm(print_generic_op_form=True, large_elements_limit=4)
    diagnostic = _unsupported(op.name, printed, op.location, reason and f" ({reason})")
    return CompileError(str(diagnostic), [diagnostic])
