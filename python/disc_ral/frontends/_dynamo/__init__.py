"""The backend of `torch.compile`, which finds it through an entry point."""

import gc
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..._options import CompileOptions, Options
from .. import _require


class _Backend:
    def __init__(self) -> None:
        self.__name__ = "disc_ral"
        self._warned: set[Any] = set()

    def reset(self) -> None:
        """`torch.compiler.reset` calls this."""
        self._warned.clear()

    def __call__(
        self,
        module: Any,
        examples: Sequence[Any],
        *,
        mode: str | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> Callable[..., Any]:
        if mode is not None:
            raise ValueError(f"the backend 'disc_ral' has no mode {mode!r}")
        given = dict(options or {})
        if "device" in given:
            raise TypeError("torch.compile takes the device from the tensors")
        others = {name: given[name] for name in given if name != "target"}
        Options().updated("torch.compile", CompileOptions, others).retargeted(
            given.get("target")
        )
        _require("torch", "torch_mlir")
        # With a framework loaded, each full collection takes half a second.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            from . import graphs

            return graphs.compile_module(module, examples, given, self._warned)
        finally:
            if was_collecting:
                gc.enable()


backend = _Backend()
