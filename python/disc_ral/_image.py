"""What a program and its entries share."""

import os
import weakref
from dataclasses import dataclass
from typing import Any

from . import _handlers, _native
from ._bundle import Bundle
from ._errors import Error, LoadError
from ._options import Options
from ._source import Source

_PICKLE_VERSION = 1

# Programs with nothing of their own to register share threads and cached memory.
_contexts: weakref.WeakValueDictionary[tuple[int, int, int], _native.Context]
_contexts = weakref.WeakValueDictionary()
_in_use: weakref.WeakSet[_native.Context] = weakref.WeakSet()


def free_unused_memory() -> None:
    """Gives back the memory that loaded programs keep for reuse.

    It waits for their work on the GPU first.
    """
    _native.finish_queued_work()
    for context in _in_use.copy():
        context.trim()


@dataclass(frozen=True)
class Loaded:
    context: _native.Context
    adapters: list[_handlers.Adapter]
    module: _native.Module
    entries: list[Any]


class Image:
    """A bundle, how to load it and how to make it again. It loads on demand."""

    def __init__(self, bundle: Bundle, options: Options, source: Source | None) -> None:
        self.bundle, self.options, self.source = bundle, options, source
        self._loaded: dict[None, Loaded] = {}

    def load(self) -> Loaded:
        # The first of several threads wins, with no lock for a fork to inherit.
        return self._loaded.get(None) or self._loaded.setdefault(None, self._load())

    def _make_context(self) -> _native.Context:
        options = self.options
        device = options.devices[0] if len(options.devices) == 1 else "auto"
        key = (_native.DEVICES[device], options.ordinal, options.threads or 0)
        if options.handlers or options.libraries:
            return _native.Context(*key)
        return _contexts.get(key) or _contexts.setdefault(key, _native.Context(*key))

    def _load(self) -> Loaded:
        self.bundle.check_runs_here()
        context, handlers = self._make_context(), self.options.handlers
        _in_use.add(context)
        for library in self.options.libraries:
            context.load_library(os.fsencode(library))
        adapters = _handlers.register(context, self.bundle.imports, handlers)
        try:
            module = self.bundle.load(context, self.options.check_weights)
        except LoadError as error:
            if "no handler for" not in str(error):
                raise
            given = ", ".join(f"'{handler.target}'" for handler in handlers)
            message = str(error).removesuffix("; none is registered")
            raise LoadError(f"{message}\n  handlers= has {given or 'none'}") from None
        return Loaded(context, adapters, module, module.describe_entries())

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (_PICKLE_VERSION, self.bundle, self.options, self.source)


def restore(version: int, *fields: Any) -> Image:
    if version != _PICKLE_VERSION:
        raise Error("this program was pickled by another version of disc_ral")
    return Image(*fields)
